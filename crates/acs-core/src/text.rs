//! Showing text that an agent wrote, and reading text that an editor saved.

/// `text` on one line, with control, invisible and direction-changing characters escaped, so that
/// it cannot drive a terminal or pass for something else.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '"' | '\'' | '\\' => out.push(c),
            _ => out.extend(c.escape_debug()),
        }
    }
    out
}

/// The first `chars` characters of `text`, and an ellipsis if there are more.
pub fn shortened(text: &str, chars: usize) -> String {
    let more = if text.chars().nth(chars).is_some() { "…" } else { "" };
    format!("{text:.chars$}{more}")
}

/// The line of `text` that holds the byte at `offset`, counting from 1.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// A file of keys or certificates without the byte-order marks that an editor puts first, and that
/// joining files leaves within. A PEM reader would skip the block behind one.
pub fn without_byte_order_marks(file: &[u8]) -> Vec<u8> {
    // Sized once, so that no copy of a key escapes wiping.
    let mut kept = Vec::with_capacity(file.len());
    for chunk in file.utf8_chunks() {
        kept.extend(chunk.valid().split('\u{feff}').flat_map(str::bytes));
        kept.extend(chunk.invalid());
    }
    kept
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_could_mislead_is_escaped() {
        assert_eq!(
            super::printable("é \"a\\b\"\n\u{1b}[2J\u{202e}\u{200b}"),
            r#"é "a\b"\n\u{1b}[2J\u{202e}\u{200b}"#
        );
    }
}
