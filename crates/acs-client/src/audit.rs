//! The client's own record: what the Guardian cannot know, because it was not there.

use std::fs::{File, OpenOptions};
use std::io::{self, Write as _};
use std::path::PathBuf;

use acs_core::record::ReceivedHead;
use acs_core::wire::{FailureClass, Id, Timestamp};
use serde::{Deserialize, Serialize};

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
