//! Finds credentials in text and JSON, and replaces them with markers.
//!
//! ```
//! use acs_facts::secrets::{Certainty, redact_text};
//!
//! let text = "psql postgres://app:k7Qw2zzP@db/shop";
//! let redacted = redact_text(text, Certainty::Sure);
//! assert_eq!(redacted, "psql postgres://app:[ACS-REDACTED:password]@db/shop");
//! ```
//!
//! Redacting twice changes nothing more, and a string is only ever replaced by a string.

mod arguments;
mod commands;
mod contexts;
mod encoded;
mod files;
mod found_lines;
mod hints;
mod json;
mod labelled;
mod layouts;
mod marker;
mod names;
mod operands;
mod private_keys;
mod removed;
mod scan;
mod tokens;
mod urls;
mod values;
mod words;

use std::borrow::Cow;

pub use self::arguments::{may_be_run, touches_secret_file, withhold_secret_file};
pub(crate) use self::files::is_secret_file;
pub use self::files::mentions_secret_file;
pub use self::hints::hints_at_secret;
pub(crate) use self::hints::may_be_read;
pub use self::json::{any, find, redact};
pub use self::marker::{has_marker, withheld};
pub(crate) use self::names::is_secret_name;
pub use self::removed::Removed;

/// How much evidence makes something a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    /// Its format, or its name together with its look, says so. For text that a model goes on to
    /// read, where ordinary source code must come through intact.
    Sure,
    /// Its name alone is enough. For text that is stored, where a miss costs more than a mistake.
    Possible,
}

/// The text with a marker in place of each secret. Borrowed if it holds none.
pub fn redact_text(text: &str, certainty: Certainty) -> Cow<'_, str> {
    scan::redact(text, None, certainty).map_or(text.into(), |redaction| redaction.text.into())
}

/// Where a secret is in a text, and what it is.
struct Secret {
    range: std::ops::Range<usize>,
    kind: &'static str,
}

/// The bytes from `start` on. The scanners work on bytes, and cut only beside ASCII ones.
fn from(text: &[u8], start: usize) -> &[u8] {
    text.get(start..).unwrap_or_default()
}

/// The longest prefix whose bytes are all wanted.
fn run(text: &[u8], wanted: impl Fn(u8) -> bool) -> &[u8] {
    text.split(|byte| !wanted(*byte)).next().unwrap_or_default()
}

/// At most the first `length` bytes.
fn head(text: &[u8], length: usize) -> &[u8] {
    text.get(..length).unwrap_or(text)
}

/// At most the last `length` bytes.
fn tail(text: &[u8], length: usize) -> &[u8] {
    from(text, text.len().saturating_sub(length))
}

/// Whether `text` holds `word`, in any case.
fn mentions(text: &[u8], word: &str) -> bool {
    text.windows(word.len()).any(|window| window.eq_ignore_ascii_case(word.as_bytes()))
}
