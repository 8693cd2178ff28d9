//! Signatures, in both directions.

use acs_core::wire::{Algorithm, ErrorCode};
use serde_json::json;

use super::{Check, must};
use crate::exchange::{Outcome, given, with};
use crate::session::{HELLO, START, Session, new_id};
use crate::suite::Suite;

pub(super) const CHECKS: &[Check] = &[
    must("decisions_signed", "§10", "A decision is signed, with the request's key if by HMAC.")
        .by(decisions_signed),
    must("hello_signed", "§10, D-039", "The ServerHello is signed.").by(hello_signed),
    must("errors_signed", "§10, D-039", "An error that answers an authentic request is signed.")
        .by(errors_signed),
    must("signature_required", "§10, D-039", "An unsigned step or hello gets -32004.")
        .by(signature_required),
    must("signature_verified", "§10, §10.2", "A signature that is wrong in any part gets -32004.")
        .by(signature_verified),
    must("envelope_covered", "§10", "A request that was altered after signing gets -32004.")
        .by(envelope_covered),
    must("canonical_form", "§10", "A signature covers the RFC 8785 form, however it is spelled.")
        .by(canonical_form),
    must("session_key", "§10", "The HMAC key comes from the session's id as it was sent.")
        .by(session_key),
    must("unknown_key", "§10", "An unknown `key_id` gets an unsigned -32004.").by(unknown_key),
];

const INVALID: ErrorCode = ErrorCode::SignatureInvalid;

fn decisions_signed(suite: &Suite) -> Outcome {
    suite.each_decision(|step| suite.verify(step))
}

fn hello_signed(suite: &Suite) -> Outcome {
    suite.verify(&Session::new(suite).agree(suite.offer.clone())?)
}

fn errors_signed(suite: &Suite) -> Outcome {
    suite.provoke_errors()?.iter().try_for_each(|error| suite.verify(error))
}

fn signature_required(suite: &Suite) -> Outcome {
    let session = suite.open()?;
    suite.post(&session.probe()?)?.refused(INVALID, "an unsigned step")?;
    let hello = Session::new(suite).request(HELLO, suite.offer.clone());
    suite.post(&hello)?.refused(INVALID, "an unsigned hello")
}

fn signature_verified(suite: &Suite) -> Outcome {
    let session = suite.open()?;
    // In a hybrid signature, these fall into one half each.
    for is_last in [false, true] {
        let request = session.signed_then(session.probe()?, |bytes| {
            if let Some(byte) = if is_last { bytes.last_mut() } else { bytes.get_mut(8) } {
                *byte ^= 1;
            }
        })?;
        suite.post(&request)?.refused(INVALID, "a signature with one wrong bit")?;
    }
    Ok(())
}

fn envelope_covered(suite: &Suite) -> Outcome {
    let (session, other) = (suite.open()?, suite.open()?);
    for (pointer, value) in [
        ("/id", new_id()),
        // A call's payload is a valid start too, so nothing but the signature is at fault.
        ("/method", START.to_owned()),
        ("/params/request_id", new_id()),
        ("/params/timestamp", jiff::Timestamp::now().to_string()),
        ("/params/metadata/session_id", other.id.clone()),
        ("/params/metadata/from_a_later_version", new_id()),
        ("/params/payload/tool/name", "conformance_other".to_owned()),
    ] {
        let altered = with(session.signed(session.probe()?)?, pointer, value);
        suite.post(&altered)?.refused(INVALID, &format!("a change to {pointer}"))?;
    }
    Ok(())
}

fn canonical_form(suite: &Suite) -> Outcome {
    let session = suite.open()?;
    // Sorting by UTF-16 puts the second name first, and each number has another canonical spelling.
    let awkward = json!({"\u{fb33}": "é<\u{2028}\n", "\u{1f600}": [2.0, 0.000_001]});
    let request = with(session.probe()?, "/params/payload/arguments/text/value", awkward);
    let spelled = format!("{:#}", session.signed(request)?).replace('é', "\\u00e9");
    suite.post_text(&spelled)?.decided("a signed request that is not in canonical form")
}

fn session_key(suite: &Suite) -> Outcome {
    given(suite.target.key.algorithm() == Algorithm::HmacSha256, "the suite's key is no secret")?;
    let mut session = Session::new(suite);
    session.id.replace_range(..2, "AC");
    session.agree(suite.offer.clone())?;
    let mut normalised = Session::new(suite);
    normalised.id = session.id.to_ascii_lowercase();
    let step = suite.post(&normalised.signed(session.probe()?)?)?;
    step.refused(INVALID, "a step under the key of another spelling of its session's id")
}

fn unknown_key(suite: &Suite) -> Outcome {
    let session = suite.open()?;
    // The signature itself is right, so a Guardian that falls back on another key takes it.
    let request = with(session.signed(session.probe()?)?, "/params/signature/key_id", new_id());
    let step = suite.post(&request)?;
    step.refused(INVALID, "an unknown `key_id`")?;
    let is_shared = step.got("/error/signature/algorithm") == "HMAC-SHA256";
    step.require(!is_shared, "the error is signed, with a secret that the request did not name")
}
