//! Backslash escapes, as `$'…'`, `printf` and `echo -e` read them.

use std::iter::Peekable;
use std::str::Chars;

use crate::symbolic::{UNKNOWN, is_symbol};

pub(in crate::shell) fn unescape(text: &str) -> String {
    let mut decoded = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        if c != '\\' {
            decoded.push(c);
        } else if chars.peek().is_some_and(|next| next.is_digit(8)) {
            decoded.push(code_point(&mut chars, 8, 3));
        } else {
            match chars.next().unwrap_or('\\') {
                'n' => decoded.push('\n'),
                't' => decoded.push('\t'),
                'r' => decoded.push('\r'),
                'x' => decoded.push(code_point(&mut chars, 16, 2)),
                'u' => decoded.push(code_point(&mut chars, 16, 4)),
                'U' => decoded.push(code_point(&mut chars, 16, 8)),
                same @ ('\\' | '\'' | '"') => decoded.push(same),
                other => decoded.extend(['\\', other]),
            }
        }
    }
    decoded
}

fn code_point(chars: &mut Peekable<Chars<'_>>, radix: u32, max_digits: usize) -> char {
    let digits: String =
        std::iter::from_fn(|| chars.next_if(|c| c.is_digit(radix))).take(max_digits).collect();
    let decoded = u32::from_str_radix(&digits, radix).ok().and_then(char::from_u32);
    decoded.filter(|c| !is_symbol(*c)).unwrap_or(UNKNOWN)
}
