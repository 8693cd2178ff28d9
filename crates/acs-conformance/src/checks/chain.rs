//! The session's chain, of which only the heads show.
//!
//! A Guardian may hash members that never travel, such as its own time. So a head that the suite
//! cannot recompute proves nothing, and only one that matches a wrong formula is a failure.

use std::collections::HashSet;

use acs_core::json::canonical;
use acs_core::wire::{Hash, Profile};
use serde::Deserialize as _;
use serde_json::json;

use super::{Check, must, should};
use crate::exchange::{Exchange, Outcome, Stop, given, with};
use crate::session::{CALL, Session};
use crate::suite::Suite;

pub(super) const CHECKS: &[Check] = &[
    must("head_published", "§8.6", "Each step's decision has a `chain_hash`.").by(head_published),
    must("head_advances", "§8.1", "Each step, even a denied one, gives a new head.")
        .by(head_advances),
    must("head_formula", "§8.2", "A head hashes its entry and the raw bytes of the head before.")
        .by(head_formula),
    must("head_agreed", "§8.6", "A client that cites the true head is told of no mismatch.")
        .by(head_agreed),
    must("request_hashed", "§8.1", "An entry has the hash of its request's `params`.")
        .by(|suite| root_has(suite, REQUEST_HASH))
        .of(Profile::Audit),
    should("entry_timed", "§8.1", "An entry has a timestamp.")
        .by(|suite| root_has(suite, TIMESTAMP)),
];

pub(super) const OPAQUE: &str = "the Guardian's entries cannot be recomputed from the traffic";
const REQUEST_HASH: &str = "/request_hash";
const TIMESTAMP: &str = "/timestamp";

fn head_published(suite: &Suite) -> Outcome {
    suite.each_decision(|step| head(step).map(drop))
}

fn head_advances(suite: &Suite) -> Outcome {
    let mut seen = HashSet::new();
    suite.each_step(
        |step| head(step).is_ok(),
        "no head was published",
        |step| step.require(seen.insert(head(step)?.0), "an earlier step had this head"),
    )
}

fn head_formula(suite: &Suite) -> Outcome {
    let mut session = suite.open()?;
    let (step, previous) = next_step(&mut session)?;
    let is_hex = lacking(&step, &previous.to_hex()).is_some();
    step.require(!is_hex, "the previous head was hashed as hexadecimal text")?;
    step.require(lacking(&step, &[]).is_none(), "the head does not depend on the one before")?;
    given(lacking(&step, &previous.0).is_some(), OPAQUE)
}

fn head_agreed(suite: &Suite) -> Outcome {
    let session = suite.open()?;
    given(session.head().is_string(), "no head was published")?;
    let state = json!({"chain_hash": session.head()});
    let step = session.send(with(session.probe()?, "/params/metadata/session_state", state))?;
    step.require(!step.is_chain_mismatch(), "the Guardian disowns the head that it published")?;
    step.decided("a step that cites the head")
}

fn root_has(suite: &Suite, member: &str) -> Outcome {
    let mut session = suite.open()?;
    let call = session.step(CALL, session.call("conformance_probe"))?;
    let root = session.steps.first().unwrap_or(&call);
    let absent = lacking(root, &[]).ok_or_else(|| Stop::NotTested(OPAQUE.to_owned()))?;
    root.require(!absent.contains(&member), &format!("the head is of an entry without {member}"))
}

/// Sends a step, and gives it with the head that it should build on.
pub(super) fn next_step(session: &mut Session<'_>) -> Outcome<(Exchange, Hash)> {
    let previous = Hash::deserialize(&session.head())
        .map_err(|_| Stop::NotTested("no head was published".to_owned()))?;
    Ok((session.step(CALL, session.call("conformance_probe"))?, previous))
}

pub(super) fn head(step: &Exchange) -> Outcome<Hash> {
    Hash::deserialize(step.got("/result/chain_hash")).map_err(|_| {
        let why = format!("{} got no `chain_hash` of 64 hex digits", step.method());
        Stop::Broken(why, step.evidence.clone())
    })
}

/// Which optional members the step's entry lacks, if its head can be recomputed after `previous`.
pub(super) fn lacking(step: &Exchange, previous: &[u8]) -> Option<&'static [&'static str]> {
    const CHOICES: [&[&str]; 4] = [&[], &[TIMESTAMP], &[REQUEST_HASH], &[REQUEST_HASH, TIMESTAMP]];
    let (published, id) = (head(step).ok()?, step.sent("/params/request_id"));
    let whole = json!({
        "entry_id": id,
        "step_id": id,
        "step_type": step.method(),
        "request_hash": Hash::of(&canonical(step.sent("/params"))),
        "timestamp": step.sent("/params/timestamp"),
    });
    CHOICES.into_iter().find(|absent| {
        let entry = absent.iter().fold(whole.clone(), |entry, name| with(entry, name, ()));
        Hash::of(&[canonical(&entry).as_slice(), previous].concat()) == published
    })
}
