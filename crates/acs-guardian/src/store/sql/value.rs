//! What goes into a statement and comes out of a row. Every column is one of three types.

use acs_core::wire::Hash;
use uuid::Uuid;

use crate::store::StoreError;

/// A null has a type too, since PostgreSQL cannot always infer one.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Value<'a> {
    Integer(Option<i64>),
    Text(Option<&'a str>),
    Bytes(Option<&'a [u8]>),
}

/// The values of `?1`, `?2` and so on. A statement need not use them all.
macro_rules! values {
    ($($value:expr),* $(,)?) => {
        &[$($crate::store::sql::ToValue::to_value(Some(&$value))),*]
    };
}
pub(crate) use values;

pub(crate) trait ToValue {
    fn to_value(this: Option<&Self>) -> Value<'_>;
}

pub(crate) trait FromValue<'a>: Sized {
    /// `None` for a value of another type.
    fn from_value(value: Value<'a>) -> Option<Self>;
}

/// One row of a result.
pub(crate) trait Row {
    fn width(&self) -> usize;

    fn value(&self, column: usize) -> Result<Value<'_>, StoreError>;
}

impl dyn Row + '_ {
    pub(crate) fn get<'a, T: FromValue<'a>>(&'a self, column: usize) -> Result<T, StoreError> {
        T::from_value(self.value(column)?)
            .ok_or_else(|| StoreError("a stored value has the wrong type or length".to_owned()))
    }
}

macro_rules! to_value {
    ($($type:ty: $variant:ident($convert:expr);)*) => {$(
        impl ToValue for $type {
            fn to_value(this: Option<&Self>) -> Value<'_> {
                Value::$variant(this.map($convert))
            }
        }
    )*};
}

to_value! {
    i64: Integer(|number| *number);
    u32: Integer(|number| (*number).into());
    u64: Integer(|number| number.cast_signed());
    str: Text(|text| text);
    String: Text(String::as_str);
    [u8; 16]: Bytes(|bytes| bytes.as_slice());
    Hash: Bytes(|hash| hash.0.as_slice());
    Uuid: Bytes(|id| id.as_bytes().as_slice());
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(this: Option<&Self>) -> Value<'_> {
        T::to_value(this.and_then(Option::as_ref))
    }
}

impl<T: ToValue + ?Sized> ToValue for &T {
    fn to_value(this: Option<&Self>) -> Value<'_> {
        T::to_value(this.copied())
    }
}

macro_rules! from_value {
    ($($type:ty: $variant:ident($value:ident) => $convert:expr;)*) => {$(
        impl<'a> FromValue<'a> for $type {
            fn from_value(value: Value<'a>) -> Option<Self> {
                let Value::$variant(Some($value)) = value else { return None };
                $convert
            }
        }
    )*};
}

from_value! {
    i64: Integer(number) => Some(number);
    u64: Integer(number) => Some(number.cast_unsigned());
    bool: Integer(number) => Some(number != 0);
    &'a str: Text(text) => Some(text);
    String: Text(text) => Some(text.to_owned());
    [u8; 16]: Bytes(bytes) => bytes.try_into().ok();
    Hash: Bytes(bytes) => bytes.try_into().ok().map(Hash);
    Uuid: Bytes(bytes) => Uuid::from_slice(bytes).ok();
}

impl<'a, T: FromValue<'a>> FromValue<'a> for Option<T> {
    fn from_value(value: Value<'a>) -> Option<Self> {
        match value {
            Value::Integer(None) | Value::Text(None) | Value::Bytes(None) => Some(None),
            present => T::from_value(present).map(Some),
        }
    }
}
