//! JSON-RPC: responses, malformed requests and batches.

use acs_core::wire::ErrorCode;
use serde_json::{Value, json};

use super::{Check, must, should};
use crate::exchange::{Exchange, Outcome, at, given, items, with};
use crate::session::Session;
use crate::suite::Suite;

pub(super) const CHECKS: &[Check] = &[
    must("json_rpc", "§3", "A response is JSON-RPC 2.0, with either a result or an error.")
        .by(json_rpc),
    must("id_echoed", "§3", "A response repeats its request's `id`, text or number.").by(id_echoed),
    must("steps_extensible", "§3", "A step's unknown members are ignored.").by(steps_extensible),
    must("later_version", "§3", "A step of the same major version is taken.").by(later_version),
    should("error_data", "§17.1", "An error's `data` has `reason` and `message`.").by(error_data),
    must("unknown_method", "§17", "An undefined method gets -32601, or else -32003.")
        .by(unknown_method),
    must("invalid_payload", "§17", "A payload that breaks its schema is stopped.")
        .by(invalid_payload),
    should("batch_taken", "§3", "A batch is taken.").by(batch_taken),
    must("batch_answered", "§3", "A batch gets a response for each member, or else -32600.")
        .by(batch_answered),
    must("batch_independent", "§3", "A batch's members are judged each alone, and in order.")
        .by(batch_independent),
    must("invalid_request", "§17", "JSON that is no request gets -32600.").by(invalid_request),
    must("parse_error", "§17", "What is not JSON gets -32700.").by(parse_error),
];

impl Suite {
    /// The errors that a few authentic requests get. There is at least one.
    pub(super) fn provoke_errors(&self) -> Outcome<Vec<Exchange>> {
        let session = self.open()?;
        let first = session.send(session.probe()?)?;
        let mut errors = vec![
            self.post(&first.request)?,
            session.send(with(session.probe()?, "/params/timestamp", "2001-01-01T00:00:00Z"))?,
            session.send(with(session.probe()?, "/params/payload/tool", ()))?,
        ];
        errors.retain(|exchange| !exchange.got("/error").is_null());
        given(!errors.is_empty(), "nothing got an error")?;
        Ok(errors)
    }
}

fn json_rpc(suite: &Suite) -> Outcome {
    let is_sound = |it: &Exchange| {
        it.require(it.got("/jsonrpc") == "2.0", "`jsonrpc` is not \"2.0\"")?;
        let [result, error] = ["result", "error"].map(|name| it.response.get(name).is_some());
        it.require(result != error, "it has both a result and an error, or neither")?;
        let is_whole = it.got("/error/code").is_i64() && it.got("/error/message").is_string();
        it.require(result || is_whole, "the error lacks its `code` or its `message`")
    };
    suite.each_step(|_| true, "the Guardian evaluates no hook", is_sound)?;
    suite.provoke_errors()?.iter().try_for_each(is_sound)
}

fn id_echoed(suite: &Suite) -> Outcome {
    let session = suite.open()?;
    for id in [json!(7), json!("7")] {
        let step = session.send(with(session.probe()?, "/id", id))?;
        // The second is a replay, so that an error's id is seen too.
        for it in [&step, &suite.post(&step.request)?] {
            it.require(it.got("/id") == it.sent("/id"), "the response has another `id`")?;
        }
    }
    Ok(())
}

fn steps_extensible(suite: &Suite) -> Outcome {
    let session = suite.open()?;
    ["/params", "/params/metadata", "/params/payload"].into_iter().try_for_each(|place| {
        let request = with(session.probe()?, &format!("{place}/from_a_later_version"), true);
        session.send(request)?.decided(&format!("a step with an unknown member in {place}"))
    })
}

fn later_version(suite: &Suite) -> Outcome {
    let session = suite.open()?;
    let step = session.send(with(session.probe()?, "/params/acs_version", "0.9.1"))?;
    step.decided("a step of version 0.9.1")
}

fn error_data(suite: &Suite) -> Outcome {
    let mut errors = suite.provoke_errors()?;
    errors.retain(|error| !error.got("/error/data").is_null());
    given(!errors.is_empty(), "no error had `data`")?;
    errors.iter().try_for_each(|error| {
        let has = |pointer: &str| error.got(pointer).is_string();
        error.require(has("/error/data/reason") && has("/error/data/message"), "it lacks one")
    })
}

fn unknown_method(suite: &Suite) -> Outcome {
    let session = suite.open()?;
    let step = session.send(session.request("steps/conformanceUndefined", json!({})))?;
    if step.is_error(ErrorCode::NotNegotiated) {
        return Ok(());
    }
    step.refused(ErrorCode::MethodNotFound, "an undefined method")
}

fn invalid_payload(suite: &Suite) -> Outcome {
    let session = suite.open()?;
    session.send(with(session.probe()?, "/params/payload/tool", ()))?.stopped("a call of no tool")
}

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

fn invalid_request(suite: &Suite) -> Outcome {
    let session = suite.open()?;
    let request = session.send(with(session.probe()?, "/method", ()))?;
    request.refused(ErrorCode::InvalidRequest, "a request without a method")
}

fn parse_error(suite: &Suite) -> Outcome {
    suite.post_text(r#"{"jsonrpc": "2.0", "id""#)?.refused(ErrorCode::Parse, "half a message")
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
