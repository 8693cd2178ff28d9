//! Makes a host's data signable without losing it.

use serde_json::Value;

use super::canonical::changes_integer;
use super::tokens::{Literal, literals};

/// Rewrites JSON text so that [`parse`](super::parse) has no quarrel with its literals: integers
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
