//! Clients with several Guardians' addresses.

use std::fs;

use acs_client::transport::BlockingHttp;
use rustix::process::Signal;

use super::*;
use crate::hook::{bash, decision, prompt};
use crate::office::{Office, brief, call, held};
use crate::peer::Peer;

/// No server can listen on port 0.
const DEAD: &str = "http://127.0.0.1:0/acs";

#[test]
fn a_session_outlives_a_replica_that_freezes_and_one_that_dies() {
    let office = Office::new("");
    let (second, third) = (office.home.serve(), office.home.serve());
    let urls = [DEAD, &office.server.url, &second.url, &third.url].join(", ");
    let transport = BlockingHttp::new(&urls).unwrap();
    let agent = Client::start(office.home.config(), transport, SessionStart::default()).unwrap();
    let asked = held(agent.guard(call("refund", 1)));

    // A frozen process must not hold the store's write lock.
    let store = rusqlite::Connection::open(office.home.path("data/acs.db")).unwrap();
    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    office.server.signal(Signal::STOP);
    store.execute_batch("ROLLBACK").unwrap();
    assert_eq!(brief(agent.guard(call("look", 1))), "allow");

    drop(second);
    let replicas = [DEAD, &third.url].join(",");
    office.ann(&["approvals", "approve", &asked, "--url", &replicas]).unwrap();
    assert!(agent.guard(call("refund", 1)).is_ok());
    let allowed = r#"acs_decisions_total{method="steps/toolCallRequest",verdict="allow"}"#;
    assert_eq!(third.metric(allowed), Some(1.0));
}

#[test]
fn hooks_find_out_only_once_that_an_address_is_down() {
    let (home, server) = with_settings("");
    let down = Peer::new(|_| (503, String::new(), "no upstream".to_owned()));
    let settings = format!("[client]\nguardian_url = ['{}', '{}']", down.url, server.url);
    fs::write(home.path("acs.toml"), settings).unwrap();
    assert_eq!(home.succeed(&["hook", "claude-code"], &prompt("a")), "");
    assert_eq!(home.succeed(&["hook", "claude-code"], &bash("ls")), "");
    assert_eq!(decision(&home, &bash("rm -rf ~")), "deny");
    assert_eq!(down.bodies().len(), 1);

    let report = home.run(&["doctor", "--root", home.0.path().to_str().unwrap()], "").stdout;
    let report = String::from_utf8(report).unwrap();
    assert!(report.contains("FAIL  Guardian at URL 1") && report.contains("ok    key at URL 2"));
}

#[test]
fn the_flag_and_the_variable_take_lists() {
    let (home, server) = with_settings("");
    let mut by_variable = home.command(&["hook", "claude-code"]);
    by_variable.env("ACS_GUARDIAN_URL", format!("{DEAD},{}", server.url));
    let list = format!("{DEAD},{DEAD},{}", server.url);
    for command in [by_variable, home.command(&["hook", "claude-code", "--url", &list])] {
        let reply = String::from_utf8(crate::run(command, &bash("rm -rf ~")).stdout).unwrap();
        assert!(reply.contains("recursive_delete_outside_project"), "{reply}");
    }
}
