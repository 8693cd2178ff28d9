//! Running the same SQL on either back end.
//!
//! Both have the same tables, so every read is written once, in what SQLite and PostgreSQL have in
//! common: `?1` for a parameter, `coalesce` and `CASE`, and `->>` for a member of JSON text. What
//! cannot be said in that is in a [`Dialect`].

mod value;

use std::ops::ControlFlow;
use std::time::Duration;

pub(crate) use self::value::{Row, ToValue, Value, values};
use super::{Pending, StoreError};

/// A database of either kind.
pub(crate) trait Backend: Send + Sync {
    fn dialect(&self) -> &'static Dialect;

    /// A connection that blocks. A caller that holds one may take another.
    fn connection(&self) -> Result<Box<dyn Connection + '_>, StoreError>;

    /// Runs a short query that a step waits for. Such queries share a connection.
    fn look_up<'a>(
        &'a self,
        sql: &'a str,
        values: &'a [Value<'a>],
        each: &'a mut (dyn FnMut(&dyn Row) -> Result<(), StoreError> + Send),
    ) -> Pending<'a, ()>;
}

/// One connection. To drop it takes back a transaction that is still open.
pub(crate) trait Connection {
    /// Hands over each row as it arrives.
    fn rows(
        &self,
        sql: &str,
        values: &[Value<'_>],
        each: &mut dyn FnMut(&dyn Row) -> ControlFlow<()>,
    ) -> Result<(), StoreError>;

    /// Gives the number of rows that changed.
    fn execute(&self, sql: &str, values: &[Value<'_>]) -> Result<u64, StoreError>;

    /// Adds whole rows to a table.
    fn insert(&self, table: &str, rows: &[Vec<Value<'_>>]) -> Result<(), StoreError>;

    /// Runs `claim`, and if that changes a row, adds rows to tables in the same transaction. Says
    /// whether it did. A server does not wait for this process while it holds the claimed row.
    fn insert_if(
        &self,
        claim: &str,
        values: &[Value<'_>],
        tables: &[(&str, Vec<Vec<Value<'_>>>)],
    ) -> Result<bool, StoreError>;

    fn begin(&self, purpose: Purpose) -> Result<(), StoreError>;

    fn commit(&self) -> Result<(), StoreError>;

    /// Has a statement fail if a server is silent about it for so long.
    fn give_up_after(&self, _patience: Duration) {}

    /// Clears what has been pruned out of the places where the database still has it.
    fn forget_pruned(&self) -> Result<(), StoreError>;
}

/// What a transaction is for.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    /// To read everything as it was at one moment.
    Snapshot,
    /// To write, but nothing that a [`Commit`](super::Commit) does.
    Write,
    /// To write while no commit can.
    Exclusive,
}

/// The pieces of SQL that differ, since SQLite has its latest marks in a table of their own.
pub(crate) struct Dialect {
    /// The id of the record of the request `?2` in the session `sessions.id`.
    pub(crate) record_of_request: &'static str,
    /// A table with the `session` and `record` of each request whose id is `?2`.
    pub(crate) requests_with_id: &'static str,
    /// A table with every row that is, or is yet to be, in `requests`.
    pub(crate) all_requests: &'static str,
    /// The same for `nonces`.
    pub(crate) all_nonces: &'static str,
}

impl dyn Connection + '_ {
    /// Hands each row to `each`, until it fails.
    pub(crate) fn select<E: From<StoreError>>(
        &self,
        sql: &str,
        values: &[Value<'_>],
        mut each: impl FnMut(&dyn Row) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut outcome = Ok(());
        self.rows(sql, values, &mut |row| {
            outcome = each(row);
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        outcome
    }

    /// What `read` makes of each row.
    pub(crate) fn all<T>(
        &self,
        sql: &str,
        values: &[Value<'_>],
        read: impl Fn(&dyn Row) -> Result<T, StoreError>,
    ) -> Result<Vec<T>, StoreError> {
        let mut found = Vec::new();
        self.select(sql, values, |row| read(row).map(|item| found.push(item)))?;
        Ok(found)
    }
}

/// The last `?3` records of the session `?1` as the table `trail`, which is walked only as far as
/// it is read. It leads only back, so it ends even in a store that has been tampered with.
pub(crate) const TRAIL: &str = "
    WITH RECURSIVE trail(id, age) AS (
        SELECT last_record, 0 FROM sessions JOIN heads ON session = sessions.id WHERE uuid = ?1
        UNION ALL
        SELECT previous, age + 1 FROM trail JOIN records USING (id) WHERE age + 1 < ?3 AND previous < id
    )";

pub(crate) const MEMO: &str = "SELECT value FROM memos WHERE key = ?1";
