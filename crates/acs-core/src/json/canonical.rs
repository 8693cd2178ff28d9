//! The JSON Canonicalization Scheme.
//!
//! `serde_json_canonicalizer` defines the result and spells every non-trivial number. Structure is
//! written here because that crate buffers each member to sort it, which costs ten times as much;
//! a property test holds the two byte-equal.

use std::cmp::Ordering;
use std::ops::BitOr;

use serde::Serialize;
use serde_json::{Map, Number, Value};

use super::MAX_SAFE_INTEGER;

/// The canonical form of `value`, in UTF-8.
pub fn canonical(value: &Value) -> Vec<u8> {
    let mut out = Vec::with_capacity(512);
    write_value(&mut out, value);
    out
}

/// The same as a string.
pub fn canonical_text(value: &Value) -> String {
    into_text(canonical(value))
}

/// What this module has written, as a string.
#[expect(clippy::expect_used, reason = "JSON is written in UTF-8")]
pub(crate) fn into_text(written: Vec<u8>) -> String {
    String::from_utf8(written).expect("UTF-8")
}

pub(crate) fn write_value(out: &mut Vec<u8>, value: &Value) {
    match value {
        Value::Object(members) => write_object(out, members, |out, _, v| write_value(out, v)),
        Value::Array(items) => {
            out.push(b'[');
            for (index, item) in items.iter().enumerate() {
                if index > 0 {
                    out.push(b',');
                }
                write_value(out, item);
            }
            out.push(b']');
        }
        Value::Number(number) if !is_safe_integer(number) => {
            infallibly(serde_json_canonicalizer::to_writer(number, out));
        }
        Value::String(text) => write_text(out, text),
        plain => write_plain(out, plain),
    }
}

/// Writes `members` in canonical order, leaving each value to `member`.
pub(crate) fn write_object(
    out: &mut Vec<u8>,
    members: &Map<String, Value>,
    mut member: impl FnMut(&mut Vec<u8>, &str, &Value),
) {
    out.push(b'{');
    let mut write = |(index, (name, value)): (usize, (&String, &Value))| {
        if index > 0 {
            out.push(b',');
        }
        write_text(out, name);
        out.push(b':');
        member(out, name, value);
    };
    // Another crate in the build may switch serde_json's maps to insertion order.
    if members.keys().is_sorted_by(|a, b| utf16_order(a, b).is_le()) {
        members.iter().enumerate().for_each(&mut write);
    } else {
        let mut sorted: Vec<_> = members.iter().collect();
        sorted.sort_unstable_by(|(a, _), (b, _)| utf16_order(a, b));
        sorted.into_iter().enumerate().for_each(&mut write);
    }
    out.push(b'}');
}

/// Most strings need no escape, and a search that never stops early takes many bytes at a time.
fn write_text(out: &mut Vec<u8>, text: &str) {
    let is_escaped = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\');
    if text.bytes().map(is_escaped).fold(false, BitOr::bitor) {
        return write_plain(out, &text);
    }
    out.push(b'"');
    out.extend_from_slice(text.as_bytes());
    out.push(b'"');
}

/// serde_json already writes strings, literals and small integers as the scheme asks.
pub(crate) fn write_plain(out: &mut Vec<u8>, value: &impl Serialize) {
    infallibly(serde_json::to_writer(out, value));
}

#[expect(clippy::expect_used, reason = "a JSON scalar always serialises into memory")]
fn infallibly(written: serde_json::Result<()>) {
    written.expect("writing to a Vec");
}

fn utf16_order(a: &str, b: &str) -> Ordering {
    // UTF-8 sorts the same, but for U+E000 to U+FFFF, which begin with these and must come last.
    let rank = |byte: u8| if matches!(byte, 0xEE | 0xEF) { byte | 0xF0 } else { byte };
    a.bytes().map(rank).cmp(b.bytes().map(rank))
}

fn is_safe_integer(number: &Number) -> bool {
    number.as_i64().is_some_and(|n| n.unsigned_abs() <= MAX_SAFE_INTEGER)
}

/// Whether canonical form would turn the number written as `literal` into another integer.
pub(super) fn changes_integer(literal: &str) -> bool {
    let digits = literal.strip_prefix('-').unwrap_or(literal);
    // Fifteen digits always fit a double.
    if digits.len() <= 15 || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return false;
    }
    let double = literal.parse().ok().and_then(Number::from_f64);
    double.is_none_or(|double| canonical(&Value::Number(double)) != literal.as_bytes())
}
