//! `input.session`: what policy is told of the session.

use std::cell::LazyCell;

use acs_core::facts::Workspace;
use acs_core::intent::Capability;
use acs_core::wire::Object;
use acs_policy::{Finding, Policy, call_in};
use serde_json::{Value, json};

use super::Step;
use crate::session::{POLICY_MEMBERS, Session};

/// Fills in the members that the policy reads.
pub(crate) fn describe(
    known: &mut Object,
    policy: &Policy,
    step: &Step,
    session: &Session,
    workspace: &Workspace,
    findings: &[Finding],
) {
    let beyond = LazyCell::new(|| beyond_intent(policy, step, session));
    for &name in POLICY_MEMBERS.iter().filter(|name| policy.may_read(&["session", name])) {
        let value = match name {
            "workspace" => json!(workspace),
            "findings" => {
                findings.iter().flat_map(|finding| finding.codes.iter().cloned()).collect()
            }
            "repeats" => {
                let call = call_in(&step.method, step.payload());
                call.map_or(0, |call| session.head.repeats.after(&call).count).into()
            }
            "call_in_intent" => json!(beyond.as_ref().map(|(missing, _)| missing.is_empty())),
            "intent_gap" => beyond
                .as_ref()
                .and_then(|(missing, parsed)| intent_gap(session, missing, parsed))
                .unwrap_or_default(),
            _ => session.policy_member(name),
        };
        if !value.is_null() {
            known.insert(name.to_owned(), value);
        }
    }
}

/// What a call needs and the session's intent does not cover, and all that the intent lists.
fn beyond_intent(
    policy: &Policy,
    step: &Step,
    session: &Session,
) -> Option<(Vec<Capability>, Vec<Capability>)> {
    session.state.intent.as_ref()?.parsed.as_ref()?;
    let tool = policy.catalogue().describe(&call_in(&step.method, step.payload())?);
    let resources: Vec<_> =
        tool.destinations.iter().chain(&tool.targets).map(String::as_str).collect();
    let (intent, operation) = (session.state.intent_in_force()?, step.payload().get("operation"));
    let needed = Capability::of_call(&tool.name, operation.and_then(Value::as_str), &resources);
    let missing = needed.filter(|needed| !intent.covers(needed)).collect();
    Some((missing, intent.parsed?.capabilities))
}

fn intent_gap(session: &Session, missing: &[Capability], parsed: &[Capability]) -> Option<Value> {
    let wanted = missing.first()?;
    let of_the_tool = parsed.iter().filter(|listed| listed.tool == wanted.tool);
    let closest = of_the_tool.min_by_key(|listed| {
        (listed.operation != wanted.operation, listed.resource != wanted.resource)
    });
    let mut gap = json!({"mode": session.state.scope_mode(), "missing": missing, "parsed": parsed});
    gap.as_object_mut()?.extend(closest.map(|closest| ("closest".to_owned(), json!(closest))));
    Some(gap)
}
