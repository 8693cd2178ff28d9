//! Readiness, stopping and the log.

use std::fs;
use std::io::{BufRead as _, BufReader};
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::Value;

use super::*;
use crate::{eventually, shell};

#[test]
fn it_is_not_ready_while_the_store_takes_no_write_and_is_alive_throughout() {
    let (home, server) = with_settings("");
    assert_eq!(server.get("/readyz").0, 200);
    let store = rusqlite::Connection::open(home.path("data/acs.db")).unwrap();
    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    eventually(|| {
        let (status, body) = server.get("/readyz");
        status == 503 && body.contains(r#""store_works":false"#)
    });
    assert_eq!((server.get("/healthz").0, server.metric("acs_store_up")), (200, Some(0.0)));
    store.execute_batch("ROLLBACK").unwrap();
    eventually(|| server.get("/readyz").0 == 200);
}

#[test]
fn it_is_not_ready_while_steps_fail_on_a_store_that_takes_other_writes() {
    let (home, server) = with_settings("");
    let agent = agent(&home, &server);
    let store = rusqlite::Connection::open(home.path("data/acs.db")).unwrap();
    let damage =
        "CREATE TRIGGER damage BEFORE INSERT ON records BEGIN SELECT RAISE(ABORT, 'torn'); END";
    store.execute_batch(damage).unwrap();
    assert!(agent.guard(shell("ls")).is_err());
    assert_eq!(server.get("/readyz").0, 503);
    store.execute_batch("DROP TRIGGER damage").unwrap();
    assert!(agent.guard(shell("ls")).is_ok());
    assert_eq!(server.get("/readyz").0, 200);
}

#[test]
fn a_stale_policy_fails_only_the_strict_probe() {
    let (home, server) = with_settings("");
    assert_eq!(server.get("/readyz?strict").0, 200);
    fs::write(home.path("policy/a.rego"), "package acs\ndeny contains").unwrap();
    eventually(|| server.get("/readyz?strict").0 == 503);
    assert_eq!((server.get("/readyz").0, server.metric("acs_policy_stale")), (200, Some(1.0)));
}

#[test]
fn while_it_drains_it_decides_and_is_not_ready() {
    let (home, mut server) = with_settings("[serve]\ndrain_seconds = 600");
    let agent = agent(&home, &server);
    server.signal(Signal::TERM);
    eventually(|| server.has_logged("serving for 600 s more"));
    let (status, body) = server.get("/readyz");
    assert!(status == 503 && body.contains(r#""stopping":true"#), "{body}");
    assert!(server.get("/healthz").0 == 200 && agent.guard(shell("ls")).is_ok());
    server.signal(Signal::TERM);
    assert!(server.child.wait().unwrap().success());
}

#[test]
fn every_line_of_a_json_log_is_json_and_a_flood_of_refusals_is_few_lines() {
    let home = Home::with(&[("acs.toml", "[serve]\nlog_format = 'json'")]);
    let mut command = home.command(&["serve", "--listen", "127.0.0.1:0"]);
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(child.stderr.take().unwrap()).lines();
    let mut events = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let url = |event: Value| Some(event["message"].as_str()?.strip_prefix("listening on ")?.into());
    let server = Server { child, url: events.find_map(url).unwrap(), log: Default::default() };

    let batch = format!("[{}]", ["1"; 200].join(","));
    let mut stream = server.connect();
    write!(stream, "POST /acs HTTP/1.0\r\nContent-Length: {}\r\n\r\n{batch}", batch.len()).unwrap();
    assert_eq!(rest_of(stream).matches("invalid_envelope").count(), 200);
    let taken = home.run(&["serve", "--listen", server.address()], "");
    server.signal(Signal::TERM);
    let refusals = Vec::from_iter(events.filter(|event| event["reason"] == "invalid_envelope"));
    assert!((1..100).contains(&refusals.len()));
    assert!(refusals[0]["level"] == "INFO" && refusals[0]["timestamp"].is_string());

    let last = String::from_utf8(taken.stderr).unwrap().lines().last().unwrap().to_owned();
    let fault: Value = serde_json::from_str(&last).unwrap();
    assert!(fault["message"].as_str().unwrap().starts_with("cannot listen on"));
    assert_eq!(taken.status.code(), Some(2));
}
