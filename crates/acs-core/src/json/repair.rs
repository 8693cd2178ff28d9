//! Makes a host's data signable without losing it.

use serde_json::Value;

use super::canonical::changes_integer;
use super::tokens::{Literal, literals};
use super::{DEFAULT_MAX_DEPTH, ParseError, canonical, parse};

/// Parses a host's own JSON, which a client must take as it comes.
///
/// It is as strict as [`parse`], after a [`repair`]. Integers that fit 64 bits are kept as they
/// are where that loses nothing, so that they reach an edited call unchanged.
pub fn parse_repairing(text: &str) -> Result<Value, ParseError> {
    let text = text.trim_start_matches('\u{feff}');
    if let Ok(value) = parse(text.as_bytes(), DEFAULT_MAX_DEPTH) {
        return Ok(value);
    }
    let repaired = repair(text);
    let value = parse(repaired.as_bytes(), DEFAULT_MAX_DEPTH)?;
    let means_the_same = |exact: &Value| {
        let mut as_sent = exact.clone();
        quote_unsafe_integers(&mut as_sent);
        canonical(&as_sent) == canonical(&value)
    };
    let exact = (repaired != text).then(|| serde_json::from_str(text).ok()).flatten();
    Ok(exact.filter(means_the_same).unwrap_or(value))
}

/// Rewrites JSON text so that [`parse`] has no quarrel with its literals: integers
/// that canonical form would change become strings, and lone surrogates become U+FFFD.
pub fn repair(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut copied = 0;
    for (kind, span) in literals(text) {
        let Some(literal) = text.get(span.clone()) else { continue };
        let repaired = match kind {
            Literal::Number if changes_integer(literal) => format!("\"{literal}\""),
            Literal::String if literal.contains("\\u") => replace_lone_surrogates(literal),
            _ => continue,
        };
        out.extend(text.get(copied..span.start));
        out.push_str(&repaired);
        copied = span.end;
    }
    out.extend(text.get(copied..));
    out
}

/// Replaces each integer that canonical form would change with its digits as a string.
pub fn quote_unsafe_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(quote_unsafe_integers),
        Value::Object(members) => members.values_mut().for_each(quote_unsafe_integers),
        Value::Number(number) => {
            let literal = number.to_string();
            if changes_integer(&literal) {
                *value = literal.into();
            }
        }
        _ => {}
    }
}

fn replace_lone_surrogates(literal: &str) -> String {
    let unit_at = |text: &str, at: usize| {
        u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok()
    };
    let mut out = String::with_capacity(literal.len());
    let mut rest = literal;
    while let Some((plain, escape)) = rest.find('\\').and_then(|at| rest.split_at_checked(at)) {
        out.push_str(plain);
        let (length, lone) = match (unit_at(escape, 0), unit_at(escape, 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (12, false),
            (Some(0xD800..=0xDFFF), _) => (6, true),
            _ => (2, false),
        };
        let (escape, after) = escape.split_at_checked(length).unwrap_or((escape, ""));
        out.push_str(if lone { "\u{FFFD}" } else { escape });
        rest = after;
    }
    out + rest
}
