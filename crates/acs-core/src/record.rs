//! What a Guardian keeps of each decision.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::chain::Entry;
use crate::wire::{Id, Timestamp, Verdict};

/// The format of [`Record`]. It changes when an older reader would misread a newer record.
pub const RECORD_VERSION: u32 = 1;

/// One decision, with secrets already removed. A record is never changed once it is stored.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    /// The [`RECORD_VERSION`] that it was written in.
    pub version: u32,
    /// What it records.
    pub kind: RecordKind,
    /// When the Guardian decided.
    pub recorded_at: Timestamp,
    /// The session that the request named.
    pub session_id: Id,
    /// The step.
    pub request_id: Id,
    /// The owner of the key that signed the request.
    pub principal: String,
    /// The agent that the request named.
    pub agent_id: String,
    /// The step's method.
    pub method: String,
    /// The turn that the step fell in.
    pub turn_id: Option<String>,
    /// What was answered.
    pub verdict: Verdict,
    /// The step's link in its session's chain.
    pub entry: Option<Entry>,
    /// What was asked.
    pub request: Option<StoredRequest>,
}

/// What a record records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RecordKind {
    /// A step of the session, with its chain entry.
    Step,
    /// A step that the session would not take, because it was closed or is someone else's.
    TurnedAway,
    /// A step whose policy failed, answered with an error because its hook has no deny.
    Undecided,
    /// The verdict that was really sent for a step whose own record was committed too late.
    Correction,
}

/// The stored copy of a request's `params`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredRequest {
    /// Whether secrets or long content were taken out, along with `signature` and `nonce`. If
    /// not, `params` is canonical and hashes to the entry's `request_hash`.
    pub redacted: bool,
    /// The copy.
    pub params: Box<RawValue>,
}
