//! What a Guardian keeps of each decision.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::chain::Entry;
use crate::json::{self, JsonText, Members};
use crate::wire::{ApprovalState, Approver, Disposition, Evaluation, Hash, Id, Timestamp, Verdict};

/// The format of [`Record`]. It changes when an older reader would misread a newer record.
pub const RECORD_VERSION: u32 = 1;

/// A record nests at most a few levels deeper than the deepest message that a Guardian can take.
pub const MAX_RECORD_DEPTH: usize = 300;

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
    /// How many earlier turns of the session had the id of the step's, if any did.
    pub turn_repeat: Option<u64>,
    /// What was answered.
    pub verdict: Verdict,
    /// The step's link in its session's chain.
    pub entry: Option<Entry>,
    /// What was asked.
    pub request: Option<StoredRequest>,
    /// The model's part in the verdict. Without it, rules alone decided.
    pub evaluation: Option<Evaluation>,
    /// The approval that it concerns, as that then stood.
    pub approval: Option<ApprovalState>,
    /// Who answered that approval, or halted or resumed, as the Guardian verified them.
    pub approver: Option<Approver>,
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
    /// A step whose policy failed at a hook that has no deny, or that was not redacted in time.
    Undecided,
    /// The verdict that was really sent for a step whose own record was committed too late.
    Correction,
    /// An approval was answered, or expired. It has an entry if that extended the session's intent.
    Approval,
    /// An operator halted or resumed. Unless that was one session, the session's id is all zeros.
    Halt,
    /// A person cleared a conversation's taint.
    Clearance,
}

/// The stored copy of a request's `params`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredRequest {
    /// Whether secrets or long content were taken out, along with `signature` and `nonce`. If
    /// not, `params` hashes to the entry's `request_hash`.
    pub redacted: bool,
    /// The copy, in canonical form.
    pub params: JsonText,
    /// The labels and the lengths of lists that are traced, if the copy has lost any. In canonical form.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outline: Option<JsonText>,
}

/// A chain head as a client received it, kept to hold the Guardian's log against later.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReceivedHead {
    /// The [`RECORD_VERSION`] that it was written in.
    pub version: u32,
    /// The session.
    pub session_id: Id,
    /// The step.
    pub request_id: Id,
    /// How it was decided.
    pub decision: Disposition,
    /// The chain's head after it.
    pub chain_hash: Hash,
    /// The whole signed response, unless it has text that might quote a secret.
    pub answer: Option<Value>,
}

impl Record {
    /// The record without its request, and the request, each as canonical JSON. They are kept
    /// apart so that the request can be dropped while the record stays as it was.
    pub fn to_stored(&self) -> (String, Option<String>) {
        let request = self.request.as_ref().map(|StoredRequest { params, redacted, outline }| {
            let outline = outline
                .as_ref()
                .map_or_else(String::new, |it| format!(r#""outline":{},"#, it.get()));
            let redacted = if *redacted { "true" } else { "false" };
            ["{", &outline, r#""params":"#, params.get(), r#","redacted":"#, redacted, "}"].concat()
        });
        (self.without_request(), request)
    }

    fn without_request(&self) -> String {
        // Taken apart, so that a new member cannot be forgotten.
        let Self {
            version,
            kind,
            recorded_at,
            session_id,
            request_id,
            principal,
            agent_id,
            method,
            turn_id,
            turn_repeat,
            verdict,
            entry,
            request: _,
            evaluation,
            approval,
            approver,
        } = self;
        let mut out = Vec::with_capacity(1024);
        Members::begin(&mut out)
            .text("agent_id", Some(agent_id))
            .any("approval", approval.as_ref())
            .any("approver", approver.as_ref())
            .with("entry", entry.as_ref(), |out, Entry { content, previous_hash, entry_hash }| {
                content.write_canonical(out, *previous_hash, Some(*entry_hash));
            })
            .any("evaluation", evaluation.as_ref())
            .text("kind", Some(kind))
            .text("method", Some(method))
            .text("principal", Some(principal))
            .text("recorded_at", Some(recorded_at))
            .text("request_id", Some(request_id))
            .text("session_id", Some(session_id))
            .text("turn_id", turn_id.as_ref())
            .any("turn_repeat", *turn_repeat)
            .with("verdict", Some(verdict), json::write_verdict)
            .any("version", Some(version))
            .end();
        json::into_text(out)
    }

    /// The inverse of [`to_stored`](Self::to_stored).
    pub fn from_stored(record: &str, request: Option<&str>) -> serde_json::Result<Self> {
        let record =
            json::parse(record.as_bytes(), MAX_RECORD_DEPTH).map_err(serde::de::Error::custom)?;
        Ok(Self {
            request: request.map(serde_json::from_str).transpose()?,
            ..serde_json::from_value(record)?
        })
    }
}
