//! The client's own record: what the Guardian cannot know, because it was not there.

use std::fs::{File, OpenOptions};
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use acs_core::record::ReceivedHead;
use acs_core::wire::{FailureClass, Id, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Config;

/// The format of [`Incident`].
pub const INCIDENT_VERSION: u32 = 1;

/// A step that did not go as the protocol intends. It holds nothing of the step's content.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Incident {
    /// The [`INCIDENT_VERSION`] that it was written in.
    pub version: u32,
    /// When the step was taken.
    pub timestamp: Timestamp,
    /// The session.
    pub session_id: Id,
    /// The step.
    pub request_id: Id,
    /// The step's method.
    pub method: String,
    /// What went wrong.
    #[serde(flatten)]
    pub cause: Cause,
    /// Whether the action went ahead all the same.
    pub proceeded: bool,
    /// The particulars.
    pub detail: String,
    /// What else is known of the step.
    #[serde(default)]
    pub step: StepFacts,
}

/// What an incident says of its step, as far as that had come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StepFacts {
    /// The turn that it fell in.
    pub turn_id: Option<String>,
    /// The tool that it calls, or whose result it brings.
    pub tool: Option<String>,
    /// The size of the request, before it was signed.
    pub bytes: Option<u32>,
    /// How long its decision was allowed to take.
    pub timeout_ms: Option<u32>,
    /// The code of the error that came instead.
    pub error_code: Option<i64>,
}

impl StepFacts {
    pub(crate) fn of(turn_id: Option<String>, payload: &Value) -> Self {
        let tool = payload.get("tool").and_then(|tool| tool.get("name")?.as_str());
        Self { turn_id, tool: tool.map(|name| format!("{name:.256}")), ..Self::default() }
    }
}

/// What went wrong with a step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// No decision arrived.
    Failure(FailureClass),
    /// One did, with this to say of it: `modify_unsupported`, `modify_conflict`, `chain_mismatch`
    /// or `verdict_unenforced`.
    ReasonCode(String),
}

/// Somewhere to record incidents.
pub trait AuditLog: Send + Sync {
    /// Records one. If this fails, an action that would have gone ahead is refused instead.
    fn record(&self, incident: &Incident) -> io::Result<()>;

    /// Keeps a chain head that the Guardian sent, in a client with the audit profile. An auditor can
    /// later hold the Guardian's log against these.
    fn keep(&self, head: &ReceivedHead) -> io::Result<()> {
        let _ = head;
        Ok(())
    }

    /// The folder that it is in, if any. A profile may keep files there.
    fn folder(&self) -> Option<&Path> {
        None
    }
}

/// Writes incidents to standard error as JSON Lines, and keeps no heads.
#[derive(Clone, Copy, Debug)]
pub struct Stderr;

/// Appends JSON Lines to owner-only files in an existing folder. Several processes may share it.
#[derive(Clone, Debug)]
pub struct Folder(pub PathBuf);

impl Folder {
    /// The file of [`Incident`]s.
    pub fn incidents(&self) -> PathBuf {
        self.0.join("incidents.jsonl")
    }

    /// The file of [`ReceivedHead`]s.
    pub fn heads(&self) -> PathBuf {
        self.0.join("heads.jsonl")
    }
}

/// A client's whole record: its [`audit`](Config::audit) log, and its trace.
impl AuditLog for Config {
    fn record(&self, incident: &Incident) -> io::Result<()> {
        let recorded = self.audit.record(incident);
        // A bypass that cannot be recorded does not happen, and the trace must say so.
        let proceeded = incident.proceeded && recorded.is_ok();
        self.trace.emit(self, &Incident { proceeded, ..incident.clone() });
        recorded
    }

    fn keep(&self, head: &ReceivedHead) -> io::Result<()> {
        self.audit.keep(head)
    }
}

impl AuditLog for Stderr {
    fn record(&self, incident: &Incident) -> io::Result<()> {
        io::stderr().write_all(&line(incident)?)
    }
}

impl AuditLog for Folder {
    fn record(&self, incident: &Incident) -> io::Result<()> {
        append(self.incidents(), incident)?.sync_data()
    }

    fn keep(&self, head: &ReceivedHead) -> io::Result<()> {
        append(self.heads(), head).map(drop)
    }

    fn folder(&self) -> Option<&Path> {
        Some(&self.0)
    }
}

fn append(path: PathBuf, entry: &impl Serialize) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.append(true).create(true).open(path)?;
    file.write_all(&line(entry)?).map(|()| file)
}

fn line(entry: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(entry)?;
    line.push(b'\n');
    Ok(line)
}
