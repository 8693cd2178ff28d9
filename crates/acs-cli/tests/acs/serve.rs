use std::io::{Read as _, Write as _};
use std::net::TcpStream;

use acs_client::blocking::Client;
use acs_client::transport::{BlockingHttp, Stream};
use acs_client::wire::{EndReason, SessionStart};
use acs_client::{Config, HmacKey};

use crate::{Home, Server, run, shell};

const SECRET: &str = "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=";

fn signing_with(home: &Home, id: &str, secret: &str) -> Config {
    let mut config = home.config();
    config.key = std::sync::Arc::new(HmacKey::new(id, secret.as_bytes()).unwrap());
    config
}

#[test]
fn stdio_serves_a_client_and_ends_with_its_input() {
    let home = Home::with(&[]);
    let transport = Stream::command(home.command(&["serve", "--stdio"])).unwrap();
    let client = Client::start(home.config(), transport, SessionStart::default()).unwrap();
    assert!(client.guard(shell("ls")).is_ok());
    assert!(client.guard(shell("rm -rf ~")).unwrap_err().cites("recursive_delete_outside_project"));
    client.end(EndReason::Completed).unwrap();
    assert_eq!(home.log(&[]).len(), 4);
    assert_eq!(home.succeed(&["serve", "--stdio"], ""), "");
}

#[test]
fn stdio_stays_in_step_after_an_oversized_message_and_stops_at_an_unframed_one() {
    let home = Home::with(&[("acs.toml", "[guardian.limits]\nmessage_bytes = 4")]);
    let output = home.run(
        &["serve", "--stdio"],
        "Content-Length: 5\r\n\r\n12345Content-Length: 1\r\n\r\n{{\"jsonrpc\": \"2.0\"}\n",
    );
    let answers = String::from_utf8(output.stdout).unwrap();
    let reasons: Vec<_> =
        answers.split("\"reason\":\"").skip(1).filter_map(|rest| rest.split('"').next()).collect();
    assert_eq!(
        (reasons, output.status.code()),
        (vec!["message_too_large", "parse_error", "bad_frame"], Some(2))
    );
}

#[test]
fn http_has_its_routes_and_refuses_an_oversized_body_before_it_arrives() {
    let home = Home::new();
    let server = home.serve();
    let origin = server.url.strip_suffix("/acs").unwrap();
    assert!(
        Client::start(home.config(), BlockingHttp::new(origin).unwrap(), SessionStart::default())
            .is_ok()
    );
    let big_chunk =
        format!("Transfer-Encoding: chunked\r\n\r\n1100000\r\n{}\r\n0", " ".repeat(0x110_0000));
    for (start, rest, expected) in [
        ("GET /healthz", "Accept: */*", "200 OK"),
        ("GET /readyz", "Accept: */*", "200 OK"),
        ("GET /acs", "Accept: */*", "405"),
        ("POST /acs", "Content-Length: 0", "-32700"),
        ("POST /acs", "Content-Length: 99999999999", "message_too_large"),
        ("POST /acs", &big_chunk, "message_too_large"),
    ] {
        let mut stream = TcpStream::connect(origin.strip_prefix("http://").unwrap()).unwrap();
        write!(stream, "{start} HTTP/1.1\r\nHost: x\r\n{rest}\r\n\r\n").unwrap();
        let mut answer = [0; 1024];
        let length = stream.read(&mut answer).unwrap();
        assert!(
            String::from_utf8_lossy(&answer[..length]).contains(expected),
            "{start} {expected}"
        );
    }
}

#[test]
fn keys_come_from_the_environment_and_the_settings_and_rotate_within_a_session() {
    let next = "n".repeat(40);
    let home = Home::with(&[
        ("keys/next", &format!("\u{feff}{next}\r\n")),
        ("acs.toml", "[keys.next]\nsecret_file = \"keys/next\"\nprincipal = \"default\""),
    ]);
    for (encoding, secret) in [("", SECRET), ("base64", "0123456789abcdef0123456789abcdef")] {
        let mut serve = home.command(&["serve", "--listen", "127.0.0.1:0"]);
        serve.envs([
            ("ACS_HMAC_KEY_ID", "now"),
            ("ACS_HMAC_SECRET", SECRET),
            ("ACS_HMAC_SECRET_ENCODING", encoding),
        ]);
        let server = Server::start(serve);
        let client = Client::start(
            signing_with(&home, "now", secret),
            server.transport(),
            SessionStart::default(),
        )
        .unwrap();
        assert!(
            Client::resume(
                signing_with(&home, "next", &next),
                server.transport(),
                client.session()
            )
            .guard(shell("ls"))
            .is_ok()
        );
        assert!(Client::start(home.config(), server.transport(), SessionStart::default()).is_err());
    }
}

#[test]
fn a_secret_saved_as_utf_16_is_refused_and_not_taken_for_another_key() {
    let home = Home::with(&[("acs.toml", "[keys.next]\nsecret_file = 'next'")]);
    let saved = format!("\u{feff}{SECRET}");
    let bytes = Vec::from_iter(saved.encode_utf16().flat_map(u16::to_le_bytes));
    std::fs::write(home.path("next"), bytes).unwrap();
    let error = String::from_utf8(run(home.command(&["serve", "--stdio"]), "").stderr).unwrap();
    assert!(error.contains("next is not UTF-8 text"), "{error}");
}

#[test]
fn a_guardian_that_cannot_start_says_why() {
    type Pairs<'a> = &'a [(&'a str, &'a str)];
    let cases: [(Pairs, Pairs, &[&str], &str); 8] = [
        (
            &[("acs.toml", "[serve]\nlisen = \"x\"")],
            &[],
            &[],
            "acs.toml:2: there is no setting `lisen` here; the nearest is `listen`",
        ),
        (
            &[("acs.toml", "[guardian]\nmethod_timeouts_ms = { toolCallRequest = 1 }")],
            &[],
            &[],
            "`toolCallRequest`, which is no method",
        ),
        (&[("policy/a.rego", "package acs\ndeny contains")], &[], &[], "a.rego:2"),
        (&[("policy/tools.toml", "[tools.x]\neffect = \"pay\"")], &[], &[], "tools.toml"),
        (&[], &[("ACS_HMAC_SECRET", SECRET)], &[], "ACS_HMAC_KEY_ID"),
        (
            &[],
            &[("ACS_HMAC_SECRET", "short"), ("ACS_HMAC_KEY_ID", "k")],
            &[],
            "5 bytes, and needs at least 32",
        ),
        (&[], &[], &["--policy", "/nowhere"], "cannot read /nowhere"),
        (&[], &[], &["--store", "mysql://ann:pw@db/acs"], "no `mysql` store"),
    ];
    for (files, environment, flags, expected) in cases {
        let home = Home::with(files);
        let mut serve = home.command(&["serve", "--stdio"]);
        serve.args(flags).envs(environment.iter().copied());
        let output = run(serve, "");
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(2) && error.contains(expected), "{error}");
    }
}
