//! The shared SQL, on one SQLite connection.

use std::cell::Cell;
use std::future::ready;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use parking_lot::{ReentrantMutex, ReentrantMutexGuard};
use rusqlite::CachedStatement;
use rusqlite::types::ValueRef;

use super::connection;
use crate::store::location::Access;
use crate::store::sql::{Backend, Connection, Dialect, Purpose, Row, Value};
use crate::store::{Pending, StoreError};

const JOURNAL_PATIENCE: Duration = Duration::from_millis(20);
const JOURNAL_ATTEMPTS: u32 = 100;

const DIALECT: Dialect = Dialect {
    record_of_request: "coalesce(
        (SELECT record FROM requests WHERE session = sessions.id AND request_id = ?2),
        (SELECT record FROM new_marks WHERE request_id = ?2 AND session = sessions.id ORDER BY id DESC)
    )",
    requests_with_id: "(
        SELECT session, record FROM sessions CROSS JOIN requests ON session = sessions.id AND request_id = ?2
        UNION ALL SELECT session, record FROM new_marks WHERE request_id = ?2
    )",
    all_requests: "(SELECT * FROM requests UNION ALL SELECT session, request_id, record FROM new_marks)",
    all_nonces: "(SELECT * FROM nonces UNION ALL SELECT session, nonce FROM new_marks WHERE nonce IS NOT NULL)",
};

pub(super) struct Sqlite {
    path: PathBuf,
    db: ReentrantMutex<rusqlite::Connection>,
}

pub(super) struct Turn<'a> {
    pub(super) db: ReentrantMutexGuard<'a, rusqlite::Connection>,
    path: &'a Path,
    has_begun: Cell<bool>,
}

impl Sqlite {
    pub(super) fn open(path: &Path, access: Access) -> Result<Self, StoreError> {
        let db = match access {
            Access::Read => connection::for_reading(path)?,
            Access::Write | Access::SetUp => connection::for_writing(path)?,
        };
        Ok(Self { path: path.to_owned(), db: ReentrantMutex::new(db) })
    }

    pub(super) fn turn(&self) -> Turn<'_> {
        Turn { db: self.db.lock(), path: &self.path, has_begun: Cell::new(false) }
    }

    pub(super) fn turn_if_idle(&self) -> Option<Turn<'_>> {
        Some(Turn { db: self.db.try_lock()?, path: &self.path, has_begun: Cell::new(false) })
    }
}

impl Backend for Sqlite {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn connection(&self) -> Result<Box<dyn Connection + '_>, StoreError> {
        Ok(Box::new(self.turn()))
    }

    /// A read never waits for a writer, so it runs on the caller's thread.
    fn look_up<'a>(
        &'a self,
        sql: &'a str,
        values: &'a [Value<'a>],
        each: &'a mut (dyn FnMut(&dyn Row) -> Result<(), StoreError> + Send),
    ) -> Pending<'a, ()> {
        Box::pin(ready(<dyn Connection>::select(&self.turn(), sql, values, each)))
    }
}

impl Turn<'_> {
    fn bound(&self, sql: &str, values: &[Value<'_>]) -> rusqlite::Result<CachedStatement<'_>> {
        let mut statement = self.db.prepare_cached(sql)?;
        for (number, value) in (1..=statement.parameter_count()).zip(values) {
            match *value {
                Value::Integer(integer) => statement.raw_bind_parameter(number, integer),
                Value::Text(text) => statement.raw_bind_parameter(number, text),
                Value::Bytes(bytes) => statement.raw_bind_parameter(number, bytes),
            }?;
        }
        Ok(statement)
    }
}

impl Connection for Turn<'_> {
    fn rows(
        &self,
        sql: &str,
        values: &[Value<'_>],
        each: &mut dyn FnMut(&dyn Row) -> ControlFlow<()>,
    ) -> Result<(), StoreError> {
        let mut statement = self.bound(sql, values)?;
        let mut rows = statement.raw_query();
        while rows.next()?.is_some_and(|row| each(row).is_continue()) {}
        Ok(())
    }

    fn execute(&self, sql: &str, values: &[Value<'_>]) -> Result<u64, StoreError> {
        Ok(self.bound(sql, values)?.raw_execute()? as u64)
    }

    fn insert(&self, table: &str, rows: &[Vec<Value<'_>>]) -> Result<(), StoreError> {
        let places = vec!["?"; rows.first().map_or(0, Vec::len)].join(", ");
        let sql = format!("INSERT INTO {table} VALUES ({places})");
        rows.iter().try_for_each(|row| self.execute(&sql, row).map(drop))
    }

    fn insert_if(
        &self,
        claim: &str,
        values: &[Value<'_>],
        tables: &[(&str, Vec<Vec<Value<'_>>>)],
    ) -> Result<bool, StoreError> {
        self.begin(Purpose::Write)?;
        let is_claimed = self.execute(claim, values)? > 0;
        if is_claimed {
            tables.iter().try_for_each(|(table, rows)| self.insert(table, rows))?;
        }
        self.commit().map(|()| is_claimed)
    }

    fn begin(&self, purpose: Purpose) -> Result<(), StoreError> {
        let sql = match purpose {
            Purpose::Snapshot => "BEGIN",
            Purpose::Write | Purpose::Exclusive => "BEGIN IMMEDIATE",
        };
        self.execute(sql, &[])?;
        self.has_begun.set(true);
        Ok(())
    }

    fn commit(&self) -> Result<(), StoreError> {
        self.execute("COMMIT", &[])?;
        self.has_begun.set(false);
        Ok(())
    }

    fn forget_pruned(&self) -> Result<(), StoreError> {
        // While SQLite waits for a reader it keeps every writer out, so the waiting is done here.
        let impatient = connection::for_writing(self.path)?;
        impatient.busy_timeout(JOURNAL_PATIENCE)?;
        for _ in 0..JOURNAL_ATTEMPTS {
            if !impatient.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))? {
                return Ok(());
            }
            thread::sleep(JOURNAL_PATIENCE * 4);
        }
        Err(StoreError("the requests are pruned, but a reader keeps them in the journal; prune again when it is done".to_owned()))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if self.has_begun.get() {
            // After some errors SQLite has rolled back already.
            self.db.execute_batch("ROLLBACK").ok();
        }
    }
}

impl Row for rusqlite::Row<'_> {
    fn width(&self) -> usize {
        self.as_ref().column_count()
    }

    fn value(&self, column: usize) -> Result<Value<'_>, StoreError> {
        Ok(match self.get_ref(column)? {
            ValueRef::Null => Value::Integer(None),
            ValueRef::Integer(number) => Value::Integer(Some(number)),
            ValueRef::Blob(bytes) => Value::Bytes(Some(bytes)),
            other => Value::Text(Some(other.as_str().map_err(rusqlite::Error::from)?)),
        })
    }
}
