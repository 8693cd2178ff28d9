use std::fs;
use std::io::{Read as _, Write as _};
use std::net::TcpStream;

use acs_client::blocking::Client;
use acs_client::wire::SessionStart;
use serde_json::{Value, json};

use crate::hook::{bash, decision, event, hook, prompt};
use crate::{Home, Server, eventually, shell};

fn is_stale(server: &Server) -> bool {
    let address = server.url.strip_prefix("http://").unwrap().strip_suffix("/acs").unwrap();
    let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
    write!(stream, "GET /readyz HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    assert!(answer.contains("200 OK"), "{answer}");
    answer.contains(r#""policy_stale":true"#)
}

fn times_logged(server: &Server, text: &str) -> usize {
    server.log.lock().unwrap().iter().filter(|line| line.contains(text)).count()
}

#[test]
fn a_running_guardian_follows_good_edits_and_outlasts_broken_ones() {
    let home = Home::with(&[]);
    let server = home.serve();
    let client = Client::start(home.config(), server.transport(), SessionStart::default()).unwrap();
    let rule = "package acs\ndeny contains \"no_ls\" if input.params.payload.arguments.command.value == \"ls\"";
    fs::write(home.path("policy/a.rego"), rule).unwrap();
    eventually(|| client.guard(shell("ls")).is_err());

    for (file, text, fault) in [
        ("policy/a.rego", "package acs\ndeny contains \"x\" if input.session.turns", "a.rego:2"),
        ("policy/a.rego", "", "a.rego is empty"),
    ] {
        fs::write(home.path(file), text).unwrap();
        eventually(|| times_logged(&server, fault) == 1 && is_stale(&server));
        assert!(client.guard(shell("ls")).unwrap_err().cites("no_ls"));
    }
    fs::write(home.path("policy/a.rego"), rule).unwrap();
    eventually(|| times_logged(&server, "is mended") == 1);
    assert!(!is_stale(&server));

    fs::write(home.path("acs.toml"), "[policy]\nobserv_only = true").unwrap();
    eventually(|| times_logged(&server, "acs.toml:2: there is no setting `observ_only`") == 1);

    fs::write(home.path("acs.toml"), "\u{feff}[policy]\r\nobserve_only = true\r\n").unwrap();
    eventually(|| client.guard(shell("ls")).is_ok());
    assert!(home.succeed(&["log", "-n", "1"], "").contains("would_deny:no_ls: Only observed"));
}

/// The message of a reply that holds nothing else.
fn warning(reply: &Value) -> &str {
    assert_eq!(reply.as_object().map(|members| members.len()), Some(1), "{reply}");
    reply["systemMessage"].as_str().unwrap()
}

#[test]
fn the_user_is_told_while_the_policy_is_stale() {
    let home = Home::with(&[("acs.toml", "[policy]\nobserve_only = true")]);
    let server = home.serve();
    fs::write(home.path("acs.toml"), "[policy]\nrules.unknown_tol = 'ask'").unwrap();
    eventually(|| is_stale(&server));
    for event in [event("SessionStart", json!({})), prompt("a"), prompt("b")] {
        assert!(warning(&hook(&home, &event)).contains("there is no rule `unknown_tol`"));
    }
    assert_eq!(hook(&home, &bash("ls")), Value::Null);
    // The cause is for the Guardian's own home.
    let afar = home.succeed(&["hook", "claude-code", "--url", &server.url], &prompt("c"));
    assert!(afar.contains("NOT in force") && !afar.contains("unknown_tol"), "{afar}");

    fs::write(home.path("acs.toml"), "[policy]").unwrap();
    eventually(|| !is_stale(&server));
    assert_eq!(hook(&home, &prompt("d")), Value::Null);
}

#[test]
fn hooks_outlast_broken_settings_and_fail_closed_meanwhile() {
    let lax = "[client]\non_decision_failure = 'proceed'\non_startup_failure = 'proceed'";
    let home = Home::with(&[("acs.toml", lax)]);
    let server = home.serve();
    for broken in ["[policy]\nobserve_only=tru", "[clint]", "[client]\nkey_id = 'none'"] {
        fs::write(home.path("acs.toml"), broken).unwrap();
        assert!(warning(&hook(&home, &bash("ls"))).contains("last good settings"));
        assert_eq!(decision(&home, &bash("rm -rf ~")), "deny");
    }
    let url = server.url.clone();
    drop(server);
    assert!(home.succeed(&["hook", "claude-code", "--url", &url], &bash("ls")).contains("deny"));

    fs::remove_file(home.path("data/last-good.toml")).unwrap();
    assert!(hook(&home, &bash("ls")).to_string().contains("there is no key `none`"));
}
