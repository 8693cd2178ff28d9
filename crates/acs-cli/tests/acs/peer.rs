//! An HTTP server for the Guardian to call.

use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

pub(crate) struct Peer {
    pub(crate) url: String,
    /// Each request's head and body.
    pub(crate) requests: Arc<Mutex<Vec<(String, String)>>>,
}

/// A status, header lines and a body.
pub(crate) type Reply = (u16, String, String);

impl Peer {
    /// `answer` is given each request's body.
    pub(crate) fn new(answer: impl Fn(&str) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<_>>>::default();
        let shared = Arc::new((Arc::clone(&requests), answer));
        thread::spawn(move || {
            for stream in listener.incoming() {
                let shared = Arc::clone(&shared);
                thread::spawn(move || {
                    let (mut stream, mut head) = (BufReader::new(stream.unwrap()), String::new());
                    while !head.ends_with("\r\n\r\n") && stream.read_line(&mut head).unwrap() > 0 {}
                    let length =
                        head.lines().find_map(|line| line.strip_prefix("content-length: "));
                    let mut body = vec![0; length.unwrap().parse().unwrap()];
                    stream.read_exact(&mut body).unwrap();
                    let body = String::from_utf8(body).unwrap();
                    shared.0.lock().unwrap().push((head, body.clone()));
                    let (status, headers, body) = shared.1(&body);
                    // The caller may have given up.
                    write!(
                        stream.get_mut(),
                        "HTTP/1.1 {status} X\r\nconnection: close\r\n{headers}\r\n{body}"
                    )
                    .ok();
                });
            }
        });
        Self { url, requests }
    }

    pub(crate) fn bodies(&self) -> Vec<String> {
        self.requests.lock().unwrap().iter().map(|(_, body)| body.clone()).collect()
    }
}
