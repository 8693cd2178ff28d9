//! Secrets within base64, in which MCP carries a file that it does not take for text.

use base64::Engine as _;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use serde_json::Value;

use super::Certainty;
use super::scan::{self, Redaction};

/// A resource's content, which may be any file.
const BLOB: &str = "blob";
/// An image or a sound, unless it decodes to text.
const DATA: &str = "data";

/// The member's content without its secrets and encoded again, or `None` if it has none.
pub(super) fn redact(key: &str, value: &Value, certainty: Certainty) -> Option<Redaction> {
    // A copy under any other name must not be stored either.
    let is_wanted = |text: &&str| {
        key == BLOB || key == DATA || certainty == Certainty::Possible && begins_as_text(text)
    };
    let bytes = decode(value.as_str().filter(is_wanted)?)?;
    let text = match key {
        BLOB => String::from_utf8_lossy(&bytes),
        _ => str::from_utf8(&bytes).ok()?.into(),
    };
    let Redaction { text, kinds } = scan::redact(&text, None, certainty)?;
    Some(Redaction { text: STANDARD.encode(text), kinds })
}

/// Spares nearly every string its decoding.
fn begins_as_text(text: &str) -> bool {
    let mut start = [0_u8; 12];
    text.get(..16).is_some_and(|digits| STANDARD.decode_slice(digits, &mut start).is_ok())
        && start.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
}

/// Clients take either alphabet, with or without padding and line breaks.
fn decode(text: &str) -> Option<Vec<u8>> {
    let digits = text.bytes().filter_map(|byte| match byte {
        b'-' => Some(b'+'),
        b'_' => Some(b'/'),
        b'=' | b'\r' | b'\n' | b' ' => None,
        digit => Some(digit),
    });
    STANDARD_NO_PAD.decode(Vec::from_iter(digits)).ok()
}
