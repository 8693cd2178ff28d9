//! Steps that got no usable decision.

use acs_core::wire::{FailureClass, Id, Posture, Timestamp};

use crate::event::{Attribute, Datum};

/// A step that got no usable decision, and has no record.
///
/// A failed `handshake/hello` with the posture [`Posture::Proceed`] is an unguarded session.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    /// When the step was taken.
    pub timestamp: Timestamp,
    /// The session.
    pub session_id: Id,
    /// The step.
    pub request_id: Id,
    /// The agent.
    pub agent_id: String,
    /// The step's method.
    pub method: String,
    /// The turn that the step fell in.
    pub turn_id: Option<String>,
    /// The tool's name, if the step is a call or a result.
    pub tool: Option<String>,
    /// Who saw the failure.
    pub reported_by: Reporter,
    /// What kind it is.
    pub class: FailureClass,
    /// What was done instead of a decision.
    pub posture: Posture,
    /// The particulars, which must never quote a message.
    pub detail: Option<String>,
    /// The code of the error that came instead of a decision.
    pub error_code: Option<i64>,
    /// How long a decision was allowed to take.
    pub timeout_ms: Option<u32>,
    /// How long it was waited for.
    pub elapsed_ms: Option<u32>,
    /// The size of the request.
    pub payload_bytes: Option<u32>,
}

/// The party that saw a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reporter {
    /// The client.
    ObservedAgent,
    /// The Guardian.
    Guardian,
}

/// What is said of a failure, whether it was reported or is read off a record.
#[derive(Debug)]
pub(crate) struct Fault<'a> {
    pub(crate) reported_by: Reporter,
    pub(crate) class: FailureClass,
    pub(crate) posture: Posture,
    pub(crate) detail: Option<&'a str>,
    pub(crate) numbers: Vec<(&'static str, i64)>,
}

impl Failure {
    pub(crate) fn fault(&self) -> Fault<'_> {
        let numbers = [
            (Fault::ERROR_CODE, self.error_code),
            ("acs.failure.timeout_ms", self.timeout_ms.map(i64::from)),
            ("acs.failure.elapsed_ms", self.elapsed_ms.map(i64::from)),
            ("acs.failure.payload_bytes", self.payload_bytes.map(i64::from)),
        ];
        Fault {
            reported_by: self.reported_by,
            class: self.class,
            posture: self.posture,
            // The standard requires a detail of this class.
            detail: self
                .detail
                .as_deref()
                .or((self.class == FailureClass::Other).then_some("unclassified")),
            numbers: numbers.into_iter().filter_map(|(name, value)| Some((name, value?))).collect(),
        }
    }
}

impl<'a> Fault<'a> {
    pub(crate) const ERROR_CODE: &'static str = "acs.failure.error_code";

    pub(crate) fn posture(&self) -> &'static str {
        match self.posture {
            Posture::Proceed => "fail_open",
            Posture::Deny => "fail_closed",
        }
    }

    pub(crate) fn attributes(&self) -> Vec<Attribute<'a>> {
        let reported_by = match self.reported_by {
            Reporter::ObservedAgent => "observed_agent",
            Reporter::Guardian => "guardian",
        };
        let mut attributes = vec![
            ("acs.failure.class", Datum::Text(self.class.to_string().into())),
            ("acs.failure.posture", self.posture().into()),
            ("acs.failure.reported_by", reported_by.into()),
        ];
        attributes.extend(self.detail.map(|detail| ("acs.failure.detail", detail.into())));
        attributes.extend(self.numbers.iter().map(|&(name, value)| (name, Datum::Integer(value))));
        attributes
    }
}
