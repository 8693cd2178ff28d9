//! Copying a whole store, row for row, so that its log still verifies.

use super::location::Access;
use super::sql::{Connection, Purpose, Row, Value};
use super::{Location, StoreError};

/// Rows are written once this many bytes of them have been read.
const CHUNK_BYTES: usize = 1 << 20;

/// What both back ends have.
const TABLES: [&str; 10] = [
    "sessions",
    "heads",
    "records",
    "requests",
    "nonces",
    "memos",
    "approvals",
    "leaves",
    "subtrees",
    "log_state",
];

/// A value that has outlived its row.
enum Kept {
    Integer(Option<i64>),
    Text(Option<String>),
    Bytes(Option<Vec<u8>>),
}

/// Copies the store at `from`, as it is at one moment, to a place that holds nothing yet. Guardians
/// may go on using it. The copy lands whole or not at all. Gives its number of records.
pub fn copy(from: &Location, to: &Location) -> Result<u64, StoreError> {
    let source = from.open(Access::Read)?;
    // A store that is in use must not be migrated on the way to being refused.
    let target = to.open(if to.exists()? { Access::Write } else { Access::SetUp })?;
    let (reading, writing) = (source.connection()?, target.connection()?);
    writing.begin(Purpose::Exclusive)?;
    for table in TABLES {
        if !writing.all(&format!("SELECT 1 FROM {table} LIMIT 1"), &[], |_| Ok(()))?.is_empty() {
            return Err(StoreError(format!("{to} is in use as a store, and is not overwritten")));
        }
    }
    reading.begin(Purpose::Snapshot)?;
    let mut records = 0;
    for table in TABLES {
        let whole = match table {
            "requests" => source.dialect().all_requests,
            "nonces" => source.dialect().all_nonces,
            other => other,
        };
        let rows = copy_rows(reading.as_ref(), whole, writing.as_ref(), table)?;
        records += if table == "records" { rows } else { 0 };
    }
    writing.commit().map(|()| records)
}

fn copy_rows(
    reading: &dyn Connection,
    from: &str,
    writing: &dyn Connection,
    to: &str,
) -> Result<u64, StoreError> {
    let write = |chunk: Vec<Vec<Kept>>| {
        let rows = chunk.iter().map(|row| row.iter().map(Kept::as_value).collect());
        writing.insert(to, &Vec::from_iter(rows))
    };
    let (mut chunk, mut bytes, mut count) = (Vec::new(), 0, 0);
    reading.select(&format!("SELECT * FROM {from}"), &[], |row| {
        let row = keep(row)?;
        bytes += row.iter().map(Kept::size).sum::<usize>();
        count += 1;
        chunk.push(row);
        if bytes >= CHUNK_BYTES {
            bytes = 0;
            write(std::mem::take(&mut chunk))?;
        }
        Ok::<_, StoreError>(())
    })?;
    write(chunk).map(|()| count)
}

fn keep(row: &dyn Row) -> Result<Vec<Kept>, StoreError> {
    let own = |value: Value<'_>| match value {
        Value::Integer(number) => Kept::Integer(number),
        Value::Text(text) => Kept::Text(text.map(str::to_owned)),
        Value::Bytes(bytes) => Kept::Bytes(bytes.map(<[u8]>::to_vec)),
    };
    (0..row.width()).map(|column| row.value(column).map(own)).collect()
}

impl Kept {
    fn as_value(&self) -> Value<'_> {
        match self {
            Self::Integer(number) => Value::Integer(*number),
            Self::Text(text) => Value::Text(text.as_deref()),
            Self::Bytes(bytes) => Value::Bytes(bytes.as_deref()),
        }
    }

    fn size(&self) -> usize {
        size_of::<Self>() + if let Self::Text(Some(text)) = self { text.len() } else { 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_table_is_left_out() {
        let folder = tempfile::tempdir().unwrap();
        let store = Location::Sqlite(folder.path().join("acs.db")).open(Access::Write).unwrap();
        let sql = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'new_marks'";
        let tables: Vec<String> =
            store.connection().unwrap().all(sql, &[], |it| it.get(0)).unwrap();
        assert_eq!(tables, TABLES);
    }
}
