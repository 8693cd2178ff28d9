//! Finding the few places in a text that have more than words, without taking the rest apart.

use super::tokens::{self, DOMAINS, Shape, Token};

/// Hands over each token of `text` that is no [`Shape::Word`].
pub(crate) fn each<'a>(text: &'a str, visit: &mut impl FnMut(Token<'a>)) {
    let mut rest = text;
    while let Some((stretch, after)) = next_stretch(rest) {
        tokens::each(stretch, &mut |token| {
            if token.shape != Shape::Word {
                visit(token);
            }
        });
        rest = after;
    }
}

/// What is around the first mark, cut where no token can go on, and the text after that.
fn next_stretch(text: &str) -> Option<(&str, &str)> {
    let bytes = text.as_bytes();
    let mark = (0..bytes.len()).find(|&at| is_mark(bytes, at))?;
    let start = bytes.get(..mark)?.iter().rposition(u8::is_ascii_whitespace).unwrap_or(0);
    // A long number goes on after a space.
    let is_end = |&at: &usize| match bytes.get(at..) {
        Some([b' ', b'0'..=b'9' | b'A'..=b'Z', ..]) => false,
        _ => bytes.get(at).is_some_and(u8::is_ascii_whitespace),
    };
    let end = (mark..bytes.len()).find(is_end).unwrap_or(bytes.len());
    text.get(start..end).zip(text.get(end..))
}

/// Every token but a word has a digit, an `@`, a `://` or the dot of a host.
fn is_mark(bytes: &[u8], at: usize) -> bool {
    match bytes.get(at) {
        Some(b'0'..=b'9' | b'@') => true,
        Some(b':') => bytes.get(at + 1) == Some(&b'/'),
        Some(b'.') => bytes.split_at_checked(at + 1).is_some_and(may_be_host),
        _ => false,
    }
}

/// Goes by the text up to a dot, and the text after it.
fn may_be_host((before, after): (&[u8], &[u8])) -> bool {
    let letters = after.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    let (ending, rest) = after.split_at(letters);
    matches!(before, [.., b'w' | b'W', b'.'])
        || matches!(rest, [b'/' | b':' | 0x80.., ..])
        || DOMAINS.iter().any(|domain| domain.as_bytes().eq_ignore_ascii_case(ending))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::{Shape, tokens};

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4096, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn only_words_are_passed_over(
            text in r"(://|www\.|\.com|\.IO|\.u\x{212a}|\.md|ann|n|7| 2020| BUKB| GB33|é|给| |\n|[-@/?#:=.,\\]){0,12}",
        ) {
            let (mut expected, mut found) = (tokens::all(&text), Vec::new());
            expected.retain(|token| token.shape != Shape::Word);
            super::each(&text, &mut |token| found.push(token));
            prop_assert_eq!(found, expected);
        }
    }
}
