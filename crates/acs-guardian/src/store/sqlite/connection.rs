//! Opening the file, and the version of what is in it.

use std::fs::OpenOptions;
use std::io::ErrorKind;
use std::path::Path;
use std::thread;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, Row, TransactionBehavior};

use super::marker;
use crate::store::{StoreError, format};

/// Marks the file as ours: "ACSG".
const APPLICATION_ID: i32 = 0x4143_5347;

/// Each takes the store from the version at its index to the next. A released one never changes.
const MIGRATIONS: &[&str] = &[include_str!("schema.sql")];

/// SQLite's own waits grow so long that a busy neighbour could starve this process.
const LOCK_POLL: Duration = Duration::from_micros(200);
const LOCK_POLLS: i32 = 20_000;
/// More than a connection has, so that none is ever compiled twice.
const CACHED_STATEMENTS: usize = 64;

pub(super) fn for_writing(path: &Path) -> Result<Connection, StoreError> {
    check_not_emptied(path)?;
    create_privately(path)?;
    let mut connection = open(path)?;
    version(&connection)?;
    // Two processes that switch a new file at once are not put through the busy handler.
    for polls in 0.. {
        let mode = |row: &Row<'_>| row.get::<_, String>(0);
        match connection.pragma_update_and_check(None, "journal_mode", "WAL", mode) {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && wait_for_lock(polls) => {}
            Err(error) => return Err(error.into()),
            Ok(mode) if mode == "wal" => break,
            // SQLite reports no error when it cannot switch.
            Ok(mode) => {
                return Err(StoreError(format!("its journal stays in mode `{mode}`, and not WAL")));
            }
        }
    }
    // Without `secure_delete`, even an insert can leave a copy of a row that pruning would miss.
    // Without a limit, a journal that grew behind a long reader would never shrink.
    connection.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;
        PRAGMA cache_size = -16384; PRAGMA wal_autocheckpoint = 8192;
        PRAGMA journal_size_limit = 67108864;",
    )?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for (index, migration) in MIGRATIONS.iter().enumerate().skip(version(&transaction)?) {
        transaction.execute_batch(migration)?;
        transaction.execute_batch(&format!(
            "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {};",
            index + 1
        ))?;
    }
    transaction.commit()?;
    Ok(connection)
}

pub(super) fn for_reading(path: &Path) -> Result<Connection, StoreError> {
    check_not_emptied(path)?;
    let connection = open(path)?;
    connection.pragma_update(None, "query_only", true)?;
    format::check_current(version(&connection)?, MIGRATIONS.len())?;
    Ok(connection)
}

fn check_not_emptied(path: &Path) -> Result<(), StoreError> {
    // SQLite deletes the journal of an empty file that it opens, and that may be all that is left.
    marker::check(path, || Ok(!path.try_exists()? || path.metadata()?.len() == 0))
}

fn open(path: &Path) -> Result<Connection, StoreError> {
    let mut connection = Connection::open_with_flags(
        path,
        OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )?;
    connection.busy_handler(Some(wait_for_lock))?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    marker::check(path, || Ok(version(&connection)? == 0))?;
    Ok(connection)
}

fn wait_for_lock(polls: i32) -> bool {
    thread::sleep(LOCK_POLL);
    polls < LOCK_POLLS
}

/// SQLite gives its other files this one's permissions.
pub(super) fn create_privately(path: &Path) -> std::io::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // An existing file must not be opened: closing it would drop this process's locks on it.
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

fn version(connection: &Connection) -> Result<usize, StoreError> {
    let (application, version, tables): (i32, u32, u32) = connection.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version",
        [],
        |row| row.try_into(),
    )?;
    if application != APPLICATION_ID && (tables > 0 || version > 0) {
        return Err(StoreError("it is another program's database".to_owned()));
    }
    format::known(version.into(), MIGRATIONS.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_journal_that_has_grown_gives_its_room_back() {
        let folder = tempfile::tempdir().unwrap();
        let connection = for_writing(&folder.path().join("acs.db")).unwrap();
        let journal = folder.path().join("acs.db-wal");
        OpenOptions::new().write(true).open(&journal).unwrap().set_len(1 << 30).unwrap();
        connection.query_row("PRAGMA wal_checkpoint", [], |_| Ok(())).unwrap();
        connection.execute_batch("CREATE TABLE later (a)").unwrap();
        assert_eq!(journal.metadata().unwrap().len(), 64 << 20);
    }
}
