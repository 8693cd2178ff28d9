//! The strict parser.

use std::cell::Cell;
use std::fmt;

use serde::de::{DeserializeSeed, Error as _, MapAccess, SeqAccess, Visitor};
use serde_json::map::Entry;
use serde_json::{Map, Value};

use super::MAX_SAFE_INTEGER;
use super::canonical::changes_integer;
use super::tokens::{Literal, literals};

/// How deep arrays and objects may nest unless configured otherwise.
pub const DEFAULT_MAX_DEPTH: usize = 128;

/// An object of more than one member starts with room for this many, so that few have to grow.
const USUAL_MEMBERS: usize = 7;

/// Why a text was refused. No variant quotes the text, which may hold a secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ParseError {
    /// The bytes are not UTF-8.
    #[error("the message is not UTF-8: {0}")]
    Encoding(#[from] std::str::Utf8Error),
    /// The text is not JSON, repeats a member or holds a lone surrogate.
    #[error("the message is not unambiguous JSON: {0}")]
    Syntax(serde_json::Error),
    /// The text nests deeper than the limit given.
    #[error("the message nests deeper than {0} levels")]
    TooDeep(usize),
    /// Canonical form would change the integer at this byte offset.
    #[error("the integer at byte {0} is too large to sign exactly; send it as a string")]
    UnsafeInteger(usize),
}

/// Parses JSON that has exactly one reading.
///
/// Whole numbers come out as integers however they were spelled, since `2` and `2.0` share a
/// signature.
pub fn parse(bytes: &[u8], max_depth: usize) -> Result<Value, ParseError> {
    let text = str::from_utf8(bytes)?;
    let seen = Seen::default();
    let mut reader = serde_json::Deserializer::from_str(text);
    reader.disable_recursion_limit();
    let value = Strict { depth_left: max_depth, seen: &seen }
        .deserialize(&mut reader)
        .and_then(|value| reader.end().map(|()| value))
        .map_err(|error| match seen.too_deep.get() {
            true => ParseError::TooDeep(max_depth),
            false => ParseError::Syntax(error),
        })?;
    if seen.large_number.get() {
        for (kind, span) in literals(text) {
            if matches!(kind, Literal::Number)
                && text.get(span.clone()).is_some_and(changes_integer)
            {
                return Err(ParseError::UnsafeInteger(span.start));
            }
        }
    }
    Ok(value)
}

#[derive(Default)]
struct Seen {
    too_deep: Cell<bool>,
    /// Only the literal shows whether such a number was an integer, and looking costs a pass.
    large_number: Cell<bool>,
}

#[derive(Clone, Copy)]
struct Strict<'a> {
    depth_left: usize,
    seen: &'a Seen,
}

impl Strict<'_> {
    fn descend<E: serde::de::Error>(self) -> Result<Self, E> {
        let Some(depth_left) = self.depth_left.checked_sub(1) else {
            self.seen.too_deep.set(true);
            return Err(E::custom("too deep"));
        };
        Ok(Self { depth_left, ..self })
    }

    fn number(self, number: f64) -> Value {
        if number.abs() > MAX_SAFE_INTEGER as f64 {
            self.seen.large_number.set(true);
        } else if number.fract() == 0.0 {
            return Value::from(number as i64);
        }
        Value::from(number)
    }
}

impl<'de> DeserializeSeed<'de> for Strict<'_> {
    type Value = Value;

    fn deserialize<D: serde::Deserializer<'de>>(self, reader: D) -> Result<Value, D::Error> {
        reader.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Strict<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(self.number(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(self.number(value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(self.number(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let inner = self.descend()?;
        let mut items = Vec::new();
        while let Some(item) = source.next_element_seed(inner)? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let inner = self.descend()?;
        let Some(name) = source.next_key::<String>()? else { return Ok(Map::new().into()) };
        let first = source.next_value_seed(inner)?;
        let mut next = source.next_key::<String>()?;
        let mut members = Map::with_capacity(if next.is_some() { USUAL_MEMBERS } else { 1 });
        members.insert(name, first);
        while let Some(name) = next {
            match members.entry(name) {
                Entry::Vacant(slot) => slot.insert(source.next_value_seed(inner)?),
                Entry::Occupied(_) => return Err(A::Error::custom("duplicate member")),
            };
            next = source.next_key()?;
        }
        Ok(members.into())
    }
}
