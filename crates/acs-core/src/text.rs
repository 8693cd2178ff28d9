//! Showing text that an agent wrote.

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
