//! What an error holds, and the errors for malformed requests.

use acs_core::wire::ErrorCode;
use serde_json::json;

use super::handshake::{foreign_offer, narrow_offer};
use super::{Check, must, should};
use crate::exchange::{Exchange, Outcome, given, with};
use crate::payloads::LONG_AGO;
use crate::session::{HELLO, Session};
use crate::suite::Suite;

pub(super) const CHECKS: &[Check] = &[
    should("error_data", "§17.1", "An error's `data` has `reason` and `message`.").by(error_data),
    should("error_details", "§17.1", "An error's `data` has the member that its code calls for.")
        .by(error_details),
    must("unknown_method", "§17", "An undefined method gets -32601, or else -32003.")
        .by(unknown_method),
    // The standard has a code for this, but nowhere says that a core Guardian must validate.
    should("invalid_payload", "§17", "A payload that breaks its schema is stopped.")
        .by(invalid_payload),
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
            session.send(with(session.probe()?, "/params/timestamp", LONG_AGO))?,
            session.send(with(session.probe()?, "/params/payload/tool", ()))?,
        ];
        errors.retain(|exchange| !exchange.got("/error").is_null());
        given(!errors.is_empty(), "nothing got an error")?;
        Ok(errors)
    }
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

fn error_details(suite: &Suite) -> Outcome {
    let (session, stranger) = (Session::open(suite, narrow_offer(suite))?, Session::new(suite));
    let hello = stranger.send(stranger.request(HELLO, foreign_offer(suite)))?;
    let reply = session.request("steps/agentResponse", session.message("agent_generated"));
    let stale = with(session.probe()?, "/params/timestamp", LONG_AGO);
    let mut errors = vec![
        (hello, ErrorCode::UnsupportedVersion, "supported_versions"),
        (session.send(reply)?, ErrorCode::NotNegotiated, "method"),
        (session.send(stale)?, ErrorCode::Stale, "skew_window_ms"),
    ];
    errors.retain(|(error, code, _)| error.is_error(*code) && !error.got("/error/data").is_null());
    given(!errors.is_empty(), "no such error had `data`")?;
    errors.iter().try_for_each(|(error, _, member)| {
        let has_it = !error.got(&format!("/error/data/{member}")).is_null();
        error.require(has_it, &format!("it lacks `{member}`"))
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

fn invalid_request(suite: &Suite) -> Outcome {
    let session = suite.open()?;
    let request = session.send(with(session.probe()?, "/method", ()))?;
    request.refused(ErrorCode::InvalidRequest, "a request without a method")
}

fn parse_error(suite: &Suite) -> Outcome {
    suite.post_text(r#"{"jsonrpc": "2.0", "id""#)?.refused(ErrorCode::Parse, "half a message")
}
