//! `acs conformance`, against `acs serve`.

use std::fs::read_to_string;
use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::net::TcpListener;
use std::process::Command;
use std::time::Duration;

use acs_client::transport::BlockingTransport as _;
use serde_json::Value;

use crate::{Home, Server};

const ACS: &str = env!("CARGO_BIN_EXE_acs");
const PROVOKE: &str = include_str!("../../../acs-conformance/provoke.rego");

/// The report of a run that ended in success, and had no warning.
fn report(home: &Home, arguments: &[&str]) -> Value {
    let text = home.succeed(&[&["conformance", "--json"], arguments].concat(), "");
    assert!(!text.contains(r#""status":"warning""#), "{text}");
    serde_json::from_str(&text).unwrap()
}

fn status<'a>(report: &'a Value, check: &str) -> &'a str {
    let mut findings = report["findings"].as_array().unwrap().iter();
    findings.find(|finding| finding["name"] == check).unwrap()["status"].as_str().unwrap()
}

/// The URL of a proxy that gives parse errors the wrong code.
fn careless_proxy(server: &Server) -> String {
    let (listener, guardian) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.transport());
    let url = format!("http://{}/acs", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = BufReader::new(stream.unwrap());
            let lines = stream.by_ref().lines().map(|line| line.unwrap().to_lowercase());
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
            let mut body = vec![0; length.unwrap().parse().unwrap()];
            stream.read_exact(&mut body).unwrap();
            let reply = guardian.exchange(body, Duration::from_secs(60)).unwrap().body;
            let reply = String::from_utf8(reply).unwrap().replace(":-32700", ":-32603");
            let head = format!("Connection: close\r\nContent-Length: {}", reply.len());
            write!(stream.get_mut(), "HTTP/1.1 200 OK\r\n{head}\r\n\r\n{reply}").unwrap();
        }
    });
    url
}

#[test]
fn our_guardian_conforms_over_http_and_stdio_with_and_without_the_pack() {
    for pack in [&[][..], &["--no-pack"][..]] {
        let home = Home::with(&[]);
        let server =
            Server::start(home.command(&[&["serve", "--listen", "127.0.0.1:0"], pack].concat()));
        let over_http = report(&home, &[&server.url]);
        assert_eq!(status(&over_http, "head_formula"), "passed");
        assert_eq!(status(&over_http, "ask_shape"), "not_tested");

        let home = Home::with(&[("policy/provoke.rego", PROVOKE)]);
        let over_stdio = report(&home, &[&["--", ACS, "serve", "--stdio"], pack].concat());
        assert_eq!(status(&over_stdio, "parse_error"), "passed");
        assert_eq!(status(&over_stdio, "ask_shape"), "passed");
    }
}

#[test]
fn a_broken_rule_is_shown_with_its_exchange_and_no_secret() {
    let home = Home::with(&[]);
    let server = home.serve();
    let (url, junit) = (careless_proxy(&server), home.path("report.xml"));
    let output = home.run(&["conformance", &url, "--junit", junit.to_str().unwrap()], "");
    let (text, junit) = (String::from_utf8(output.stdout).unwrap(), read_to_string(junit).unwrap());
    assert_eq!(output.status.code(), Some(1), "{text}");
    let failures = text.split_once("FAILED\n").unwrap().1;
    assert!(failures.starts_with("  parse_error: What is not JSON gets -32700. (MUST, §17)"));
    assert!(failures.contains("received  {") && failures.ends_with("0 warned, 1 failed\n"));
    assert_eq!(junit.matches("<failure").count(), 1);
    let secret = read_to_string(home.path("keys/local.secret")).unwrap();
    assert!(!text.contains(secret.trim()) && !junit.contains(secret.trim()));
}

#[test]
fn without_a_session_nothing_is_reported_and_the_cause_is_named() {
    let (home, theirs) = (Home::with(&[]), Home::with(&[]));
    let server = theirs.serve();
    for (arguments, cause) in [
        (&[server.url.as_str()][..], "does not take the hello's signature"),
        (&["http://127.0.0.1:0/acs"][..], "cannot be reached"),
        (&["--", "/bin/sh", "-c", "read line; echo nonsense"][..], "cannot be read"),
        (&["--timeout", "1", "--", "/bin/sh", "-c", "while read line; do :; done"][..], "in time"),
    ] {
        let output = home.run(&[&["conformance"], arguments].concat(), "");
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{output:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
}

#[test]
fn a_guardian_that_hangs_does_not_outlive_the_suite() {
    let script = "echo $$ >&2; exec /bin/sleep 60 2>&-";
    let arguments = ["conformance", "--timeout", "1", "--", "/bin/sh", "-c", script];
    let said = String::from_utf8(Home::with(&[]).run(&arguments, "").stderr).unwrap();
    let id: u32 = said.lines().find_map(|line| line.parse().ok()).unwrap();
    let probe = Command::new("/bin/sh").args(["-c", &format!("kill -0 {id}")]).output().unwrap();
    assert!(!probe.status.success(), "{said}");
}
