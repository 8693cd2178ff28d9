//! Replays and stale requests.

use acs_core::wire::{ErrorCode, Timestamp};
use jiff::SignedDuration;
use serde_json::json;

use super::{Check, must, should};
use crate::exchange::{Outcome, Stop, at, with};
use crate::session::new_id;
use crate::suite::Suite;

pub(super) const CHECKS: &[Check] = &[
    must("replay_refused", "§10.3", "A `request_id` that the session has used gets -32005.")
        .by(replay_refused),
    should("nonce_refused", "§10.3", "A recent `nonce` gets -32005.").by(nonce_refused),
    must("past_refused", "§10.3", "A timestamp before the skew window gets -32006.")
        .by(|suite| skew_refused(suite, -1)),
    must("future_refused", "§10.3", "A timestamp after the skew window gets -32006.")
        .by(|suite| skew_refused(suite, 1)),
];

const DEFAULT_SKEW_MS: i64 = 300_000;

fn replay_refused(suite: &Suite) -> Outcome {
    let session = suite.open()?;
    let first = session.send(session.probe()?)?;
    first.decided("a step")?;
    suite.post(&first.request)?.refused(ErrorCode::Replay, "the same step again")?;
    let id = at(&first.request, "/params/request_id").clone();
    let other = session.send(with(session.probe()?, "/params/request_id", id))?;
    other.refused(ErrorCode::Replay, "another step under a used `request_id`")
}

fn nonce_refused(suite: &Suite) -> Outcome {
    let (session, nonce) = (suite.open()?, new_id().replace('-', ""));
    let send = || session.send(with(session.probe()?, "/params/nonce", nonce.as_str()));
    send()?.decided("a step with a nonce")?;
    send()?.refused(ErrorCode::Replay, "another step with that nonce")
}

fn skew_refused(suite: &Suite, direction: i64) -> Outcome {
    let session = suite.open()?;
    let window = session.term("/skew_window_ms").as_i64().unwrap_or(DEFAULT_SKEW_MS);
    // The two clocks may be a whole window apart, and the request takes a while to arrive.
    let offset = window.saturating_mul(2).saturating_add(10_000).saturating_mul(direction);
    let time = jiff::Timestamp::now()
        .checked_add(SignedDuration::from_millis(offset))
        .map_err(|_| Stop::NotTested("no date is outside the skew window".to_owned()))?;
    let request = with(session.probe()?, "/params/timestamp", json!(Timestamp::from(time)));
    session.send(request)?.refused(ErrorCode::Stale, &format!("a timestamp {offset} ms from now"))
}
