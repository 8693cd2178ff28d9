//! Values that are secret because of the URL, header or line that they are in.

use super::names::Name;
use super::values::{self, SAMPLE_BYTES, Setting};
use super::{Certainty, Secret, from, head, marker, mentions, mentions_secret_file, run, tail};

pub(super) const SIGNATURES: [&str; 2] = ["signature=", "sig="];
pub(super) const SESSIONS: [&str; 4] = ["session=", "sessionid=", "session_id=", "sid="];
pub(super) const PORTS: [&str; 4] = [":5432:", ":5433:", ":6432:", ":*:"];
/// Parts of the names of the files of secrets that a search is likely to go through.
pub(super) const FILES: [&str; 8] =
    [".env", ".key", ".netrc", ".npmrc", ".pem", ".pgpass", ".pypirc", "credentials"];
const CONTEXT_BYTES: usize = 256;

/// The signature of a URL, which grants what the URL names.
pub(super) fn signature(text: &[u8], start: usize, certainty: Certainty) -> Option<Secret> {
    let mut before = tail(head(text, start), SAMPLE_BYTES).iter().rev().skip(1);
    let opening = before.find(|byte| !byte.is_ascii_alphabetic() && **byte != b'-')?;
    b"?&;".contains(opening).then(|| encoded(text, start, Name::Encoded.kind(), certainty))?
}

/// A session's cookie. Other cookies are of use to a model, and only the store drops them.
pub(super) fn session(text: &[u8], start: usize, certainty: Certainty) -> Option<Secret> {
    let secret = encoded(text, start, Name::Cookie.kind(), certainty);
    secret.filter(|_| mentions(line_before(text, start), "cookie"))
}

/// The last field of `host:port:database:user:password`.
pub(super) fn pgpass(text: &[u8], port_end: usize, certainty: Certainty) -> Option<Secret> {
    let is_name = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.*@".contains(&byte);
    let skip_field = |at: usize| {
        let length = run(head(from(text, at), SAMPLE_BYTES), is_name).len();
        (length > 0 && text.get(at + length) == Some(&b':')).then_some(at + length + 1)
    };
    let start = skip_field(skip_field(port_end)?)?;
    let value = run(from(text, start), |byte| byte.is_ascii_graphic() && !b":\"'".contains(&byte));
    let is_last = text.get(start + value.len()) != Some(&b':');
    let kind = values::judge(value, Name::Password, Setting::LineEnd, certainty)?;
    is_last.then_some(Secret { range: start..start + value.len(), kind })
}

/// What `grep` prints after the name of a file of secrets: `.env:1:NAME=value`.
pub(super) fn found_line(text: &[u8], cue_end: usize, certainty: Certainty) -> Option<Secret> {
    if certainty == Certainty::Sure {
        return None;
    }
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.');
    let path_end = cue_end + run(head(from(text, cue_end), SAMPLE_BYTES), is_word).len();
    let (separator, rest) = from(text, path_end).split_first()?;
    let first = run(head(rest, SAMPLE_BYTES), is_word);
    let is_number = !first.is_empty() && first.iter().all(u8::is_ascii_digit);
    let start = match (separator, rest.get(first.len())?) {
        (b':', b':') | (b'-', b'-') if is_number => path_end + first.len() + 2,
        (b':' | b'-', b'=') => path_end + 1,
        _ => return None,
    };
    let path = str::from_utf8(line_before(text, path_end)).ok()?;
    let rest = from(text, start);
    if path.contains(' ')
        || !mentions_secret_file(path)
        || rest.starts_with(marker::OPENING.as_bytes())
    {
        return None;
    }
    // The text may be a command, and what follows an operator in it must stay in view.
    let line = run(rest, |byte| !b"\r\n;&|`(".contains(&byte));
    (!line.is_empty())
        .then_some(Secret { range: start..start + line.len(), kind: marker::SECRET_FILE })
}

fn encoded(text: &[u8], start: usize, kind: &'static str, certainty: Certainty) -> Option<Secret> {
    let rest = from(text, start);
    let sample = run(head(rest, SAMPLE_BYTES), values::is_encoded_byte);
    values::judge(sample, Name::Encoded, Setting::Configuration, certainty)?;
    Some(Secret { range: start..start + run(rest, values::is_encoded_byte).len(), kind })
}

fn line_before(text: &[u8], end: usize) -> &[u8] {
    tail(head(text, end), CONTEXT_BYTES).rsplit(|byte| *byte == b'\n').next().unwrap_or_default()
}
