//! Replay memory.
//!
//! Marks are random, so to index them one by one would rewrite two pages for every step. They are
//! appended to `new_marks`, which the writer mirrors in memory, and indexed many at a time.

use std::collections::HashSet;

use acs_core::replay::{Marks, Replayed};
use rusqlite::{Connection, params};

/// A reader that looks for a step may have to go through this many.
const MAX_NEW: usize = 2048;

/// The rows of `new_marks`, and perhaps some that another process has indexed since.
#[derive(Default)]
pub(super) struct NewMarks {
    request_ids: HashSet<(i64, [u8; 16])>,
    nonces: HashSet<(i64, [u8; 16])>,
    last_row: i64,
}

impl NewMarks {
    /// Takes in what other processes have added. Call it first in each transaction, and start afresh
    /// if that fails.
    pub(super) fn catch_up(&mut self, db: &Connection) -> rusqlite::Result<()> {
        if self.request_ids.len() >= MAX_NEW {
            index(db)?;
            self.request_ids.clear();
            self.nonces.clear();
            self.last_row = 0;
        }
        let sql = "SELECT id, session, request_id, nonce FROM new_marks WHERE id > ? ORDER BY id";
        let mut statement = db.prepare_cached(sql)?;
        for row in statement.query_map([self.last_row], |row| row.try_into())? {
            let (id, session, request_id, nonce) = row?;
            self.remember(id, session, request_id, nonce);
        }
        Ok(())
    }

    pub(super) fn replayed(
        &self,
        db: &Connection,
        session: i64,
        marks: &Marks,
    ) -> rusqlite::Result<Option<Replayed>> {
        let (request_id, nonce) = (marks.request_id.into_bytes(), marks.nonce);
        let sql = "SELECT
            EXISTS (SELECT 1 FROM requests WHERE session = ?1 AND request_id = ?2),
            EXISTS (SELECT 1 FROM nonces WHERE session = ?1 AND nonce = ?3)";
        let (has_id, has_nonce): (bool, bool) = db
            .prepare_cached(sql)?
            .query_row(params![session, request_id, nonce], |row| row.try_into())?;
        if has_id || self.request_ids.contains(&(session, request_id)) {
            return Ok(Some(Replayed::RequestId));
        }
        let is_recent = |nonce| self.nonces.contains(&(session, nonce));
        Ok((has_nonce || nonce.is_some_and(is_recent)).then_some(Replayed::Nonce))
    }

    pub(super) fn add(
        &mut self,
        db: &Connection,
        session: i64,
        marks: &Marks,
        record: Option<i64>,
    ) -> rusqlite::Result<()> {
        let (request_id, nonce) = (marks.request_id.into_bytes(), marks.nonce);
        db.prepare_cached("INSERT INTO new_marks VALUES (NULL, ?, ?, ?, ?)")?
            .execute(params![session, request_id, nonce, record])?;
        self.remember(db.last_insert_rowid(), session, request_id, nonce);
        Ok(())
    }

    fn remember(&mut self, row: i64, session: i64, request_id: [u8; 16], nonce: Option<[u8; 16]>) {
        self.last_row = row;
        self.request_ids.insert((session, request_id));
        self.nonces.extend(nonce.map(|nonce| (session, nonce)));
    }
}

/// The last row stays, so that ids go on rising and no other process misses one.
fn index(db: &Connection) -> rusqlite::Result<()> {
    let old = "FROM new_marks WHERE id < (SELECT max(id) FROM new_marks)";
    db.execute_batch(&format!(
        "INSERT INTO requests SELECT session, request_id, record {old} ORDER BY 1, 2;
        INSERT INTO nonces SELECT session, nonce {old} AND nonce IS NOT NULL ORDER BY 1, 2;
        DELETE {old};"
    ))
}
