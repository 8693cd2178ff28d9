//! Regular expressions as OPA reads them.

use regex::Regex;

/// Respells an RE2 pattern for the `regex` crate.
///
/// In RE2, `\w`, `\d`, `\s` and `\b` are ASCII only, `\Q…\E` quotes, and nothing in a character
/// class is an operator.
pub(super) fn translate(pattern: &str) -> String {
    let mut out = String::with_capacity(pattern.len());
    let mut rest = pattern;
    let mut in_class = false;
    while let Some(c) = take(&mut rest) {
        match c {
            '\\' => match take(&mut rest) {
                Some('Q') => {
                    let (quoted, after) = rest.split_once(r"\E").unwrap_or((rest, ""));
                    out.push_str(&regex::escape(quoted));
                    rest = after;
                }
                Some('w') => out.push_str("[0-9A-Za-z_]"),
                Some('W') => out.push_str("[^0-9A-Za-z_]"),
                Some('d') => out.push_str("[0-9]"),
                Some('D') => out.push_str("[^0-9]"),
                Some('s') => out.push_str(r"[\t\n\f\r ]"),
                Some('S') => out.push_str(r"[^\t\n\f\r ]"),
                Some('b') if !in_class => out.push_str(r"(?-u:\b)"),
                Some('B') if !in_class => out.push_str(r"(?-u:\B)"),
                Some(angle @ ('<' | '>')) => out.push(angle),
                other => out.extend(['\\'].into_iter().chain(other)),
            },
            '[' if !in_class => {
                in_class = true;
                out.push('[');
                // A `]` that comes first is a member.
                for opener in ['^', ']'] {
                    if let Some(after) = rest.strip_prefix(opener) {
                        out.push(opener);
                        rest = after;
                    }
                }
            }
            '[' => match rest.strip_prefix(':').and_then(|named| named.split_once(":]")) {
                Some((name, after)) => {
                    out.extend(["[:", name, ":]"]);
                    rest = after;
                }
                None => out.push_str(r"\["),
            },
            '&' | '~' if in_class => out.extend(['\\', c]),
            '-' if in_class && out.ends_with('-') => out.push_str(r"\-"),
            _ => {
                in_class &= c != ']';
                out.push(c);
            }
        }
    }
    out
}

/// Splits as RE2 does, where an empty match at either end of `text` splits nothing off.
pub(super) fn split<'a>(regex: &Regex, text: &'a str) -> Vec<&'a str> {
    if text.is_empty() && regex.as_str().is_empty() {
        return Vec::new();
    }
    let cuts = regex.find_iter(text).filter(|cut| cut.end() > 0 && cut.start() < text.len());
    let mut start = 0;
    let mut parts: Vec<_> = cuts
        .filter_map(|cut| text.get(std::mem::replace(&mut start, cut.end())..cut.start()))
        .collect();
    parts.extend(text.get(start..));
    parts
}

pub(super) fn take(text: &mut &str) -> Option<char> {
    let mut chars = text.chars();
    let first = chars.next();
    *text = chars.as_str();
    first
}
