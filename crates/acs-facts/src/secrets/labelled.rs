//! Secrets that are known by what stands before them.

use super::layouts::Label;
use super::names::Name;
use super::values::{self, SAMPLE_BYTES, Setting};
use super::{Certainty, Secret, from, head, run};

const MAX_NAME_BYTES: usize = 64;
const MAX_PADDING_BYTES: usize = 32;
const ESCAPE: u8 = 0x1b;
const SEPARATORS: [&str; 5] = [":=", "=>", "?=", "=", ":"];

/// The value in `NAME=value`, `name: value`, `"name": "value"` or `--name value`.
pub(super) fn after_name(text: &[u8], name_end: usize, certainty: Certainty) -> Option<Secret> {
    let rest = from(text, name_end);
    if rest.first().is_none_or(u8::is_ascii_alphanumeric) {
        return None;
    }
    let before = head(text, name_end);
    let name = Name::ending(before, certainty)?;
    let is_name_byte = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let length = before.iter().rev().take(MAX_NAME_BYTES).take_while(is_name_byte).count();
    // The end of a colour code looks like the start of a name.
    let colour = match head(before, name_end - length) {
        [.., ESCAPE, b'['] | [.., b'0'..=b'9', b';'] => colour_end(from(before, name_end - length)),
        _ => None,
    };
    let length = length - colour.unwrap_or_default();
    let spelling = from(before, name_end - length);
    let label = Label { text, start: name_end - length, end: name_end, name, certainty };

    let closing = run(head(rest, 3), |byte| matches!(byte, b'"' | b'\'' | b'\\' | b']')).len();
    let separator_start = skip_padding(text, name_end + closing);
    let is_next = |separator: &&str| from(text, separator_start).starts_with(separator.as_bytes());
    let is_option = spelling.starts_with(b"--");
    let (separator, start) = match SEPARATORS.into_iter().find(is_next) {
        Some(separator) => (separator, separator_start + separator.len()),
        None if is_option && closing == 0 && separator_start > name_end => ("", separator_start),
        None => return label.value(),
    };

    let is_tight = separator == "=" && separator_start == skip_colours(text, name_end);
    let is_variable = is_tight && !spelling.iter().any(u8::is_ascii_lowercase);
    let in_query =
        is_tight && matches!(head(before, name_end - length).last(), Some(b'?' | b'&' | b';'));
    // After `NAME= ` comes the next word of a command.
    let start = if is_tight { skip_colours(text, start) } else { skip_padding(text, start) };
    match from(text, start) {
        // `==`, `::`, the next option, or the `${NAME:-default}` of a shell.
        [b'=' | b':', ..] => None,
        [b'-' | b'?' | b'+', ..] if !is_tight => None,
        // Prose about an option, or its help text, goes on with words.
        value if separator.is_empty() && certainty == Certainty::Sure && is_prose(value) => None,
        _ => value_at(text, start, name, is_variable || is_option || in_query, certainty),
    }
}

/// The token after `Bearer `, wherever that stands.
pub(super) fn after_bearer(text: &[u8], start: usize, certainty: Certainty) -> Option<Secret> {
    let is_token_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~+/=".contains(&byte);
    let sample = run(head(from(text, start), SAMPLE_BYTES), is_token_byte);
    let setting = if certainty == Certainty::Sure { Setting::Literal } else { Setting::Inline };
    let kind = values::judge(sample, Name::Credential, setting, certainty)?;
    Some(Secret { range: start..start + run(from(text, start), is_token_byte).len(), kind })
}

/// The quoted or bare value at `start`.
pub(super) fn value_at(
    text: &[u8],
    start: usize,
    name: Name,
    is_configuration: bool,
    certainty: Certainty,
) -> Option<Secret> {
    let quote = match from(text, start) {
        quoted @ [b'\\', b'"' | b'\'', ..] => head(quoted, 2),
        quoted @ [b'"' | b'\'', ..] => head(quoted, 1),
        _ => &[],
    };
    let scheme = values::scheme_length(from(text, start + quote.len()));
    let start = start + quote.len() + scheme;
    let rest = from(text, start);
    let extent = |rest| match quote {
        [] if name == Name::Cookie => run(rest, |byte| !b"\r\n\"'\\".contains(&byte)),
        [] => bare(rest, is_configuration),
        _ => quoted(rest, quote),
    };

    let sample = extent(head(rest, SAMPLE_BYTES));
    let setting = match from(rest, sample.len()) {
        _ if is_configuration || scheme > 0 && !sample.iter().all(u8::is_ascii_lowercase) => {
            Setting::Configuration
        }
        _ if !quote.is_empty() => Setting::Literal,
        [] | [b'\r' | b'\n' | b'\\' | b'"' | b'\'' | ESCAPE, ..] | [b' ', b'#', ..] => {
            Setting::LineEnd
        }
        _ => Setting::Inline,
    };
    let kind = values::judge(sample, name, setting, certainty)?;
    Some(Secret { range: start..start + extent(rest).len(), kind })
}

fn bare(text: &[u8], is_configuration: bool) -> &[u8] {
    let ends: &[u8] = if is_configuration { b"\"'`\\;&|" } else { b"\"'`\\;&|,)}>" };
    run(text, |byte| !byte.is_ascii_whitespace() && byte != ESCAPE && !ends.contains(&byte))
}

/// Up to the closing quote or the end of the line.
pub(super) fn quoted<'a>(text: &'a [u8], quote: &[u8]) -> &'a [u8] {
    let mut length = 0;
    loop {
        match from(text, length) {
            [] | [b'\n' | b'\r', ..] => return head(text, length),
            rest if rest.starts_with(quote) => return head(text, length),
            [b'\\', b'"' | b'\'' | b'\\', ..] => length += 2,
            _ => length += 1,
        }
    }
}

/// Skips spaces, and the colour codes around them.
pub(super) fn skip_padding(text: &[u8], start: usize) -> usize {
    let start = skip_colours(text, start);
    let spaces = run(head(from(text, start), MAX_PADDING_BYTES), |byte| b" \t".contains(&byte));
    skip_colours(text, start + spaces.len())
}

fn skip_colours(text: &[u8], start: usize) -> usize {
    let window = head(from(text, start), MAX_PADDING_BYTES);
    let mut rest = window;
    while let [ESCAPE, b'[', code @ ..] = rest
        && let Some(length) = colour_end(code)
    {
        rest = from(code, length);
    }
    start + window.len() - rest.len()
}

/// The length of the `1;32m` that ends a colour code.
fn colour_end(code: &[u8]) -> Option<usize> {
    let length = run(code, |byte| byte.is_ascii_digit() || byte == b';').len();
    matches!(code.get(length), Some(b'm' | b'K')).then_some(length + 1)
}

/// A word of letters alone that is in capitals, or that another such word follows.
fn is_prose(text: &[u8]) -> bool {
    let text = head(text, SAMPLE_BYTES);
    let word = run(text, |byte| byte.is_ascii_alphabetic());
    match from(text, word.len()) {
        _ if word.is_empty() => false,
        [b' ', b'a'..=b'z', ..] | [b'.' | b',', ..] => true,
        [] | [b' ' | b'\n', ..] => word.iter().all(u8::is_ascii_uppercase),
        _ => false,
    }
}
