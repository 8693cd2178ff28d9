//! Approvals, as a store keeps them.

use acs_core::wire::Hash;
use jiff::Timestamp;
use uuid::Uuid;

/// An approval to write. Its commit always has a record.
#[derive(Clone, Debug)]
pub struct StoredApproval {
    /// Its id.
    pub id: Uuid,
    /// Stands for its session and its action.
    pub fingerprint: Hash,
    /// Whether it awaits an answer.
    pub is_pending: bool,
    /// When it expires, if it is still open.
    pub due: Option<Timestamp>,
    /// JSON that only the Guardian reads.
    pub document: String,
    /// The action as JSON, which may be as large as a message.
    pub action: Option<String>,
}

/// An approval that was read.
#[derive(Clone, Debug)]
pub struct FoundApproval {
    /// Its id.
    pub id: Uuid,
    /// Above that of every approval that was added before it.
    pub number: i64,
    /// Above that of every approval that was last written before it.
    pub change: i64,
    /// Its [`document`](StoredApproval::document).
    pub document: String,
}

/// Which approvals to read.
#[derive(Clone, Debug)]
pub enum ApprovalQuery {
    /// Up to two whose hyphenated, lower-case ids begin with this.
    IdStarting(String),
    /// The newest with this fingerprint.
    LatestOf(Hash),
    /// Pending ones, in the order of their numbers.
    Pending {
        /// The number to begin after.
        after: i64,
        /// How many at most.
        limit: u32,
    },
    /// Open ones whose time is up.
    Due {
        /// The present.
        by: Timestamp,
        /// How many at most.
        limit: u32,
    },
    /// The one that was written last.
    LastChanged,
    /// Those that were written after this [`change`](FoundApproval::change).
    ChangedAfter(i64),
}
