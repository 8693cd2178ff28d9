//! Opening a session.

use acs_core::schema;
use acs_core::wire::{ErrorCode, ServerHello};
use serde_json::{Value, json};

use super::{Check, must};
use crate::exchange::{Outcome, at, given, items, with};
use crate::payloads::{MCP_CALL, mcp_call, plain_offer};
use crate::session::{CALL, END, HELLO, SNAPSHOT, START, Session};
use crate::suite::Suite;

pub(super) const CHECKS: &[Check] = &[
    must("hello_shape", "§4", "The ServerHello fits its schema.").by(hello_shape),
    must("terms_offered", "§4", "Version, transport, methods and profiles come from the offer.")
        .by(terms_offered),
    must("hello_extensible", "§4", "A hello's unknown members are ignored.").by(hello_extensible),
    must("version_refused", "§4", "A hello with no common version gets -32001.")
        .by(version_refused),
    must("labels_demanded", "§4", "Where policy needs labels, a client with none gets -32002.")
        .by(labels_demanded),
    must("hello_first", "§4", "A step before any hello is stopped.").by(hello_first),
    must("methods_negotiated", "§17.1", "A method that was not negotiated gets -32003.")
        .by(methods_negotiated),
];

fn hello_shape(suite: &Suite) -> Outcome {
    Session::new(suite).agree(suite.offer.clone())?.fits("/result", &schema::of::<ServerHello>())
}

fn terms_offered(suite: &Suite) -> Outcome {
    let offer = narrow_offer(suite);
    let hello = Session::new(suite).agree(offer.clone())?;
    for (term, offered) in [
        ("/result/negotiated_version", "/acs_versions_supported"),
        ("/result/selected_transport", "/transports_supported"),
        ("/result/methods_evaluated", "/methods_implemented"),
        ("/result/profiles_accepted", "/profiles_supported"),
    ] {
        let chosen = hello.got(term);
        let chosen = if chosen.is_string() { std::slice::from_ref(chosen) } else { items(chosen) };
        let is_offered = chosen.iter().all(|one| items(at(&offer, offered)).contains(one));
        hello.require(is_offered, &format!("{term} has something that was not offered"))?;
    }
    Ok(())
}

fn hello_extensible(suite: &Suite) -> Outcome {
    Session::greet(suite, with(suite.offer.clone(), "/from_a_later_version", true)).map(drop)
}

fn version_refused(suite: &Suite) -> Outcome {
    let session = Session::new(suite);
    let hello = session.send(session.request(HELLO, foreign_offer(suite)))?;
    hello.refused(ErrorCode::UnsupportedVersion, "an offer of version 99.0.0 alone")
}

fn labels_demanded(suite: &Suite) -> Outcome {
    let needs_labels = suite.open()?.term("/policy_requires_provenance").as_bool();
    given(needs_labels == Some(true), "the Guardian's policy needs no labels")?;
    let session = Session::new(suite);
    let hello = session.send(session.request(HELLO, plain_offer(&suite.target)))?;
    hello.refused(ErrorCode::ProvenanceRequired, "a client without labels")
}

fn hello_first(suite: &Suite) -> Outcome {
    let session = Session::new(suite);
    let start = session.send(session.request(START, json!({})))?;
    start.stopped("a step without a handshake")
}

fn methods_negotiated(suite: &Suite) -> Outcome {
    let session = Session::open(suite, narrow_offer(suite))?;
    for (method, payload) in [
        ("steps/agentResponse", session.message("agent_generated")),
        (MCP_CALL, mcp_call()),
        (SNAPSHOT, json!({"agbom": session.inventory()})),
    ] {
        let step = session.send(session.request(method, payload))?;
        // A Guardian without wrapping or inventories may not know the method at all.
        if method.starts_with("steps/") || !step.is_error(ErrorCode::MethodNotFound) {
            step.refused(ErrorCode::NotNegotiated, method)?;
        }
    }
    Ok(())
}

pub(super) fn foreign_offer(suite: &Suite) -> Value {
    with(suite.offer.clone(), "/acs_versions_supported", json!(["99.0.0"]))
}

pub(super) fn narrow_offer(suite: &Suite) -> Value {
    with(suite.offer.clone(), "/methods_implemented", json!([START, CALL, END]))
}
