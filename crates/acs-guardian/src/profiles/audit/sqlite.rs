//! The log's tables in a SQLite store.

use std::ops::Range;
use std::path::Path;
use std::thread;
use std::time::Duration;

use acs_audit::storage::{Addition, Entry, Leaf, Storage, Subtree, Unsequenced};
use acs_audit::{Error, Filter};
use acs_core::wire::{Hash, Timestamp};
use rusqlite::{Connection, OptionalExtension as _, Row, Statement, TransactionBehavior, params};
use uuid::Uuid;

use crate::store::StoreError;
use crate::store::sqlite::connection;

/// Records pruned in one transaction, during which a Guardian's commits wait.
const PRUNE_BATCH: usize = 1000;
const JOURNAL_PATIENCE: Duration = Duration::from_millis(20);
const JOURNAL_ATTEMPTS: u32 = 100;

/// The audit log in a SQLite store, with or without a Guardian running.
pub struct SqliteLog(Connection);

impl SqliteLog {
    /// Opens the store at `path`, to read and to extend its log.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        connection::for_writing(path).map(Self).map_err(|error| error.about(path))
    }

    /// Opens an existing store only to verify it.
    pub fn open_read_only(path: &Path) -> Result<Self, StoreError> {
        connection::for_reading(path).map(Self).map_err(|error| error.about(path))
    }

    /// Drops the stored requests of the logged records that `filter` selects, with their salts,
    /// and gives their number. The records and the log stay as they are, and still verify.
    pub fn prune(&mut self, filter: &Filter) -> Result<u64, StoreError> {
        let mut selected = Vec::new();
        let mut statement = self.select("records.id", "request IS NOT NULL", filter)?;
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next()? {
            selected.push(row.get::<_, i64>(0)?);
        }
        drop(rows);
        drop(statement);
        for batch in selected.chunks(PRUNE_BATCH) {
            let transaction = self.0.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for record in batch {
                transaction
                    .prepare_cached("UPDATE records SET request = NULL WHERE id = ?")?
                    .execute([record])?;
                transaction
                    .prepare_cached("UPDATE leaves SET salt = NULL WHERE record = ?")?
                    .execute([record])?;
            }
            transaction.commit()?;
        }
        self.empty_journal().map(|()| selected.len() as u64)
    }

    /// Otherwise pruned content would stay readable there.
    fn empty_journal(&mut self) -> Result<(), StoreError> {
        // While SQLite waits for a reader it keeps every writer out, so the waiting is done here.
        self.0.busy_timeout(JOURNAL_PATIENCE)?;
        for _ in 0..JOURNAL_ATTEMPTS {
            if !self.0.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))? {
                return Ok(());
            }
            thread::sleep(JOURNAL_PATIENCE * 4);
        }
        Err(StoreError("the requests are pruned, but a reader keeps them in the journal; prune again when it is done".to_owned()))
    }

    /// The logged records that `filter` selects, in order. A session's are found by their links.
    fn select(
        &self,
        columns: &str,
        condition: &str,
        filter: &Filter,
    ) -> rusqlite::Result<Statement<'_>> {
        let of_sessions = "
            AND records.id IN (
                WITH RECURSIVE trail(id) AS (
                    SELECT last_record FROM sessions JOIN heads ON session = sessions.id
                    WHERE ifnull(uuid = ?1, 1)
                        AND (?2 IS NULL
                            OR sessions.id IN (SELECT session FROM new_marks WHERE request_id = ?2)
                            OR EXISTS (SELECT 1 FROM requests WHERE requests.session = sessions.id AND request_id = ?2))
                    UNION ALL
                    SELECT previous FROM trail JOIN records USING (id)
                ) SELECT id FROM trail
            )";
        let of_sessions =
            if filter.session.or(filter.request).is_some() { of_sessions } else { "" };
        let mut statement = self.0.prepare(&format!(
            "SELECT {columns} FROM leaves JOIN records ON records.id = leaves.record
            WHERE {condition} {of_sessions}
                AND (?3 IS NULL OR lower(records.record ->> 'request_id') = ?3)
                AND (?4 IS NULL OR records.record ->> 'agent_id' = ?4)
                AND (?5 IS NULL OR records.record ->> 'recorded_at' >= ?5)
                AND (?6 IS NULL OR records.record ->> 'recorded_at' < ?6)
            ORDER BY position"
        ))?;
        // In this one spelling, times sort as text.
        let time = |time: &Option<Timestamp>| {
            time.as_ref().map(|time| Timestamp::from(time.instant()).to_string())
        };
        let (session, request) =
            (filter.session.map(Uuid::into_bytes), filter.request.map(Uuid::into_bytes));
        let values = params![
            session,
            request,
            filter.request.map(|id| id.to_string()),
            filter.agent,
            time(&filter.since),
            time(&filter.until)
        ];
        values
            .iter()
            .zip(1_usize..)
            .try_for_each(|(value, number)| statement.raw_bind_parameter(number, value))?;
        Ok(statement)
    }

    fn try_append(&mut self, addition: &Addition) -> rusqlite::Result<bool> {
        let transaction = self.0.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if state(&transaction)? != addition.previous_state {
            return Ok(false);
        }
        for (record, Leaf { index, hash, request_digest, salt }) in &addition.leaves {
            let values = params![
                index.cast_signed(),
                record,
                hash.0,
                request_digest.map(|digest| digest.0),
                salt
            ];
            transaction
                .prepare_cached("INSERT INTO leaves VALUES (?, ?, ?, ?, ?)")?
                .execute(values)?;
        }
        for (Subtree { level, index }, hash) in &addition.subtrees {
            transaction
                .prepare_cached("INSERT INTO subtrees VALUES (?, ?, ?)")?
                .execute(params![level, index.cast_signed(), hash.0])?;
        }
        transaction.execute("INSERT OR REPLACE INTO log_state VALUES (1, ?)", [&addition.state])?;
        transaction.commit().map(|()| true)
    }
}

impl Storage for SqliteLog {
    fn state(&self) -> Result<Option<String>, Error> {
        state(&self.0).map_err(Error::storage)
    }

    fn count(&self) -> Result<u64, Error> {
        self.0
            .query_row("SELECT count(*) FROM records", [], |row| row.get(0))
            .map(i64::cast_unsigned)
            .map_err(Error::storage)
    }

    fn unsequenced(&self, limit: u32, each: &mut dyn FnMut(Unsequenced<'_>)) -> Result<(), Error> {
        // There is one writer at a time, so ids rise in the order of commits.
        let sql = "SELECT id, record, request FROM records WHERE id > (SELECT ifnull(max(record), 0) FROM leaves) ORDER BY id LIMIT ?";
        let hand_over = |row: &Row<'_>| {
            each(Unsequenced {
                key: row.get(0)?,
                record: row.get_ref(1)?.as_str()?,
                request: row.get_ref(2)?.as_str_or_null()?,
            });
            Ok(())
        };
        self.0
            .prepare_cached(sql)
            .and_then(|mut statement| statement.query_map([limit], hand_over)?.collect())
            .map_err(Error::storage)
    }

    fn append(&mut self, addition: &Addition) -> Result<bool, Error> {
        self.try_append(addition).map_err(Error::storage)
    }

    fn entries(
        &self,
        filter: &Filter,
        size: u64,
        each: &mut dyn FnMut(Entry<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let columns = "position, hash, request_digest, salt, records.record, request";
        let mut statement =
            self.select(columns, &format!("position < {size}"), filter).map_err(Error::storage)?;
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next().map_err(Error::storage)? {
            each(entry(row).map_err(Error::storage)?)?;
        }
        Ok(())
    }

    fn leaf_hashes(&self, leaves: Range<u64>) -> Result<Vec<Hash>, Error> {
        let statement = self.0.prepare_cached(
            "SELECT hash FROM leaves WHERE position >= ? AND position < ? ORDER BY position",
        );
        let bounds = [leaves.start, leaves.end].map(u64::cast_signed);
        statement
            .and_then(|mut statement| {
                statement.query_map(bounds, |row| row.get(0).map(Hash))?.collect()
            })
            .map_err(Error::storage)
    }

    fn subtree(&self, Subtree { level, index }: Subtree) -> Result<Option<Hash>, Error> {
        let statement =
            self.0.prepare_cached("SELECT hash FROM subtrees WHERE level = ? AND position = ?");
        statement
            .and_then(|mut statement| {
                statement
                    .query_row(params![level, index.cast_signed()], |row| row.get(0).map(Hash))
                    .optional()
            })
            .map_err(Error::storage)
    }
}

fn state(db: &Connection) -> rusqlite::Result<Option<String>> {
    db.prepare_cached("SELECT state FROM log_state")?.query_row([], |row| row.get(0)).optional()
}

fn entry<'a>(row: &'a Row<'_>) -> rusqlite::Result<Entry<'a>> {
    let leaf = Leaf {
        index: row.get::<_, i64>(0)?.cast_unsigned(),
        hash: Hash(row.get(1)?),
        request_digest: row.get::<_, Option<_>>(2)?.map(Hash),
        salt: row.get(3)?,
    };
    Ok(Entry {
        leaf,
        record: row.get_ref(4)?.as_str()?,
        request: row.get_ref(5)?.as_str_or_null()?,
    })
}
