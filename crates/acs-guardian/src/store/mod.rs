//! Where sessions and records are kept.
//!
//! Memory is a cache; the store decides. A [`Commit`] lands whole or not at all, and only if what
//! its step was decided on still holds. That is all it takes for several Guardians to share a store.

mod approvals;
mod browsing;
mod copy;
mod database;
mod format;
pub(crate) mod location;
#[cfg_attr(not(feature = "postgres"), path = "postgres/absent.rs")]
mod postgres;
mod reader;
mod readers;
mod repeats;
mod selecting;
#[cfg_attr(not(feature = "audit"), allow(dead_code, reason = "the log is what writes through it"))]
pub(crate) mod sql;
mod sqlite;
mod url;

use std::pin::Pin;
use std::sync::Arc;
use std::time::Instant;

use acs_core::record::Record;
use acs_core::replay::{Marks, Replayed};
use acs_core::wire::{Disposition, Hash};
use uuid::Uuid;

pub use self::approvals::{ApprovalQuery, FoundApproval, StoredApproval};
pub use self::copy::copy;
pub use self::database::Database;
pub use self::location::Location;
pub use self::reader::{Query, Reader};
pub(crate) use self::readers::Readers;
pub use self::repeats::Repeats;
pub use self::url::PostgresUrl;

/// What a store's operations return.
pub type Pending<'a, T> = Pin<Box<dyn Future<Output = Result<T, StoreError>> + Send + 'a>>;

/// Durable state for one or more Guardians.
pub trait Store: Send + Sync {
    /// A session as it stands now.
    fn session(&self, id: Uuid) -> Pending<'_, Option<StoredSession>>;

    /// A step in a session's chain.
    fn step(&self, session: Uuid, request_id: Uuid) -> Pending<'_, Option<PastStep>>;

    /// Whether `hash` was the chain's head within the session's last `within` records.
    fn was_head(&self, session: Uuid, hash: Hash, within: u32) -> Pending<'_, bool>;

    /// The value of a [`Memo`].
    fn memo(&self, key: Hash) -> Pending<'_, Option<String>>;

    /// The last `count` records of a session, the oldest first.
    fn latest_records(&self, session: Uuid, count: u32) -> Pending<'_, Vec<Record>>;

    /// The approvals that `query` selects.
    fn approvals(&self, query: ApprovalQuery) -> Pending<'_, Vec<FoundApproval>>;

    /// The [`action`](StoredApproval::action) of an approval.
    fn held_action(&self, approval: Uuid) -> Pending<'_, Option<String>>;

    /// Resolves once the commit is durable, fsync included, or is known not to have landed. A store
    /// may give up on knowing, with an error that says so, if the commit has no deadline or the
    /// store [is closing](Self::begin_closing).
    fn commit(&self, commit: Commit) -> Pending<'static, Committed>;

    /// Where its tables are, if it is a [`Database`] or stands on one. The audit log is kept in
    /// them, and trace files beside a SQLite file.
    fn location(&self) -> Option<&Location> {
        None
    }

    /// Says that a close waits for the commits under way, so that an outage must not be sat out.
    fn begin_closing(&self) {}

    /// Finishes the commits that are under way and lets go of the store.
    fn close(&self) -> Pin<Box<dyn Future<Output = ()> + Send + '_>>;
}

/// Why a store could not do what was asked.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct StoreError(pub String);

/// A session. Its two documents are JSON that only the Guardian reads.
#[derive(Clone, Debug)]
pub struct StoredSession {
    /// What the handshake fixed.
    pub terms: String,
    /// What its steps have changed.
    pub state: String,
    /// How far it has come.
    pub head: Head,
}

/// How far a session has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Head {
    /// Rises with every change to the session.
    pub version: i64,
    /// The steps in its chain.
    pub steps: i64,
    /// The hash of the chain's last entry.
    pub hash: Option<Hash>,
    /// Its latest calls, which change with nearly every step too.
    pub repeats: Repeats,
}

/// What later steps need to know of an earlier one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PastStep {
    /// Its method.
    pub method: String,
    /// How it was decided.
    pub disposition: Disposition,
    /// Whether it was an ask that was left pending for an approver.
    pub was_held: bool,
}

/// A fact that outlives a step without being part of a session's state, such as a skill's approval.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Memo {
    /// Mostly the hash of its name, which may be long or private.
    pub key: Hash,
    /// Its value as JSON, or `None` for no such fact.
    pub value: Option<String>,
}

/// Everything that one request changes, and the conditions under which it may.
#[derive(Debug, Default)]
pub struct Commit {
    /// The session. A commit without one has only memos and a record.
    pub session: Option<Uuid>,
    /// What the request uses up. The session must not have seen them.
    pub marks: Option<Marks>,
    /// What becomes of the session.
    pub change: Change,
    /// Memos that must still be as they were read.
    pub memos_read: Vec<Memo>,
    /// Memos to set or remove.
    pub memos_written: Vec<Memo>,
    /// Approvals to add or replace.
    pub approvals: Vec<StoredApproval>,
    /// The record to append.
    pub record: Option<Arc<Record>>,
    /// After this nobody waits for the commit, and it must not be started.
    pub deadline: Option<Instant>,
}

/// What a commit does to its session.
#[derive(Debug, Default)]
pub enum Change {
    /// Nothing. The session must exist.
    #[default]
    None,
    /// Nothing, and its version must still be this.
    Unmoved(i64),
    /// Creates it. It must not exist.
    Open(StoredSession),
    /// Moves it on. Its version must be the one before `head`'s.
    Advance {
        /// The new head.
        head: Head,
        /// The new state, if that changed.
        state: Option<String>,
    },
}

/// What came of a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Committed {
    /// It is durable.
    Durably,
    /// Something that it depended on has changed. The step must be decided again.
    Conflict,
    /// The session has seen one of its marks.
    Replayed(Replayed),
}

impl Commit {
    /// A commit that changes nothing yet.
    pub fn to(session: Uuid) -> Self {
        Self { session: Some(session), ..Self::default() }
    }
}

impl StoreError {
    fn past_deadline() -> Self {
        Self("the store was busy past the deadline".to_owned())
    }
}

impl From<std::io::Error> for StoreError {
    fn from(error: std::io::Error) -> Self {
        Self(error.to_string())
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self(format!("a stored document is unusable: {error}"))
    }
}
