//! A Guardian that serves a team.

mod connections;
mod failover;
mod metrics;
mod probes;
mod quotas;
mod rotation;
mod tls;

use std::io::{Read as _, Write as _};
use std::net::TcpStream;
use std::time::Duration;

use acs_client::blocking::Client;
use acs_client::wire::SessionStart;

use crate::office::Agent;
use crate::{Home, Server};

impl Server {
    fn address(&self) -> &str {
        self.url.split('/').nth(2).unwrap()
    }

    fn connect(&self) -> TcpStream {
        connect(self.address())
    }

    fn get(&self, path: &str) -> (u16, String) {
        get(self.address(), path)
    }

    /// The value of the series that is written exactly so.
    fn metric(&self, series: &str) -> Option<f64> {
        let (_, text) = self.get("/metrics");
        text.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
    }

    fn has_logged(&self, text: &str) -> bool {
        self.log.lock().unwrap().iter().any(|line| line.contains(text))
    }
}

fn connect(address: &str) -> TcpStream {
    let stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    stream
}

/// The status and the body.
fn get(address: &str, path: &str) -> (u16, String) {
    let mut stream = connect(address);
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
    let answer = rest_of(stream);
    let (head, body) = answer.split_once("\r\n\r\n").unwrap();
    (head.split(' ').nth(1).unwrap().parse().unwrap(), body.to_owned())
}

/// All that arrives until the Guardian hangs up.
fn rest_of(mut stream: TcpStream) -> String {
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

fn agent(home: &Home, server: &Server) -> Agent {
    Client::start(home.config(), server.transport(), SessionStart::default()).unwrap()
}

fn with_settings(settings: &str) -> (Home, Server) {
    let home = Home::with(&[("acs.toml", settings)]);
    let server = home.serve();
    (home, server)
}
