//! Reading the record, with or without a Guardian running.

use std::ops::RangeInclusive;

use acs_core::record::Record;
use acs_core::wire::{Disposition, Hash};
use uuid::Uuid;

use super::location::Access;
use super::sql::{Backend, MEMO, Row, values};
use super::{Head, Location, StoreError, StoredSession};

pub(super) const SESSION: &str = "
    SELECT terms, state, version, steps, hash, repeats
    FROM sessions JOIN heads ON session = id WHERE uuid = ?1";

/// A read-only view of a store. Its methods block.
pub struct Reader(pub(crate) Box<dyn Backend>);

/// Which records to read.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// Only this session's.
    pub session: Option<Uuid>,
    /// Only those of the step with this `request_id`.
    pub request: Option<Uuid>,
    /// Only those decided so.
    pub disposition: Option<Disposition>,
    /// Only the newest, this many.
    pub last: Option<u32>,
}

/// The records of one session that a query selects: those between two ids that were decided so.
pub(crate) struct Selection {
    session: Uuid,
    ids: RangeInclusive<i64>,
    disposition: Option<Disposition>,
}

impl Reader {
    /// Opens an existing store.
    pub fn open(location: impl Into<Location>) -> Result<Self, StoreError> {
        location.into().open(Access::Read).map(Self)
    }

    /// Hands each record that `query` selects to `each`, the oldest first, until it fails.
    pub fn records<E: From<StoreError>>(
        &self,
        query: &Query,
        each: impl FnMut(Record) -> Result<(), E>,
    ) -> Result<(), E> {
        self.records_under(query, "", each)
    }

    /// As [`records`](Self::records), for the methods in one namespace.
    pub(crate) fn records_under<E: From<StoreError>>(
        &self,
        query: &Query,
        namespace: &'static str,
        mut each: impl FnMut(Record) -> Result<(), E>,
    ) -> Result<(), E> {
        let sql = format!(
            "SELECT record, request FROM records
            WHERE id IN (SELECT id FROM selected) AND method LIKE '{namespace}%' ORDER BY id"
        );
        self.select(query, &sql, |row| each(record(row)?))
    }

    /// Hands each session in which `query` selects a record to `each`, until it fails.
    pub(crate) fn sessions<E: From<StoreError>>(
        &self,
        query: &Query,
        mut each: impl FnMut(StoredSession, &Selection) -> Result<(), E>,
    ) -> Result<(), E> {
        let sql = "
            SELECT uuid, min(selected.id), max(selected.id)
            FROM selected JOIN records USING (id) JOIN sessions ON sessions.id = session
            GROUP BY sessions.id ORDER BY 2";
        self.select(query, sql, |row| {
            let (id, ids) = (row.get(0)?, row.get(1)?..=row.get(2)?);
            let selection = Selection { session: id, ids, disposition: query.disposition };
            let stored = self.0.connection()?.all(SESSION, values![id], session)?.pop();
            stored.map_or(Ok(()), |stored| each(stored, &selection))
        })
    }

    /// Hands `each` a session's records from its start to the last that is selected, and says of
    /// each whether it is.
    pub(crate) fn records_up_to<E: From<StoreError>>(
        &self,
        selection: &Selection,
        mut each: impl FnMut(Record, bool) -> Result<(), E>,
    ) -> Result<(), E> {
        let Selection { session, ids, disposition } = selection;
        let sql = format!(
            "SELECT record, request, id FROM records WHERE id IN (SELECT id FROM selected) AND id <= {} ORDER BY id",
            ids.end()
        );
        self.select(&Query { session: Some(*session), ..Query::default() }, &sql, |row| {
            let (record, is_within) = (record(row)?, ids.contains(&row.get::<i64>(2)?));
            let is_decided_so = disposition.is_none_or(|it| it == record.verdict.disposition());
            each(record, is_within && is_decided_so)
        })
    }

    /// Runs `sql` with the ids of the records that `query` selects as the table `selected`.
    fn select<E: From<StoreError>>(
        &self,
        query: &Query,
        sql: &str,
        each: impl FnMut(&dyn Row) -> Result<(), E>,
    ) -> Result<(), E> {
        let sql = format!("{} {sql}", query.selected_between(self.0.dialect()));
        let connection = self.0.connection()?;
        connection.select(&sql, values![query.session, query.request, 0_i64, i64::MAX], each)
    }

    /// The sessions whose ids, in hex without hyphens, begin with `prefix`.
    pub fn sessions_starting(&self, prefix: &str) -> Result<Vec<Uuid>, StoreError> {
        let bounds = [format!("{prefix:0<32}"), format!("{prefix:f<32}")];
        let [Ok(first), Ok(last)] = bounds.map(|bound| Uuid::try_parse(&bound)) else {
            return Ok(Vec::new());
        };
        let sql = "SELECT uuid FROM sessions WHERE uuid BETWEEN ?1 AND ?2";
        self.0.connection()?.all(sql, values![first, last], |row| row.get(0))
    }

    #[allow(dead_code, reason = "only a profile reads its memos back")]
    pub(crate) fn memo(&self, key: Hash) -> Result<Option<String>, StoreError> {
        Ok(self.0.connection()?.all(MEMO, values![key], |row| row.get(0))?.pop())
    }
}

/// From the columns `record, request`.
pub(super) fn record(row: &dyn Row) -> Result<Record, StoreError> {
    Ok(Record::from_stored(row.get(0)?, row.get(1)?)?)
}

/// From a row of [`SESSION`].
pub(super) fn session(row: &dyn Row) -> Result<StoredSession, StoreError> {
    let repeats = row.get::<i64>(5)?.into();
    let head = Head { version: row.get(2)?, steps: row.get(3)?, hash: row.get(4)?, repeats };
    Ok(StoredSession { terms: row.get(0)?, state: row.get(1)?, head })
}
