//! What the optional profiles put on the wire.

use acs_core::wire::Profile;
use serde_json::json;

use super::chain::head;
use super::{Check, must, should};
use crate::exchange::{Exchange, Outcome, given, lists, with};
use crate::payloads::{CHANGED, full_offer};
use crate::session::{SNAPSHOT, START, Session};
use crate::suite::Suite;

pub(super) const CHECKS: &[Check] = &[
    must("ml_dsa_declared", "Conformance", "ML-DSA-65 is among the declared algorithms.")
        .by(|suite| declares(suite, "signature_algorithms_supported", &["ML-DSA-65"]))
        .of(Profile::Crypto),
    should("slh_dsa_declared", "Conformance", "SLH-DSA-128s is among the declared algorithms.")
        .by(|suite| declares(suite, "signature_algorithms_supported", &["SLH-DSA-128s"]))
        .of(Profile::Crypto),
    // A deployment may leave emitting to its agents.
    should("trace_declared", "§4", "The hello does not rule out both OpenTelemetry and OCSF.")
        .by(trace_declared)
        .of(Profile::Trace),
    must("rendering_declared", "§4", "CycloneDX, SPDX or SWID is among the declared renderings.")
        .by(|suite| declares(suite, "agbom_serializations_supported", RENDERINGS))
        .of(Profile::Inspect),
    must("snapshot_chained", "Inspect", "An inventory gets a decision and an entry.")
        .by(snapshot_chained)
        .of(Profile::Inspect),
    must("change_chained", "Inspect", "A change to the inventory gets a decision and an entry.")
        .by(change_chained)
        .of(Profile::InspectDynamic),
    must("change_shape", "Inspect", "A change is a diff or a snapshot, not both or neither.")
        .by(change_shape)
        .of(Profile::InspectDynamic),
    must("labels_validated", "§7", "Where labels were promised, data without one is stopped.")
        .by(labels_validated)
        .of(Profile::Provenance),
];

const RENDERINGS: &[&str] = &["cyclonedx-1.6", "spdx-3.0", "swid"];

fn declares(suite: &Suite, term: &str, any_of: &[&str]) -> Outcome {
    let hello = hello(suite)?;
    let declared = hello.got(&format!("/result/{term}"));
    let has_one = any_of.iter().any(|word| lists(declared, word));
    hello.require(has_one, &format!("`{term}` lacks {}", any_of.join(" or ")))
}

fn trace_declared(suite: &Suite) -> Outcome {
    let hello = hello(suite)?;
    let emits = ["otel_enabled", "ocsf_enabled"]
        .map(|name| hello.got(&format!("/result/trace_emission/{name}")).as_bool());
    hello.require(emits != [Some(false); 2], "`trace_emission` turns both off")?;
    given(emits.contains(&Some(true)), "the hello does not say what is emitted")
}

fn snapshot_chained(suite: &Suite) -> Outcome {
    let mut session = Session::greet(suite, full_offer(&suite.target))?;
    session.step(START, json!({}))?;
    let snapshot = json!({"agbom": session.inventory()});
    chained(&session, &session.send(session.request(SNAPSHOT, snapshot))?)
}

fn change_chained(suite: &Suite) -> Outcome {
    let session = suite.open_fully()?;
    let change = json!({"diff": {"added": [session.component("second")]}});
    chained(&session, &session.send(session.request(CHANGED, change))?)
}

fn change_shape(suite: &Suite) -> Outcome {
    let mut session = suite.open_fully()?;
    let diff = json!({"added": [session.component("second")]});
    let both = json!({"diff": diff, "full_snapshot": session.inventory()});
    session.step(CHANGED, both)?.stopped("a change with both")?;
    session.step(CHANGED, json!({"reason": "discovery"}))?.stopped("a change with neither")
}

fn labels_validated(suite: &Suite) -> Outcome {
    let session = suite.open_fully()?;
    given(!session.send(session.probe()?)?.is_stopped(), "the policy stops a labelled call too")?;
    let bare = with(session.probe()?, "/params/payload/arguments/text/provenance", ());
    session.send(bare)?.stopped("an argument without a label")
}

fn chained(session: &Session<'_>, step: &Exchange) -> Outcome {
    step.decided(step.method())?;
    step.require(json!(head(step)?) != session.head(), "the chain's head did not move")
}

fn hello(suite: &Suite) -> Outcome<Exchange> {
    Session::new(suite).agree(full_offer(&suite.target))
}
