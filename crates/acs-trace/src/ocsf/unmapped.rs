//! `unmapped.acs`: the facts that OCSF has no place for.

use acs_core::wire::{Evaluator, Verdict};
use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::event::{Attribute, Event};

#[derive(serde::Serialize)]
pub(super) struct Unmapped<'a> {
    acs: Facts<'a>,
}

struct Facts<'a> {
    event: &'a Event<'a>,
    has_outcome: bool,
}

struct Failure<'a>(Vec<Attribute<'a>>);

#[serde_with::skip_serializing_none]
#[derive(serde::Serialize)]
struct Metadata<'a> {
    evaluator: Evaluator,
    model_id: Option<&'a str>,
    confidence: Option<f64>,
}

impl<'a> Unmapped<'a> {
    /// Only one of a step's events has its outcome, so that no reader counts it twice.
    pub(super) fn new(event: &'a Event<'a>, has_outcome: bool) -> Self {
        Self { acs: Facts { event, has_outcome } }
    }
}

impl Serialize for Facts<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { event, has_outcome } = *self;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("session_id", event.session_id.as_str())?;
        map.serialize_entry("request_id", event.request_id.as_str())?;
        attributes(&mut map, "acs.", &event.attributes)?;
        if has_outcome {
            if let Some(found) = event.verdict {
                verdict(&mut map, found)?;
                evaluator(&mut map, event)?;
            }
            event.chain_hash().map(|hash| map.serialize_entry("chain_hash", &hash)).transpose()?;
            if let Some(fault) = &event.fault {
                map.serialize_entry("failure", &Failure(fault.attributes()))?;
            }
        }
        map.end()
    }
}

impl Serialize for Failure<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        attributes(&mut map, "acs.failure.", &self.0)?;
        map.end()
    }
}

/// Many stores read a dot in a name as nesting, so `acs.turn.id` becomes `turn_id`.
fn attributes<M: SerializeMap>(
    map: &mut M,
    prefix: &str,
    attributes: &[Attribute<'_>],
) -> Result<(), M::Error> {
    let mut key = String::with_capacity(64);
    attributes.iter().try_for_each(|(name, value)| {
        let name = name.strip_prefix(prefix).unwrap_or(name);
        key.clear();
        key.extend(name.chars().map(|letter| if letter == '.' { '_' } else { letter }));
        map.serialize_entry(&key, value)
    })
}

/// Edits, questions and `policy_data` are left out, since they hold the step's content.
fn verdict<M: SerializeMap>(map: &mut M, verdict: &Verdict) -> Result<(), M::Error> {
    map.serialize_entry("decision", &verdict.disposition())?;
    verdict.decision.reasoning().map(|text| map.serialize_entry("reasoning", text)).transpose()?;
    list(map, "reason_codes", &verdict.reason_codes)?;
    list(map, "policy_references", &verdict.policy_references)?;
    list(map, "cited_provenance_ids", &verdict.cited_provenance_ids)
}

fn evaluator<M: SerializeMap>(map: &mut M, event: &Event<'_>) -> Result<(), M::Error> {
    let Some(evaluator) = event.evaluator else { return Ok(()) };
    let model_id = event.review.and_then(|review| review.model_id.as_deref());
    let confidence = event.review.and_then(|review| review.confidence);
    map.serialize_entry("metadata", &Metadata { evaluator, model_id, confidence })
}

fn list<M: SerializeMap>(
    map: &mut M,
    name: &str,
    items: &[impl Serialize],
) -> Result<(), M::Error> {
    if items.is_empty() { Ok(()) } else { map.serialize_entry(name, items) }
}
