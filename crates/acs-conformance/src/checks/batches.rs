//! Several requests in one message.

use acs_core::wire::ErrorCode;
use serde_json::{Value, json};

use super::{Check, must, should};
use crate::exchange::{Exchange, Outcome, at, given, items, with};
use crate::session::Session;
use crate::suite::Suite;

pub(super) const CHECKS: &[Check] = &[
    should("batch_taken", "§3", "A batch is taken.").by(batch_taken),
    must("batch_answered", "§3", "A batch gets a response for each member, or else -32600.")
        .by(batch_answered),
    must("batch_independent", "§3", "A batch's members are judged each alone, and in order.")
        .by(batch_independent),
];

fn batch_taken(suite: &Suite) -> Outcome {
    let batch = pair(&suite.open()?)?;
    batch.require(batch.response.is_array(), "a batch got no array")
}

fn batch_answered(suite: &Suite) -> Outcome {
    let batch = pair(&suite.open()?)?;
    if !batch.response.is_array() {
        return batch.refused(ErrorCode::InvalidRequest, "a batch that was not taken");
    }
    let is_whole = items(&batch.response).len() == 2
        && (0..2).all(|member| at(response_to(&batch, member), "/result").is_object());
    batch.require(is_whole, "the responses do not pair up with the members")
}

fn batch_independent(suite: &Suite) -> Outcome {
    let session = suite.open()?;
    let honest = session.probe()?;
    let again = session.signed(with(honest.clone(), "/id", "again"))?;
    let batch = suite.post(&json!([session.probe()?, session.signed(honest)?, again]))?;
    given(batch.response.is_array(), "the Guardian takes no batches")?;
    let code = |member| at(response_to(&batch, member), "/error/code").as_i64();
    let is_decided = at(response_to(&batch, 1), "/result").is_object();
    let (unsigned, replay) = (ErrorCode::SignatureInvalid as i64, ErrorCode::Replay as i64);
    batch.require(code(0) == Some(unsigned), "the unsigned first member did not get -32004")?;
    batch.require(is_decided, "the honest second member got no decision")?;
    batch.require(code(2) == Some(replay), "the third, which repeats it, did not get -32005")
}

fn pair(session: &Session<'_>) -> Outcome<Exchange> {
    let batch = json!([session.signed(session.probe()?)?, session.signed(session.probe()?)?]);
    session.suite.post(&batch)
}

/// Responses may come in any order.
fn response_to(batch: &Exchange, member: usize) -> &Value {
    let id = batch.sent(&format!("/{member}/id"));
    items(&batch.response).iter().find(|it| at(it, "/id") == id).unwrap_or(&Value::Null)
}
