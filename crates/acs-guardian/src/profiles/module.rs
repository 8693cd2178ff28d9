//! What a profile implements, and what passes between it and the Guardian.

use std::sync::Arc;
use std::time::Duration;

use acs_core::record::Record;
use acs_core::wire::{
    ClientHello, Id, Metadata, Method, Profile, RpcError, ServerHello, Timestamp,
};
use acs_policy::Finding;
use serde_json::Value;

use crate::Keyring;

/// A profile's part in a Guardian.
///
/// Only sessions that negotiated the profile reach it, except to be observed.
pub trait ProfileModule: Send + Sync {
    /// The profile that it implements.
    fn profile(&self) -> Profile;

    /// The member of `input.session` that it fills. A policy that reads the member makes the
    /// profile required at the handshake.
    fn policy_member(&self) -> Option<&'static str> {
        None
    }

    /// Adds to the terms of a new session, or refuses it.
    fn greet(&self, _offer: &ClientHello, _terms: &mut ServerHello) -> Result<(), RpcError> {
        Ok(())
    }

    /// Refuses a payload that the core schemas take and the profile does not.
    fn validate(&self, _method: &Method, _payload: &Value) -> Result<(), RpcError> {
        Ok(())
    }

    /// Looks at a step, given the state that the profile last committed for the session. A step
    /// may be examined more than once, so this must change nothing.
    fn examine(&self, _method: &Method, _payload: &Value, _state: Option<&Value>) -> Contribution {
        Contribution::default()
    }

    /// Whether steps of this method revise its *document*: state that is too large to rewrite with
    /// the session's. Each revision is stored once, and is the value of its policy member.
    fn revises(&self, _method: &Method) -> bool {
        false
    }

    /// Its document as it would be after such a step, or why the step is denied. The document is
    /// stored as it is, so it must hold no secret.
    fn revise(&self, revision: &Revision<'_>) -> Result<Value, Box<Finding>> {
        Ok(revision.current.cloned().unwrap_or_default())
    }

    /// Whether steps of this method are held against its document.
    fn consults(&self, _method: &Method) -> bool {
        false
    }

    /// What the document in force has to say of such a step.
    fn consult(&self, _payload: &Value, _document: &Value) -> Option<Finding> {
        None
    }

    /// Why a step cannot be judged without its document, which the policy reads and the session
    /// does not have yet.
    fn misses_document(&self, _method: &Method) -> Option<Finding> {
        None
    }

    /// Sees each record once it is durable. The answer waits for this, so it must only hand over.
    fn observe(&self, _record: &Arc<Record>) {}

    /// Sees each request that was refused and has no record. This too must only hand over.
    fn observe_lapse(&self, _lapse: &Lapse<'_>) {}

    /// How the places that it passes events on to are doing.
    fn sinks(&self) -> Vec<SinkHealth> {
        Vec::new()
    }

    /// What to serve at `GET /keys`.
    fn public_keys(&self) -> Option<Value> {
        None
    }

    /// Finishes its own work, after the last record and before the store closes. It may block.
    fn close(&self) {}
}

/// What a profile adds to a step.
#[derive(Debug, Default)]
pub struct Contribution {
    /// Its own objections and notes.
    pub findings: Vec<Finding>,
    /// The value of its member of `input.session`.
    pub policy_input: Option<Value>,
    /// Its new state for the session, committed with the verdict if the step goes ahead.
    pub state: Option<Value>,
}

/// How a place that events go to is doing.
#[derive(Clone, Copy, Debug)]
pub struct SinkHealth {
    /// Its kind, which anybody may read.
    pub name: &'static str,
    /// The events that it has taken.
    pub delivered: u64,
    /// Those that wait for it.
    pub pending: u64,
    /// Those that it will never get.
    pub dropped: u64,
    /// Whether the last attempt failed.
    pub is_failing: bool,
}

/// A step that revises a profile's document.
#[non_exhaustive]
pub struct Revision<'a> {
    /// The agent that the session belongs to.
    pub agent_id: &'a str,
    /// The step's method.
    pub method: &'a Method,
    /// Its payload, as received.
    pub payload: &'a Value,
    /// The first document that the session was allowed.
    pub first: Option<&'a Value>,
    /// The document in force.
    pub current: Option<&'a Value>,
    /// For a [hash](Keyring::keyed_hash) of what the document cannot hold.
    pub keys: &'a Keyring,
}

/// An authentic request that was refused with no record. Nothing in it has been redacted.
#[derive(Debug)]
#[non_exhaustive]
pub struct Lapse<'a> {
    /// When it was refused.
    pub refused_at: Timestamp,
    /// How long after it arrived.
    pub elapsed: Duration,
    /// The reason code that was sent, such as `overloaded`.
    pub reason: &'a str,
    /// The code of the error that was sent, unless a deny was.
    pub error_code: Option<i64>,
    /// The request.
    pub request_id: &'a Id,
    /// Its method.
    pub method: &'a str,
    /// Its session, agent and turn.
    pub metadata: &'a Metadata,
    /// The tool that it calls.
    pub tool: Option<&'a str>,
}
