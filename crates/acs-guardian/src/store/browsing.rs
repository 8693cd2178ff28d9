//! Reading the record a stretch at a time, by the records' numbers.

use acs_core::record::Record;
use acs_core::wire::Hash;
use uuid::Uuid;

use super::sql::{TRAIL, values};
use super::{Query, Reader, StoreError, StoredSession, reader};

impl Reader {
    /// The number of the newest record, or zero.
    pub(crate) fn newest(&self) -> Result<i64, StoreError> {
        let sql = "SELECT coalesce(max(id), 0) FROM records";
        Ok(self.0.connection()?.all(sql, &[], |row| row.get(0))?.pop().unwrap_or_default())
    }

    pub(crate) fn numbered(&self, number: i64) -> Result<Option<Record>, StoreError> {
        let sql = "SELECT record, request FROM records WHERE id = ?1";
        Ok(self.0.connection()?.all(sql, values![number], reader::record)?.pop())
    }

    /// Hands `each` the number and the stored texts of what `query` selects strictly between two
    /// numbers.
    pub(crate) fn newest_first(
        &self,
        query: &Query,
        (after, before): (i64, i64),
        mut each: impl FnMut(i64, &str, Option<&str>) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        let sql = format!(
            "{} SELECT id, record, request FROM records WHERE id IN (SELECT id FROM selected) ORDER BY id DESC",
            query.selected_between(self.0.dialect())
        );
        let (connection, values) =
            (self.0.connection()?, values![query.session, query.request, after, before]);
        connection.select(&sql, values, |row| each(row.get(0)?, row.get(1)?, row.get(2)?))
    }

    /// Hands `each` up to `limit` of the records after a number, in order and without their requests.
    pub(crate) fn following(
        &self,
        after: i64,
        limit: u32,
        mut each: impl FnMut(i64, &str),
    ) -> Result<(), StoreError> {
        let sql = "SELECT id, record FROM records WHERE id > ?1 ORDER BY id LIMIT ?2";
        self.0.connection()?.select(sql, values![after, limit], |row| {
            each(row.get(0)?, row.get(1)?);
            Ok(())
        })
    }

    /// Up to `limit` sessions with their numbers, the one that opened last first.
    pub(crate) fn sessions_before(
        &self,
        before: i64,
        limit: u32,
    ) -> Result<Vec<(i64, StoredSession)>, StoreError> {
        let sql = "
            SELECT terms, state, version, steps, hash, repeats, id
            FROM sessions JOIN heads ON session = id WHERE id < ?1 ORDER BY id DESC LIMIT ?2";
        let connection = self.0.connection()?;
        connection.all(sql, values![before, limit], |row| Ok((row.get(6)?, reader::session(row)?)))
    }

    /// How many records a session has, and whether one has this entry in the chain.
    #[allow(dead_code, reason = "only the audit profile verifies")]
    pub(crate) fn census(
        &self,
        session: Uuid,
        entry: Option<Hash>,
    ) -> Result<(u64, bool), StoreError> {
        let sql = format!(
            "{TRAIL} SELECT count(*), count(CASE WHEN entry_hash = ?2 THEN 1 END) FROM trail JOIN records USING (id)"
        );
        let values = values![session, entry, i64::MAX];
        let found = self.0.connection()?.all(&sql, values, |row| Ok((row.get(0)?, row.get(1)?)));
        Ok(found?.pop().unwrap_or_default())
    }
}
