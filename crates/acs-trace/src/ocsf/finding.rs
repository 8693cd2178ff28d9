//! The Detection Finding for an objection, or for a failure to decide.

use acs_core::wire::{Disposition, PolicyReference, Posture};
use serde::Serialize;

use super::base::{self, Actor, Api, Base, Class, Severity, Uid};
use super::unmapped::Unmapped;
use crate::Event;
use crate::steps::TOOL_NAME;

#[derive(Serialize)]
pub(super) struct Finding<'a> {
    #[serde(flatten)]
    base: Base<'a>,
    finding_info: Info<'a>,
    action_id: u8,
    action: &'static str,
    disposition_id: u8,
    disposition: &'static str,
    is_alert: bool,
    evidences: [Evidence<'a>; 1],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    authorizations: Vec<Authorization<'a>>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct Info<'a> {
    uid: String,
    title: String,
    desc: Option<&'a str>,
    types: Option<[String; 1]>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct Evidence<'a> {
    ai_agent: Uid<'a>,
    actor: Actor<'a>,
    api: Option<Api<'a>>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct Authorization<'a> {
    policy: Option<Policy<'a>>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct Policy<'a> {
    uid: Option<&'a str>,
    name: Option<&'a str>,
    version: Option<&'a str>,
}

/// A severity, then the ids and captions of an action and a disposition.
type Grade = (Severity, (u8, &'static str), (u8, &'static str));

pub(super) fn of<'a>(event: &'a Event<'a>) -> Option<Finding<'a>> {
    let (grade, title, desc, kind) = match (event.verdict, &event.fault) {
        (Some(verdict), None) if verdict.disposition() == Disposition::Allow => return None,
        // What an operator decides is no detection.
        (Some(_), None) if event.evaluator.is_none() => return None,
        (Some(verdict), _) => {
            let disposition = verdict.disposition();
            let title = format!("{disposition} at {}", event.method);
            (decided(disposition), title, verdict.decision.reasoning(), "late_decision")
        }
        (None, fault) => {
            let fault = fault.as_ref()?;
            let title = format!("no decision at {}: {}", event.method, fault.class);
            (undecided(fault.posture), title, fault.detail, "decision_failure")
        }
    };
    let (severity, (action_id, action), (disposition_id, disposition)) = grade;
    let tool = event.text(TOOL_NAME).filter(|_| event.step.class == Class::Process);
    let references = event.verdict.iter().flat_map(|verdict| &verdict.policy_references);
    Some(Finding {
        base: Base::new(event, Class::Finding, (1, "Create"), severity, Unmapped::new(event, true)),
        finding_info: Info {
            uid: base::uid(event, Class::Finding),
            title,
            desc,
            types: event.fault.as_ref().map(|fault| [format!("{kind}_{}", fault.posture())]),
        },
        action_id,
        action,
        disposition_id,
        disposition,
        is_alert: matches!(severity, Severity::Medium | Severity::High),
        evidences: [Evidence {
            ai_agent: Uid { uid: event.agent_id },
            actor: Actor::of(event),
            api: tool.map(|operation| Api { operation }),
        }],
        authorizations: references.map(authorization).collect(),
    })
}

fn decided(disposition: Disposition) -> Grade {
    match disposition {
        Disposition::Allow => (Severity::Informational, (1, "Allowed"), (1, "Allowed")),
        Disposition::Modify => (Severity::Low, (4, "Modified"), (99, "modify")),
        Disposition::Ask => (Severity::Medium, (99, "ask"), (99, "ask")),
        Disposition::Defer => (Severity::Medium, (99, "defer"), (99, "defer")),
        Disposition::Deny => (Severity::High, (2, "Denied"), (2, "Blocked")),
    }
}

/// The standard grades no failure. An action that ran unjudged is the worse of the two.
fn undecided(posture: Posture) -> Grade {
    match posture {
        Posture::Proceed => (Severity::High, (1, "Allowed"), (1, "Allowed")),
        Posture::Deny => (Severity::Medium, (2, "Denied"), (2, "Blocked")),
    }
}

/// OCSF wants an id or a name of a policy. A reference with neither still keeps its place.
fn authorization(reference: &PolicyReference) -> Authorization<'_> {
    let (uid, name) = (reference.policy_id.as_deref(), reference.policy_name.as_deref());
    let version = reference.policy_version.as_deref();
    Authorization { policy: uid.or(name).map(|_| Policy { uid, name, version }) }
}
