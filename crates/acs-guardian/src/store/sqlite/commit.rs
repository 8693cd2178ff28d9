//! One commit within a group's transaction.

use acs_core::record::Record;
use rusqlite::{Connection, OptionalExtension as _, Params, params};
use uuid::Uuid;

use super::marks::NewMarks;
use crate::store::sql::MEMO;
use crate::store::{Change, Commit, Committed, Memo, StoreError, StoredApproval, StoredSession};

/// A session's row in `heads`.
#[derive(Clone, Copy)]
struct Row {
    id: i64,
    version: i64,
    last_record: Option<i64>,
}

/// Checks every condition before the first write, so that a refusal needs no rollback.
pub(super) fn apply(
    db: &Connection,
    new: &mut NewMarks,
    commit: &Commit,
) -> Result<Committed, StoreError> {
    let existing = commit.session.map(|session| find(db, session)).transpose()?.flatten();
    if let (Some(row), Some(marks)) = (existing, &commit.marks)
        && let Some(replayed) = new.replayed(db, row.id, marks)?
    {
        return Ok(Committed::Replayed(replayed));
    }
    for memo in &commit.memos_read {
        let value = db.prepare_cached(MEMO)?.query_row([memo.key.0], |row| row.get::<_, String>(0));
        if value.optional()? != memo.value {
            return Ok(Committed::Conflict);
        }
    }
    let row = match (&commit.change, commit.session, existing) {
        (Change::None, None, _) => None,
        (Change::Open(session), Some(id), None) => Some(open(db, id, session)?),
        (Change::None, _, Some(row)) => Some(row),
        (Change::Unmoved(version), _, Some(row)) if *version == row.version => Some(row),
        (Change::Advance { head, .. }, _, Some(row))
            if head.version.checked_sub(1) == Some(row.version) =>
        {
            Some(row)
        }
        _ => return Ok(Committed::Conflict),
    };

    let record = commit.record.as_deref().map(|record| append(db, row, record)).transpose()?;
    if let Some(row) = row {
        advance(db, row, commit, record)?;
        commit.marks.iter().try_for_each(|marks| new.add(db, row.id, marks, record))?;
    }
    for Memo { key, value } in &commit.memos_written {
        match value {
            Some(value) => {
                run(db, "INSERT OR REPLACE INTO memos VALUES (?, ?)", params![key.0, value])?
            }
            None => run(db, "DELETE FROM memos WHERE key = ?", [key.0])?,
        }
    }
    commit.approvals.iter().try_for_each(|approval| write_approval(db, approval, record))?;
    Ok(Committed::Durably)
}

fn find(db: &Connection, session: Uuid) -> rusqlite::Result<Option<Row>> {
    db.prepare_cached(
        "SELECT id, version, last_record FROM sessions JOIN heads ON session = id WHERE uuid = ?",
    )?
    .query_row([session.as_bytes()], |row| {
        Ok(Row { id: row.get(0)?, version: row.get(1)?, last_record: row.get(2)? })
    })
    .optional()
}

fn advance(
    db: &Connection,
    row: Row,
    commit: &Commit,
    record: Option<i64>,
) -> rusqlite::Result<()> {
    if let Change::Advance { head, state } = &commit.change {
        let sql = "UPDATE heads SET version = ?, steps = ?, hash = ?, repeats = ?, last_record = ? WHERE session = ?";
        run(
            db,
            sql,
            params![
                head.version,
                head.steps,
                head.hash.map(|hash| hash.0),
                i64::from(head.repeats),
                record.or(row.last_record),
                row.id
            ],
        )?;
        if let Some(state) = state {
            run(db, "UPDATE sessions SET state = ? WHERE id = ?", params![state, row.id])?;
        }
    } else if record.is_some() {
        run(db, "UPDATE heads SET last_record = ? WHERE session = ?", params![record, row.id])?;
    }
    Ok(())
}

fn open(db: &Connection, uuid: Uuid, session: &StoredSession) -> rusqlite::Result<Row> {
    let StoredSession { terms, state, head } = session;
    run(db, "INSERT INTO sessions VALUES (NULL, ?, ?, ?)", params![uuid.as_bytes(), terms, state])?;
    let id = db.last_insert_rowid();
    run(
        db,
        "INSERT INTO heads VALUES (?, ?, ?, ?, ?, NULL)",
        params![
            id,
            head.version,
            head.steps,
            head.hash.map(|hash| hash.0),
            i64::from(head.repeats)
        ],
    )?;
    Ok(Row { id, version: head.version, last_record: None })
}

fn append(db: &Connection, row: Option<Row>, record: &Record) -> Result<i64, StoreError> {
    let entry_hash = record.entry.as_ref().map(|entry| entry.entry_hash.0);
    let disposition = record.verdict.disposition().to_string();
    let (stored, request) = record.to_stored();
    let (session, previous) = (row.map(|row| row.id), row.and_then(|row| row.last_record));
    let values =
        params![session, previous, record.method, disposition, entry_hash, stored, request];
    run(db, "INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", values)?;
    Ok(db.last_insert_rowid())
}

/// `record` is that of the same commit.
fn write_approval(
    db: &Connection,
    approval: &StoredApproval,
    record: Option<i64>,
) -> rusqlite::Result<()> {
    let StoredApproval { id, fingerprint, is_pending, due, document, action } = approval;
    let sql = "
        INSERT INTO approvals VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (id)
        DO UPDATE SET is_pending = ?3, due = ?4, record = ?5, document = ?6, action = ?7";
    let due = due.map(|due| due.as_millisecond());
    run(db, sql, params![id.to_string(), fingerprint.0, is_pending, due, record, document, action])
}

fn run(db: &Connection, sql: &str, values: impl Params) -> rusqlite::Result<()> {
    db.prepare_cached(sql)?.execute(values).map(drop)
}
