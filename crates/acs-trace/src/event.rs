//! What both formats are written from.

use std::borrow::Cow;

use acs_core::chain::Entry;
use acs_core::wire::{Evaluation, Evaluator, Hash, Id, Timestamp, Verdict};
use serde::Serialize;

use crate::failure::Fault;
use crate::steps::Step;

/// A step and what came of it, in neither format yet. A [`Mapping`](crate::Mapping) makes it.
#[derive(Debug)]
pub struct Event<'a> {
    pub(crate) step: &'static Step,
    /// Names this event, and is the same whenever it is made again.
    pub(crate) id: [u8; 8],
    pub(crate) time: &'a Timestamp,
    pub(crate) session_id: &'a Id,
    pub(crate) request_id: &'a Id,
    pub(crate) agent_id: &'a str,
    pub(crate) method: &'a str,
    #[cfg_attr(not(feature = "otel"), expect(dead_code, reason = "only spans have parents"))]
    pub(crate) turn_repeat: Option<u64>,
    pub(crate) entry: Option<&'a Entry>,
    pub(crate) attributes: Vec<Attribute<'a>>,
    pub(crate) labels: Vec<Label>,
    /// The verdict that was sent, if one was.
    pub(crate) verdict: Option<&'a Verdict>,
    /// Who reached it, unless that was an operator.
    pub(crate) evaluator: Option<Evaluator>,
    /// A model's part in it.
    pub(crate) review: Option<&'a Evaluation>,
    pub(crate) fault: Option<Fault<'a>>,
}

/// A fact, under its OpenTelemetry name.
pub(crate) type Attribute<'a> = (&'static str, Datum<'a>);

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub(crate) enum Datum<'a> {
    Text(Cow<'a, str>),
    Integer(i64),
    Flag(bool),
    List(Vec<String>),
}

/// Where a piece of the step's data came from.
#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize)]
pub(crate) struct Label {
    pub(crate) provenance_id: Option<String>,
    pub(crate) origin: String,
    pub(crate) source_id: Option<String>,
}

impl Event<'_> {
    pub(crate) fn text(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find_map(|attribute| match attribute {
            (found, Datum::Text(text)) if *found == name => Some(text.as_ref()),
            _ => None,
        })
    }

    pub(crate) fn chain_hash(&self) -> Option<Hash> {
        self.entry.map(|entry| entry.entry_hash)
    }
}

impl<'a> From<&'a str> for Datum<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Datum<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

/// An id for something in a session: the first bytes of a hash over both.
pub(crate) fn derive_id(session: &Id, kind: &str, name: &[u8]) -> [u8; 8] {
    let Hash([a, b, c, d, e, f, g, h, ..]) =
        Hash::of(&[session.uuid().as_bytes(), kind.as_bytes(), b":", name].concat());
    [a, b, c, d, e, f, g, h]
}

/// The id of a step that is in its session's chain.
pub(crate) fn step_id(session: &Id, request: &Id) -> [u8; 8] {
    derive_id(session, "step", request.uuid().as_bytes())
}
