use std::io::{BufRead as _, BufReader, Write as _};
use std::net::TcpListener;
use std::thread;

use acs_trace::ocsf::Collector;
use acs_trace::{Error, Mapping, Sink as _};

use crate::{call, parse};

/// Sends one event to a server that answers each of `statuses` once, and gives the last request's
/// lines too.
fn post(statuses: &'static [&str]) -> (Result<(), Error>, Vec<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/events", listener.local_addr().unwrap());
    let answer = move |status| {
        let (stream, _) = listener.accept().unwrap();
        let mut lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let mut request = Vec::from_iter(lines.by_ref().take_while(|line| !line.is_empty()));
        request.extend(lines.next());
        write!(&stream, "HTTP/1.1 {status}\r\nconnection: close\r\n\r\n").unwrap();
        request
    };
    let server = thread::spawn(move || Vec::from_iter(statuses.iter().map(answer)).pop().unwrap());
    let mut collector = Collector::new(&url).unwrap().header("Authorization", "Bearer t").unwrap();
    (collector.send(&[Mapping::default().record(&call(1))]), server.join().unwrap())
}

#[test]
fn events_are_posted_with_the_headers_and_again_after_a_passing_fault() {
    let (outcome, request) = post(&["503 Service Unavailable", "202 Accepted"]);
    outcome.unwrap();
    assert_eq!(request[0], "POST /events HTTP/1.1");
    for header in ["authorization: Bearer t", "content-type: application/x-ndjson"] {
        assert!(request.iter().any(|line| line == header), "{request:?}");
    }
    assert_eq!(parse(request.last().unwrap().as_bytes())[0]["class_uid"], 1007);
}

#[test]
fn only_success_counts_as_delivery() {
    for statuses in [&["401 Unauthorized"], &["302 Found"]] {
        assert!(post(statuses).0.unwrap_err().to_string().contains(statuses[0]));
    }
}

#[test]
fn bad_settings_are_refused_without_being_quoted() {
    assert!(matches!(Collector::new("collector.invalid/events"), Err(Error::Setting(_))));
    let collector = Collector::new("https://collector.invalid").unwrap();
    let error = collector.header("Authorization", "hunter2\n").err().unwrap();
    assert!(!error.to_string().contains("hunter2"));
}
