//! Setting the database up, and the version of what is in it.

use super::backend::Lease;
use crate::store::sql::{Connection, Purpose, values};
use crate::store::{StoreError, format};

/// Each takes the store from the version at its index to the next. A released one never changes.
const MIGRATIONS: &[&str] = &[concat!(include_str!("schema.sql"), include_str!("commit.sql"))];

pub(super) const VERSION: usize = MIGRATIONS.len();

/// The key of an advisory lock, since a new database has no row to lock: "ACSG".
const MIGRATION_LOCK: i64 = 0x4143_5347;

pub(super) fn run(lease: &Lease<'_>) -> Result<(), StoreError> {
    let db: &dyn Connection = lease;
    check_server(db)?;
    if version(db)? == VERSION {
        return Ok(());
    }
    db.begin(Purpose::Write)?;
    db.execute("SELECT pg_advisory_xact_lock(?1)", values![MIGRATION_LOCK])?;
    let found = version(db)?;
    if found > 0 {
        // Guardians that are running wait here, and then find that the store is newer than they are.
        db.execute("SELECT FROM store_format FOR UPDATE", &[])?;
    } else if !has(db, "SELECT 1 FROM pg_namespace WHERE nspname = 'acs'")? {
        // `IF NOT EXISTS` would take the right to create one even if it is there.
        lease.script("CREATE SCHEMA acs")?;
    }
    for (number, migration) in (1_i64..).zip(MIGRATIONS).skip(found) {
        lease.script(migration)?;
        db.execute("UPDATE store_format SET version = ?1", values![number])?;
    }
    db.commit()
}

pub(super) fn check(db: &dyn Connection) -> Result<(), StoreError> {
    format::check_current(version(db)?, VERSION)
}

/// Zero if no store has been made.
pub(super) fn version(db: &dyn Connection) -> Result<usize, StoreError> {
    let sql = "SELECT tablename::text FROM pg_tables WHERE schemaname = 'acs'";
    let tables: Vec<String> = db.all(sql, &[], |row| row.get(0))?;
    if tables.is_empty() {
        return Ok(0);
    }
    if !tables.iter().any(|table| table == "store_format") {
        return Err(StoreError("its schema `acs` holds another program's tables".to_owned()));
    }
    let found = db.all("SELECT version FROM acs.store_format", &[], |row| row.get(0))?.pop();
    format::known(found.unwrap_or_default(), VERSION)
}

fn check_server(db: &dyn Connection) -> Result<(), StoreError> {
    for (setting, needed, why) in [
        ("fsync", "on", "an answered decision could be lost"),
        ("server_encoding", "UTF8", "it could not hold what agents write"),
    ] {
        if !has(db, &format!("SELECT 1 WHERE current_setting('{setting}') = '{needed}'"))? {
            return Err(StoreError(format!("its `{setting}` must be {needed}, or {why}")));
        }
    }
    Ok(())
}

fn has(db: &dyn Connection, sql: &str) -> Result<bool, StoreError> {
    Ok(!db.all(sql, &[], |_| Ok(()))?.is_empty())
}
