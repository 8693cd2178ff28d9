//! The log's tables in a store.

use std::ops::Range;
use std::time::Duration;

use acs_audit::storage::{Addition, Entry, Leaf, Storage, Subtree, Unsequenced};
use acs_audit::{Error, Filter};
use acs_core::wire::{Hash, Timestamp};

use crate::store::location::Access;
use crate::store::sql::{Backend, Connection, Purpose, Row, values};
use crate::store::{Location, StoreError};

/// Records pruned in one transaction, during which commits to SQLite wait.
const PRUNE_BATCH: usize = 1000;
const PATIENCE: Duration = Duration::from_secs(15);

/// The audit log in a store, with or without a Guardian running.
pub struct StoredLog(Box<dyn Backend>);

impl StoredLog {
    /// Opens a store, to read and to extend its log. A database must have been set up by a Guardian.
    pub fn open(location: impl Into<Location>) -> Result<Self, StoreError> {
        location.into().open(Access::Write).map(Self)
    }

    /// Opens an existing store only to verify it.
    pub fn open_read_only(location: impl Into<Location>) -> Result<Self, StoreError> {
        location.into().open(Access::Read).map(Self)
    }

    /// Drops the stored requests of the logged records that `filter` selects, with their salts,
    /// and gives their number. The records and the log stay as they are, and still verify.
    pub fn prune(&mut self, filter: &Filter) -> Result<u64, StoreError> {
        let mut selected = Vec::new();
        self.select("records.id", "request IS NOT NULL", filter, |row| {
            row.get::<i64>(0).map(|id| selected.push(id))
        })?;
        let db = self.0.connection()?;
        for batch in selected.chunks(PRUNE_BATCH) {
            let ids = Vec::from_iter(batch.iter().map(i64::to_string)).join(",");
            db.begin(Purpose::Write)?;
            db.execute(&format!("UPDATE records SET request = NULL WHERE id IN ({ids})"), &[])?;
            db.execute(&format!("UPDATE leaves SET salt = NULL WHERE record IN ({ids})"), &[])?;
            db.commit()?;
        }
        db.forget_pruned().map(|()| selected.len() as u64)
    }

    /// A connection for what the sequencer does, which must get over one that hangs.
    fn promptly(&self) -> Result<Box<dyn Connection + '_>, StoreError> {
        self.0.connection().inspect(|db| db.give_up_after(PATIENCE))
    }

    /// The logged records that `filter` selects, in order. A session's are found by their links.
    fn select<E: From<StoreError>>(
        &self,
        columns: &str,
        condition: &str,
        filter: &Filter,
        each: impl FnMut(&dyn Row) -> Result<(), E>,
    ) -> Result<(), E> {
        let requests = self.0.dialect().requests_with_id;
        let sessions = match (filter.session, filter.request) {
            (Some(_), _) => Some("SELECT id FROM sessions WHERE uuid = ?1".to_owned()),
            (None, Some(_)) => Some(format!("SELECT session FROM {requests}")),
            (None, None) => None,
        };
        let of_sessions = sessions.map_or_else(String::new, |sessions| {
            format!(
                "AND records.id IN (
                    WITH RECURSIVE trail(id) AS (
                        SELECT last_record FROM heads WHERE session IN ({sessions})
                        UNION ALL
                        SELECT previous FROM trail JOIN records USING (id) WHERE previous < id
                    ) SELECT id FROM trail
                )"
            )
        });
        let sql = format!(
            "SELECT {columns} FROM leaves JOIN records ON records.id = leaves.record
            WHERE {condition} {of_sessions}
                AND (?3 IS NULL OR lower(records.record ->> 'request_id') = ?3)
                AND (?4 IS NULL OR records.record ->> 'agent_id' = ?4)
                AND (?5 IS NULL OR records.record ->> 'recorded_at' >= ?5)
                AND (?6 IS NULL OR records.record ->> 'recorded_at' < ?6)
            ORDER BY position"
        );
        // In this one spelling, times sort as text.
        let [since, until] = [&filter.since, &filter.until]
            .map(|time| time.as_ref().map(|time| Timestamp::from(time.instant()).to_string()));
        let (Filter { session, request, agent, .. }, spelled) =
            (filter, filter.request.map(|id| id.to_string()));
        let db = self.0.connection()?;
        db.select(&sql, values![session, request, spelled, agent, since, until], each)
    }
}

impl Storage for StoredLog {
    fn state(&self) -> Result<Option<String>, Error> {
        Ok(self.promptly()?.all("SELECT state FROM log_state", &[], |row| row.get(0))?.pop())
    }

    fn count(&self) -> Result<u64, Error> {
        let sql = "SELECT count(*) FROM records";
        Ok(self.0.connection()?.all(sql, &[], |row| row.get(0))?.pop().unwrap_or_default())
    }

    fn unsequenced(&self, limit: u32, each: &mut dyn FnMut(Unsequenced<'_>)) -> Result<(), Error> {
        // There is one writer at a time, so ids rise in the order of commits.
        let sql = "SELECT id, record, request FROM records WHERE id > (SELECT coalesce(max(record), 0) FROM leaves) ORDER BY id LIMIT ?1";
        self.promptly()?.select(sql, values![limit], |row| {
            each(Unsequenced { key: row.get(0)?, record: row.get(1)?, request: row.get(2)? });
            Ok(())
        })
    }

    fn append(&mut self, addition: &Addition) -> Result<bool, Error> {
        let Addition { previous_state, state, leaves, subtrees } = addition;
        let replace_state = match previous_state {
            Some(_) => "UPDATE log_state SET state = ?1 WHERE state = ?2",
            None => "INSERT INTO log_state VALUES (1, ?1) ON CONFLICT DO NOTHING",
        };
        let leaves = Vec::from_iter(leaves.iter().map(|(record, leaf)| {
            values![leaf.index, *record, leaf.hash, leaf.request_digest, leaf.salt].to_vec()
        }));
        let subtrees = Vec::from_iter(
            subtrees
                .iter()
                .map(|(subtree, hash)| values![subtree.level, subtree.index, *hash].to_vec()),
        );
        let (db, tables) = (self.promptly()?, [("leaves", leaves), ("subtrees", subtrees)]);
        Ok(db.insert_if(replace_state, values![state, previous_state], &tables)?)
    }

    fn entries(
        &self,
        filter: &Filter,
        size: u64,
        each: &mut dyn FnMut(Entry<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let columns = "position, hash, request_digest, salt, records.record, request";
        self.select(columns, &format!("position < {size}"), filter, |row| {
            let (index, hash) = (row.get(0)?, row.get(1)?);
            let leaf = Leaf { index, hash, request_digest: row.get(2)?, salt: row.get(3)? };
            each(Entry { leaf, record: row.get(4)?, request: row.get(5)? })
        })
    }

    fn leaf_hashes(&self, leaves: Range<u64>) -> Result<Vec<Hash>, Error> {
        let sql =
            "SELECT hash FROM leaves WHERE position >= ?1 AND position < ?2 ORDER BY position";
        Ok(self.promptly()?.all(sql, values![leaves.start, leaves.end], |row| row.get(0))?)
    }

    fn subtree(&self, Subtree { level, index }: Subtree) -> Result<Option<Hash>, Error> {
        let sql = "SELECT hash FROM subtrees WHERE level = ?1 AND position = ?2";
        Ok(self.promptly()?.all(sql, values![level, index], |row| row.get(0))?.pop())
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::storage(error)
    }
}
