//! Finds the string and number literals of a JSON text, whose spelling a parser does not keep.

use std::ops::Range;

pub(super) enum Literal {
    String,
    Number,
}

/// Every literal in `text`, in order. Text that is not JSON gives nonsense, harmlessly.
pub(super) fn literals(text: &str) -> impl Iterator<Item = (Literal, Range<usize>)> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        let starts_literal = |byte: &u8| matches!(byte, b'"' | b'-' | b'0'..=b'9');
        let start = at + bytes.get(at..)?.iter().position(starts_literal)?;
        at = start + 1;
        if bytes.get(start) != Some(&b'"') {
            while let Some(b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-') = bytes.get(at) {
                at += 1;
            }
            return Some((Literal::Number, start..at));
        }
        loop {
            let byte = *bytes.get(at)?;
            at += if byte == b'\\' { 2 } else { 1 };
            if byte == b'"' {
                return Some((Literal::String, start..at));
            }
        }
    })
}
