//! The shared SQL's parameters and values, as PostgreSQL takes and gives them.

use std::borrow::Cow;

use tokio_postgres::types::{ToSql, Type};

use crate::store::StoreError;
use crate::store::sql::{Row, Value};

pub(super) type Parameter<'a> = Box<dyn ToSql + Send + Sync + 'a>;

/// Turns `?1` into `$1`.
pub(super) fn numbered(sql: &str) -> String {
    sql.replace('?', "$")
}

/// A `text` cannot hold NUL. Documents have it escaped, as JSON does, so this only touches what is
/// copied out of them to search by. The operator `->>` does the same.
pub(super) fn storable(text: &str) -> Cow<'_, str> {
    if text.contains('\0') { text.replace('\0', "\u{fffd}").into() } else { text.into() }
}

pub(super) fn parameter<'a>(value: &Value<'a>) -> (Parameter<'a>, Type) {
    match *value {
        Value::Integer(number) => (Box::new(number), Type::INT8),
        Value::Text(text) => (Box::new(text.map(storable)), Type::TEXT),
        Value::Bytes(bytes) => (Box::new(bytes), Type::BYTEA),
    }
}

/// One column of `rows` as an array.
pub(super) fn array<'a>(
    rows: &[Vec<Value<'a>>],
    column: usize,
) -> Result<(Parameter<'a>, Type), StoreError> {
    let (mut integers, mut texts, mut bytes) = (Vec::new(), Vec::new(), Vec::new());
    for value in rows.iter().filter_map(|row| row.get(column)) {
        match *value {
            Value::Integer(it) => integers.push(it),
            Value::Text(it) => texts.push(it.map(storable)),
            Value::Bytes(it) => bytes.push(it),
        }
    }
    match rows.len() {
        all if integers.len() == all => Ok((Box::new(integers), Type::INT8_ARRAY)),
        all if texts.len() == all => Ok((Box::new(texts), Type::TEXT_ARRAY)),
        all if bytes.len() == all => Ok((Box::new(bytes), Type::BYTEA_ARRAY)),
        _ => Err(StoreError("a column's values are not all of one type".to_owned())),
    }
}

/// A null that was read from SQLite does not know its type.
pub(super) fn for_column<'a>(value: &Value<'a>, column: &Type) -> Parameter<'a> {
    match (value, column) {
        (Value::Integer(None), &Type::TEXT) => Box::new(None::<&str>),
        (Value::Integer(None), &Type::BYTEA) => Box::new(None::<&[u8]>),
        _ => parameter(value).0,
    }
}

impl Row for tokio_postgres::Row {
    fn width(&self) -> usize {
        self.len()
    }

    fn value(&self, column: usize) -> Result<Value<'_>, StoreError> {
        Ok(match self.columns().get(column).map(|column| column.type_()) {
            Some(&Type::INT8) => Value::Integer(self.try_get(column)?),
            Some(&Type::INT4) => {
                Value::Integer(self.try_get::<_, Option<i32>>(column)?.map(i64::from))
            }
            Some(&Type::BOOL) => {
                Value::Integer(self.try_get::<_, Option<bool>>(column)?.map(i64::from))
            }
            Some(&Type::BYTEA) => Value::Bytes(self.try_get(column)?),
            _ => Value::Text(self.try_get(column)?),
        })
    }
}
