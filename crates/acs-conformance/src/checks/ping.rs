//! The liveness probe.

use acs_core::wire::{ErrorCode, Timestamp};
use serde::Deserialize as _;
use serde_json::{Value, json};

use super::chain::{OPAQUE, head, lacking, next_step};
use super::{Check, must, should};
use crate::exchange::{Exchange, Outcome, given, with};
use crate::payloads::{LONG_AGO, PING};
use crate::session::Session;
use crate::suite::Suite;

pub(super) const CHECKS: &[Check] = &[
    should("ping_answered", "§13", "The Guardian answers `system/ping`.").by(ping_answered),
    must("ping_allowed", "§13", "A ping is allowed whatever its signature, time or session.")
        .by(ping_allowed),
    must("ping_payload", "§13", "A ping's answer has `status`, `echo` and `server_timestamp`.")
        .by(ping_payload),
    must("ping_unchained", "§13", "A ping writes no entry.").by(ping_unchained),
];

const ECHO: &str = "Anybody there?";

fn ping_answered(suite: &Suite) -> Outcome {
    let session = suite.open()?;
    session.send(ping(&session))?.decided("a ping")
}

fn ping_allowed(suite: &Suite) -> Outcome {
    let (session, stranger) = (suite.open()?, Session::new(suite));
    let first = answered(&session)?;
    let stale = with(ping(&session), "/params/timestamp", LONG_AGO);
    for (request, what) in [
        (session.signed(ping(&session))?, "a signed ping"),
        (ping(&session), "an unsigned ping"),
        (stranger.signed(ping(&session))?, "a ping signed for another session"),
        (ping(&stranger), "a ping outside any session"),
        (session.signed(stale)?, "a stale ping"),
        (first.request, "a repeated ping"),
    ] {
        let answer = suite.post(&request)?;
        answer.require(answer.decision() == Some("allow"), &format!("{what} was not allowed"))?;
    }
    Ok(())
}

fn ping_payload(suite: &Suite) -> Outcome {
    let answer = answered(&suite.open()?)?;
    answer.require(answer.got("/result/payload/status") == "ok", "`status` is not \"ok\"")?;
    answer.require(answer.got("/result/payload/echo") == ECHO, "`echo` is not what was sent")?;
    let time = Timestamp::deserialize(answer.got("/result/payload/server_timestamp"));
    answer.require(time.is_ok(), "`server_timestamp` is not a time")
}

fn ping_unchained(suite: &Suite) -> Outcome {
    let mut session = suite.open()?;
    let (before, previous) = next_step(&mut session)?;
    let answer = answered(&session)?;
    let told = answer.got("/result/chain_hash");
    answer.require(told.is_null() || *told == session.head(), "the ping moved the chain's head")?;
    given(lacking(&before, &previous.0).is_some(), OPAQUE)?;
    let (after, previous) = next_step(&mut session)?;
    given(head(&after).is_ok(), "no head was published")?;
    let follows = lacking(&after, &previous.0).is_some();
    after.require(follows, "the step after a ping does not follow the step before it")
}

fn answered(session: &Session<'_>) -> Outcome<Exchange> {
    let answer = session.send(ping(session))?;
    let is_left_out = answer.is_error(ErrorCode::NotNegotiated) && !session.evaluates(PING);
    given(!is_left_out && !answer.is_error(ErrorCode::MethodNotFound), "the Guardian has no ping")?;
    Ok(answer)
}

fn ping(session: &Session<'_>) -> Value {
    session.request(PING, json!({"echo": ECHO}))
}
