//! The attributes of a span and of its events.

use acs_core::wire::{PolicyReference, Verdict};
use opentelemetry::{Array, KeyValue, Value};

use crate::event::{Attribute, Datum, Event};
use crate::failure::Fault;
use crate::ocsf::Class;
use crate::steps::REQUEST_ID_REF;

pub(super) fn step(event: &Event<'_>) -> Vec<KeyValue> {
    let mut all = Vec::with_capacity(event.attributes.len() + 8);
    all.extend([
        text("acs.session.id", event.session_id.as_str()),
        text("acs.request_id", event.request_id.as_str()),
        text("gen_ai.conversation.id", event.session_id.as_str()),
        text("gen_ai.agent.id", event.agent_id),
    ]);
    all.extend(event.step.operation.map(|name| KeyValue::new("gen_ai.operation.name", name)));
    if event.step.class == Class::Process {
        let call = event.text(REQUEST_ID_REF).unwrap_or(event.request_id.as_str());
        all.push(text("gen_ai.tool.call.id", call));
    }
    all.extend(event.attributes.iter().map(convert));

    let labels = &event.labels;
    if !labels.is_empty() {
        all.push(list("acs.provenance.origin", labels.iter().map(|label| &*label.origin)));
    }
    if labels.iter().any(|label| label.source_id.is_some()) {
        let padded = labels.iter().map(|label| label.source_id.as_deref().unwrap_or_default());
        all.push(list("acs.provenance.source_id", padded));
    }
    all
}

pub(super) fn decision(event: &Event<'_>, verdict: &Verdict) -> Vec<KeyValue> {
    let mut all = vec![KeyValue::new("acs.decision", verdict.disposition().to_string())];
    all.extend(verdict.decision.reasoning().map(|reasoning| text("acs.reasoning", reasoning)));
    all.extend(event.evaluator.map(|it| KeyValue::new("acs.evaluator", it.to_string())));
    if let Some(review) = event.review {
        all.extend(review.model_id.as_deref().map(|model| text("acs.model_id", model)));
        all.extend(review.confidence.map(|sure| KeyValue::new("acs.confidence", sure)));
    }
    all.extend(event.chain_hash().map(|hash| KeyValue::new("acs.chain_hash", hash.to_string())));
    for (name, items) in [
        ("acs.reason_codes", &verdict.reason_codes),
        ("acs.cited_provenance_ids", &verdict.cited_provenance_ids),
    ] {
        all.extend((!items.is_empty()).then(|| list(name, items.iter().map(String::as_str))));
    }
    let references = &verdict.policy_references;
    if !references.is_empty() {
        let padded = |name, member: fn(&PolicyReference) -> &Option<String>| {
            list(name, references.iter().map(|rule| member(rule).as_deref().unwrap_or_default()))
        };
        all.extend([
            padded("acs.policy.ids", |rule| &rule.policy_id),
            padded("acs.policy.versions", |rule| &rule.policy_version),
            padded("acs.policy.rule_ids", |rule| &rule.rule_id),
        ]);
    }
    all
}

pub(super) fn failure(fault: &Fault<'_>) -> Vec<KeyValue> {
    fault.attributes().iter().map(convert).collect()
}

fn convert((name, value): &Attribute<'_>) -> KeyValue {
    match value {
        Datum::Text(value) => text(name, value),
        Datum::Integer(value) => KeyValue::new(*name, *value),
        Datum::Flag(value) => KeyValue::new(*name, *value),
        Datum::List(items) => list(name, items.iter().map(String::as_str)),
    }
}

fn text(name: &'static str, value: &str) -> KeyValue {
    KeyValue::new(name, value.to_owned())
}

fn list<'a>(name: &'static str, items: impl Iterator<Item = &'a str>) -> KeyValue {
    let items = items.map(|item| item.to_owned().into()).collect();
    KeyValue::new(name, Value::Array(Array::String(items)))
}
