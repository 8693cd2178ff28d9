//! The table of approvals.

use rusqlite::{Connection, OptionalExtension as _, Params, params};
use uuid::Uuid;

use crate::store::{ApprovalQuery, FoundApproval, StoredApproval};

/// `record` is that of the same commit.
pub(super) fn write(
    db: &Connection,
    approval: &StoredApproval,
    record: Option<i64>,
) -> rusqlite::Result<()> {
    let StoredApproval { id, fingerprint, is_pending, due, document, action } = approval;
    let sql = "
        INSERT INTO approvals VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (id)
        DO UPDATE SET is_pending = ?3, due = ?4, record = ?5, document = ?6, action = ?7";
    let due = due.map(|due| due.as_millisecond());
    let values = params![id.to_string(), fingerprint.0, is_pending, due, record, document, action];
    db.prepare_cached(sql)?.execute(values).map(drop)
}

pub(super) fn read(db: &Connection, query: &ApprovalQuery) -> rusqlite::Result<Vec<FoundApproval>> {
    match query {
        ApprovalQuery::IdStarting(start) => {
            select(db, "WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2", [start])
        }
        ApprovalQuery::LatestOf(fingerprint) => {
            select(db, "WHERE fingerprint = ? ORDER BY number DESC LIMIT 1", [fingerprint.0])
        }
        ApprovalQuery::Pending { after, limit } => select(
            db,
            "WHERE is_pending = 1 AND number > ? ORDER BY number LIMIT ?",
            params![after, limit],
        ),
        ApprovalQuery::Due { by, limit } => {
            select(db, "WHERE due <= ? ORDER BY due LIMIT ?", params![by.as_millisecond(), limit])
        }
        ApprovalQuery::LastChanged => select(db, "ORDER BY record DESC LIMIT 1", []),
        ApprovalQuery::ChangedAfter(record) => select(db, "WHERE record > ?", [record]),
    }
}

fn select(
    db: &Connection,
    clauses: &str,
    values: impl Params,
) -> rusqlite::Result<Vec<FoundApproval>> {
    let sql = format!("SELECT unhex(id, '-'), number, record, document FROM approvals {clauses}");
    let mut statement = db.prepare_cached(&sql)?;
    let rows = statement.query_map(values, |row| {
        let (id, number, change, document) = row.try_into()?;
        Ok(FoundApproval { id: Uuid::from_bytes(id), number, change, document })
    })?;
    rows.collect()
}

pub(super) fn action(db: &Connection, id: Uuid) -> rusqlite::Result<Option<String>> {
    let mut statement = db.prepare_cached("SELECT action FROM approvals WHERE id = ?")?;
    Ok(statement.query_row([id.to_string()], |row| row.get(0)).optional()?.flatten())
}
