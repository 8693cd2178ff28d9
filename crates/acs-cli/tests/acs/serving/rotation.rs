//! Credentials that change under a running Guardian.

use std::path::Path;
use std::sync::Arc;

use acs_client::environment::{Encoding, key_from_file};
use serde_json::Value;

use crate::eventually;
use crate::office::{Office, approver, call, held, outcome};

#[test]
fn a_shared_secret_is_added_and_revoked_within_one_session() {
    let office = Office::new("");
    let old = office.agent();
    let made = office.home.succeed(&["keys", "rotate", "local", "--json"], "");
    let made: Value = serde_json::from_str(&made).unwrap();
    let (id, file) = (made["id"].as_str().unwrap(), Path::new(made["file"].as_str().unwrap()));
    let key = key_from_file(id, file, Encoding::Text).unwrap();
    let new = office.resume(&old, |config| config.key = Arc::new(key));

    let mut calls = (0..).map(|amount| call("look", amount % 50));
    eventually(|| new.guard(calls.next().unwrap()).is_ok());
    office.home.succeed(&["keys", "revoke", "local"], "");
    eventually(|| {
        old.guard(calls.next().unwrap()).is_err_and(|refusal| refusal.answer().is_none())
    });
    assert!(new.guard(call("rest", 1)).is_ok());
}

#[test]
fn an_approver_is_added_and_revoked_at_once_for_the_operator_api() {
    let office = Office::new("");
    let agent = office.agent();
    let token = approver(&office.home, &["bo"]);
    let approve = |amount| {
        let id = held(agent.guard(call("refund", amount)));
        let arguments = ["approvals", "approve", &id, "--url", &office.server.url];
        outcome(office.run_with(&token, &arguments, ""))
    };
    approve(1).unwrap();
    assert!(agent.guard(call("refund", 1)).is_ok());
    office.home.succeed(&["keys", "revoke", "bo"], "");
    assert!(approve(2).unwrap_err().contains("valid approver"));
}
