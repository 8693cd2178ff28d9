//! Looks through a JSON text without parsing it: for its size, and for its literals as spelled.

use std::ops::Range;

pub(super) enum Literal {
    String,
    Number,
}

/// How many values parsing `text` could make, at any depth. An empty array or object counts twice.
pub fn count_values(text: &[u8]) -> usize {
    let (mut count, mut is_quoted, mut bytes) = (1, false, text.iter());
    while let Some(&byte) = bytes.next() {
        match byte {
            b'\\' => {
                bytes.next();
            }
            b'"' => is_quoted = !is_quoted,
            b',' | b'[' | b'{' if !is_quoted => count += 1,
            _ => {}
        }
    }
    count
}

/// No less than [`count_values`], and many times quicker, since it counts within strings too.
pub fn most_values(text: &[u8]) -> usize {
    let begins_value = |&byte: &u8| u8::from((byte == b',') | (byte == b'[') | (byte == b'{'));
    // A sum that fits in a byte is taken many bytes at a time.
    let count = |chunk: &[u8]| chunk.iter().map(begins_value).fold(0, u8::wrapping_add);
    1 + text.chunks(128).map(count).map(usize::from).sum::<usize>()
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

#[cfg(test)]
mod tests {
    use super::{count_values, most_values};

    #[test]
    fn values_are_counted_and_what_is_quoted_is_not() {
        let texts = ["1", "[1,[2,3]]", r#"{"a,":"[\"{,","b":null}"#, r#"["\\",1]"#, "[]"];
        assert_eq!(texts.map(|text| count_values(text.as_bytes())), [1, 5, 3, 3, 2]);
    }

    #[test]
    fn the_quick_count_includes_what_is_quoted() {
        assert_eq!(most_values(br#"[1,{"a,":2}]"#), 5);
        assert_eq!(most_values(&[b'['; 1000]), 1001);
    }
}
