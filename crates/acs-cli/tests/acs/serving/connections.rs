//! Peers that are slow, many or large.

use acs_client::wire::UserMessage;

use super::*;
use crate::shell;

#[test]
fn a_peer_that_stalls_is_cut_off_wherever_it_stalls() {
    let (_home, server) =
        with_settings("[guardian.limits]\nread_timeout_ms = 1000\nidle_timeout_ms = 100000");
    let stalled = [
        ("", ""),
        ("POST /acs HTTP/1.1\r\nHo", ""),
        ("POST /acs HTTP/1.1\r\nContent-Length: 9\r\n\r\n{", "408"),
        ("POST /operator/v1/halt HTTP/1.1\r\nContent-Length: 9\r\n\r\n{", "408"),
    ]
    .map(|(sent, status)| {
        let mut stream = server.connect();
        stream.write_all(sent.as_bytes()).unwrap();
        (stream, status)
    });
    for (stream, status) in stalled {
        assert_eq!(rest_of(stream).split(' ').nth(1).unwrap_or_default(), status);
    }
    assert_eq!(server.metric(r#"acs_cut_offs_total{cause="read_timeout_ms"}"#), Some(4.0));
}

#[test]
fn an_idle_connection_is_closed() {
    let (_home, server) = with_settings("[guardian.limits]\nidle_timeout_ms = 1000");
    let mut stream = server.connect();
    stream.write_all(b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n").unwrap();
    assert!(rest_of(stream).starts_with("HTTP/1.1 200"));
}

#[test]
fn leaked_connections_make_way_for_an_agent() {
    let (home, server) =
        with_settings("[guardian.limits]\nconnections = 4\nread_timeout_ms = 100000");
    let leaked: Vec<_> = (0..12).map(|_| server.connect()).collect();
    assert!(agent(&home, &server).guard(shell("ls")).is_ok());
    assert!(server.metric("acs_connections").unwrap() <= 4.0);
    leaked.into_iter().take(9).for_each(|oldest| assert_eq!(rest_of(oldest), ""));
}

#[test]
fn stalled_requests_make_way_for_an_agent() {
    let (home, server) =
        with_settings("[guardian.limits]\nconnections = 4\nread_timeout_ms = 100000");
    let _stalled = [(); 4].map(|()| {
        let mut stream = server.connect();
        let head = b"POST /acs HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 9\r\n\r\n";
        stream.write_all(head).unwrap();
        assert_eq!(status_of(stream.try_clone().unwrap()), "100");
        stream
    });
    assert!(agent(&home, &server).guard(shell("ls")).is_ok());
}

#[test]
fn strangers_displace_each_other_and_no_agent() {
    let (home, server) =
        with_settings("[guardian.limits]\nconnections = 4\nread_timeout_ms = 100000");
    let agent = agent(&home, &server);
    let strangers: Vec<_> = (0..12).map(|_| server.connect()).collect();
    // The ninth has to go only if the agent has kept its seat.
    strangers.into_iter().take(9).for_each(|oldest| assert_eq!(rest_of(oldest), ""));
    assert!(agent.guard(shell("ls")).is_ok());
}

#[test]
fn a_stalled_body_gives_its_memory_up_to_a_later_one() {
    let (home, server) = with_settings(
        "[guardian]\ntimeout_ms = 60000\n\
         [guardian.limits]\nmessage_bytes = 300000\nbuffered_bytes = 300000\nread_timeout_ms = 100000",
    );
    let mut stalled = server.connect();
    stalled.write_all(b"POST /acs HTTP/1.1\r\nContent-Length: 300000\r\n\r\n").unwrap();
    stalled.write_all(&vec![b' '; 299_999]).unwrap();
    let agent = agent(&home, &server);
    assert!(agent.guard(shell("ls")).is_ok());
    assert!(agent.guard(UserMessage::text("a ".repeat(50_000))).is_ok());
    assert_eq!(status_of(stalled), "429");
}

#[test]
fn a_stranger_gets_no_large_answer_to_leave_unread() {
    let (_home, server) = with_settings("");
    let (mut stream, body) = (server.connect(), format!(r#"{{"id":"{}"}}"#, "a".repeat(100_000)));
    write!(stream, "POST /acs HTTP/1.1\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    assert_eq!(status_of(stream), "413");
}

fn status_of(mut stream: TcpStream) -> String {
    let mut start = [0; 12];
    stream.read_exact(&mut start).unwrap();
    String::from_utf8_lossy(&start[9..]).into_owned()
}

#[test]
fn a_limit_of_zero_is_not_taken_for_no_limit() {
    for limit in ["connections", "message_bytes", "depth", "open_steps"] {
        let settings = format!("[guardian.limits]\n{limit} = 0");
        let home = Home::with(&[("acs.toml", settings.as_str())]);
        let complaint = crate::office::outcome(home.run(&["serve", "--stdio"], "")).unwrap_err();
        assert!(complaint.contains(&format!("`limits.{limit}` must be at least 1")), "{complaint}");
    }
}
