//! Armoured private keys, whole or cut short, with real or written-out line breaks.

use super::{Secret, from, head, mentions, run};

pub(super) const BEGIN: &str = "-----BEGIN ";
const END: &[u8] = b"-----END ";
const DASHES: &[u8] = b"-----";
const MAX_LABEL_BYTES: usize = 48;
/// A run of base64 this long is key material rather than a word.
const MIN_LINE_BYTES: usize = 24;
/// What may come before the first line (headers), and between lines (quotes, line numbers).
const MAX_HEADER_BYTES: usize = 160;
const MAX_GAP_BYTES: usize = 32;

pub(super) fn block_at(text: &[u8], start: usize) -> Option<Secret> {
    let body_start = start + boundary_length(from(text, start), BEGIN.as_bytes())?;
    let rest = from(text, body_start);
    // Stopping at the next boundary of any kind keeps a run of `BEGIN`s linear.
    let next_boundary = rest.windows(DASHES.len()).position(|window| window == DASHES);
    let body = head(rest, next_boundary.unwrap_or(rest.len()));

    let material = material_length(body);
    let length = match boundary_length(from(rest, body.len()), END) {
        Some(closing) if material.is_some() || is_plain_base64(body) => body.len() + closing,
        _ => material?,
    };
    Some(Secret { range: start..body_start + length, kind: "private_key" })
}

/// The length of `-----BEGIN … PRIVATE KEY-----`, or of its `END`.
fn boundary_length(text: &[u8], opening: &[u8]) -> Option<usize> {
    let rest = text.strip_prefix(opening)?;
    let label =
        run(head(rest, MAX_LABEL_BYTES), |byte| byte.is_ascii_alphanumeric() || byte == b' ');
    (mentions(label, "PRIVATE KEY") && from(rest, label.len()).starts_with(DASHES))
        .then_some(opening.len() + label.len() + DASHES.len())
}

/// How far the lines of key material reach. Code that only names the boundaries has none.
fn material_length(body: &[u8]) -> Option<usize> {
    let mut end = None;
    let mut follows_material = false;
    let mut at = 0;
    while at < body.len() && at <= end.map_or(MAX_HEADER_BYTES, |end| end + MAX_GAP_BYTES) {
        let line = run(from(body, at), is_base64);
        if line.is_empty() {
            let is_escape = matches!(from(body, at), [b'\\', b'n' | b'r', ..]);
            at += if is_escape { 2 } else { 1 };
            continue;
        }
        at += line.len();

        let is_mixed =
            line.iter().any(u8::is_ascii_uppercase) && !line.iter().all(u8::is_ascii_alphabetic);
        // Most keys start with `MII`, which gives away even a few bytes of one.
        let is_material =
            line.len() >= MIN_LINE_BYTES && (is_mixed || end.is_some()) || line.starts_with(b"MII");
        let is_short_last_line = follows_material
            && matches!(from(body, at), [] | [b'\n' | b'\r' | b'\\' | b'"' | b'.', ..]);
        if is_material || is_short_last_line {
            end = Some(at);
        }
        follows_material = is_material;
    }
    end
}

fn is_plain_base64(body: &[u8]) -> bool {
    body.split(|byte| !is_base64(*byte)).any(|line| line.len() >= 8)
        && body.iter().all(|byte| is_base64(*byte) || matches!(byte, b'\n' | b'\r' | b'\\'))
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}
