//! Reading the file, with or without a Guardian running.

use std::ops::RangeInclusive;
use std::path::Path;

use acs_core::record::Record;
use acs_core::wire::{Disposition, Hash};
use rusqlite::{Connection, OptionalExtension as _, Row, named_params, params};
use uuid::Uuid;

use super::{approvals, connection};
use crate::store::{ApprovalQuery, FoundApproval, Head, PastStep, StoreError, StoredSession};

/// A session's records, the newest first, as the table `trail`. It is walked only as far as read.
const TRAIL: &str = "
    WITH RECURSIVE trail(id, age) AS (
        SELECT last_record, 0 FROM sessions JOIN heads ON session = sessions.id WHERE uuid = :session
        UNION ALL
        SELECT previous, age + 1 FROM trail JOIN records USING (id) WHERE age + 1 < :within
    )";

/// A read-only view of a SQLite store.
pub struct SqliteReader(Connection);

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

impl SqliteReader {
    /// Opens an existing store.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        connection::for_reading(path).map(Self).map_err(|error| error.about(path))
    }

    /// Hands each record that `query` selects to `each`, the oldest first, until it fails.
    pub fn records<E: From<StoreError>>(
        &self,
        query: &Query,
        mut each: impl FnMut(Record) -> Result<(), E>,
    ) -> Result<(), E> {
        let sql = "SELECT record, request FROM records WHERE id IN selected ORDER BY id";
        self.select(query, sql, |row| each(record(row)?))
    }

    /// As [`records`](Self::records), for the methods in one namespace.
    #[allow(dead_code, reason = "only a profile has a namespace of its own")]
    pub(crate) fn records_under<E: From<StoreError>>(
        &self,
        query: &Query,
        namespace: &'static str,
        mut each: impl FnMut(Record) -> Result<(), E>,
    ) -> Result<(), E> {
        let sql = format!(
            "SELECT record, request FROM records WHERE id IN selected AND method GLOB '{namespace}*' ORDER BY id"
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
            GROUP BY session ORDER BY 2";
        self.select(query, sql, |row| {
            let (session, first, last) = row.try_into().map_err(StoreError::from)?;
            let session = Uuid::from_bytes(session);
            let selection =
                Selection { session, ids: first..=last, disposition: query.disposition };
            self.session(session)?.map_or(Ok(()), |stored| each(stored, &selection))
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
            "SELECT record, request, id >= {} FROM records WHERE id IN selected AND id <= {} ORDER BY id",
            ids.start(),
            ids.end()
        );
        self.select(&Query { session: Some(*session), ..Query::default() }, &sql, |row| {
            let (record, is_within): (_, bool) =
                (record(row)?, row.get(2).map_err(StoreError::from)?);
            let is_decided_so = disposition.is_none_or(|it| it == record.verdict.disposition());
            each(record, is_within && is_decided_so)
        })
    }

    /// Runs `sql` with the ids of the records that `query` selects as the table `selected`.
    fn select<E: From<StoreError>>(
        &self,
        query: &Query,
        sql: &str,
        mut each: impl FnMut(&Row<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let source =
            if query.session.is_some() { "trail JOIN records USING (id)" } else { "records" };
        let of_request = match query.request {
            Some(_) => {
                "id IN (SELECT record FROM requests WHERE request_id = :request
                UNION ALL SELECT record FROM new_marks WHERE request_id = :request)"
            }
            None => ":request IS NULL",
        };
        let sql = format!(
            "{TRAIL}, selected AS (
                SELECT id FROM {source} WHERE ifnull(disposition = :disposition, 1) AND {of_request}
                ORDER BY id DESC LIMIT :last
            ) {sql}"
        );
        let values = named_params! {
            ":session": query.session.map(Uuid::into_bytes),
            ":within": i64::MAX,
            ":request": query.request.map(Uuid::into_bytes),
            ":disposition": query.disposition.map(|disposition| disposition.to_string()),
            ":last": query.last.map_or(-1, i64::from),
        };
        let mut statement = self.0.prepare(&sql).map_err(StoreError::from)?;
        let mut rows = statement.query(values).map_err(StoreError::from)?;
        while let Some(row) = rows.next().map_err(StoreError::from)? {
            each(row)?;
        }
        Ok(())
    }

    /// The sessions whose ids, in hex without hyphens, begin with `prefix`.
    pub fn sessions_starting(&self, prefix: &str) -> Result<Vec<Uuid>, StoreError> {
        let mut statement =
            self.0.prepare("SELECT uuid FROM sessions WHERE instr(hex(uuid), upper(?)) = 1")?;
        Ok(statement
            .query_map([prefix], |row| row.get(0).map(Uuid::from_bytes))?
            .collect::<Result<_, _>>()?)
    }

    pub(super) fn session(&self, id: Uuid) -> Result<Option<StoredSession>, StoreError> {
        let sql = "SELECT terms, state, version, steps, hash, repeats FROM sessions JOIN heads ON session = id WHERE uuid = ?";
        let read = |row: &Row<'_>| {
            let (terms, state, version, steps, hash, repeats): (_, _, _, _, Option<_>, i64) =
                row.try_into()?;
            Ok(StoredSession {
                terms,
                state,
                head: Head { version, steps, hash: hash.map(Hash), repeats: repeats.into() },
            })
        };
        Ok(self.0.prepare_cached(sql)?.query_row([id.as_bytes()], read).optional()?)
    }

    pub(super) fn step(
        &self,
        session: Uuid,
        request_id: Uuid,
    ) -> Result<Option<PastStep>, StoreError> {
        let sql = "
            SELECT method, disposition,
                iif(disposition = 'ask', records.record ->> 'approval' IS NOT NULL, 0)
            FROM sessions JOIN records ON records.id = coalesce(
                (SELECT record FROM requests WHERE session = sessions.id AND request_id = ?2),
                (SELECT record FROM new_marks WHERE request_id = ?2 AND session = sessions.id ORDER BY id DESC)
            )
            WHERE uuid = ?1 AND entry_hash IS NOT NULL";
        let values = params![session.as_bytes(), request_id.as_bytes()];
        let found: Option<(String, String, bool)> =
            self.0.prepare_cached(sql)?.query_row(values, |row| row.try_into()).optional()?;
        found
            .map(|(method, disposition, was_held)| {
                Ok(PastStep {
                    method,
                    disposition: serde_json::from_value(disposition.into())?,
                    was_held,
                })
            })
            .transpose()
    }

    pub(super) fn was_head(
        &self,
        session: Uuid,
        hash: Hash,
        within: u32,
    ) -> Result<bool, StoreError> {
        let sql = format!(
            "{TRAIL} SELECT 1 FROM trail CROSS JOIN records USING (id) WHERE entry_hash = :hash"
        );
        let values =
            named_params! {":session": session.as_bytes(), ":within": within, ":hash": hash.0};
        Ok(self.0.prepare_cached(&sql)?.exists(values)?)
    }

    pub(super) fn latest_records(
        &self,
        session: Uuid,
        count: u32,
    ) -> Result<Vec<Record>, StoreError> {
        let sql = format!(
            "{TRAIL} SELECT record, request FROM trail CROSS JOIN records USING (id) ORDER BY id"
        );
        let values = named_params! {":session": session.as_bytes(), ":within": count};
        self.0.prepare_cached(&sql)?.query_and_then(values, record)?.collect()
    }

    pub(super) fn approvals(
        &self,
        query: &ApprovalQuery,
    ) -> Result<Vec<FoundApproval>, StoreError> {
        Ok(approvals::read(&self.0, query)?)
    }

    pub(super) fn held_action(&self, approval: Uuid) -> Result<Option<String>, StoreError> {
        Ok(approvals::action(&self.0, approval)?)
    }

    pub(crate) fn memo(&self, key: Hash) -> Result<Option<String>, StoreError> {
        Ok(memo(&self.0, key)?)
    }
}

fn record(row: &Row<'_>) -> Result<Record, StoreError> {
    let (record, request): (String, Option<String>) = (row.get(0)?, row.get(1)?);
    Ok(Record::from_stored(&record, request.as_deref())?)
}

pub(super) fn memo(db: &Connection, key: Hash) -> rusqlite::Result<Option<String>> {
    db.prepare_cached("SELECT value FROM memos WHERE key = ?")?
        .query_row([key.0], |row| row.get(0))
        .optional()
}
