//! JSON with exactly one reading, and its canonical form (RFC 8785).
//!
//! A signature covers the canonical form, so two texts with the same canonical form must mean the
//! same to policy and to the tool. [`parse`] refuses what would break that, and [`repair`] lets a
//! client send such data all the same.

mod answer;
mod canonical;
mod members;
mod parse;
mod repair;
mod text;
mod tokens;

use serde_json::Value;

pub(crate) use answer::{write_answer, write_verdict};
pub use canonical::{canonical, canonical_text};
pub(crate) use canonical::{into_text, write_object, write_plain, write_value};
pub(crate) use members::Members;
pub use parse::{DEFAULT_MAX_DEPTH, ParseError, parse};
pub use repair::{parse_repairing, quote_unsafe_integers, repair};
pub use text::JsonText;
pub use tokens::{count_values, most_values};

/// Above this magnitude a double no longer holds every integer.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// The same as [`Value::get`], but quicker in a small object, where hashing the name would cost more
/// than comparing it with each.
#[inline]
pub fn member<'a>(object: &'a Value, name: &str) -> Option<&'a Value> {
    let members = object.as_object()?;
    match members.len() {
        ..=16 => members.iter().find(|(known, _)| known.as_str() == name).map(|(_, value)| value),
        _ => members.get(name),
    }
}

/// Escapes a member name for use in a JSON Pointer.
pub fn pointer_token(name: &str) -> String {
    name.replace('~', "~0").replace('/', "~1")
}
