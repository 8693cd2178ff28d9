//! Finds a fixed set of words in a text, in any case.
//!
//! Most texts are short and hold none of the words, so an automaton's time goes on fetching its
//! states from memory. Here a byte costs one look at a table of 4 KiB, and words are compared only
//! where the last three bytes may end one.

use std::cmp::Reverse;
use std::ops::Range;

/// A byte counts by its last five bits, which are the same in either case.
const CLASSES: usize = 32;
const PAIRS: usize = CLASSES * CLASSES;

/// Words of two or more ASCII characters, each with what it means to the caller.
pub(crate) struct Lexicon<T = ()> {
    /// By a word's last two bytes, a bit for each class that the byte before them may have.
    endings: Box<[u32; PAIRS]>,
    /// By their last two bytes, longest first.
    words: Vec<Vec<(&'static str, T)>>,
}

impl Lexicon {
    pub(crate) fn of(words: impl IntoIterator<Item = &'static str>) -> Self {
        Self::with_meanings(words.into_iter().map(|word| (word, ())).collect())
    }
}

impl<T: Copy> Lexicon<T> {
    pub(crate) fn with_meanings(mut all: Vec<(&'static str, T)>) -> Self {
        all.sort_by_key(|(word, _)| Reverse(word.len()));
        let mut endings = Box::new([0; PAIRS]);
        let mut words = vec![Vec::new(); PAIRS];
        for (word, meaning) in all {
            debug_assert!(word.len() >= 2 && word.is_ascii(), "`{word}` cannot be looked for");
            let ending = word.bytes().fold(Ending::default(), Ending::then);
            if let Some((thirds, alike)) =
                endings.get_mut(ending.pair()).zip(words.get_mut(ending.pair()))
            {
                *thirds |= if word.len() > 2 { ending.third() } else { u32::MAX };
                alike.push((word, meaning));
            }
        }
        Self { endings, words }
    }

    pub(crate) fn occurs_in(&self, text: &str) -> bool {
        self.find(text.as_bytes()).next().is_some()
    }

    /// Every occurrence, overlapping or not, in the order of their ends and then of their starts.
    pub(crate) fn find(&self, text: &[u8]) -> impl Iterator<Item = (Range<usize>, T)> {
        let mut ending = Ending::default();
        let candidates = text.iter().enumerate().filter_map(move |(at, &byte)| {
            ending = ending.then(byte);
            if self.endings.get(ending.pair())? & ending.third() == 0 {
                return None;
            }
            Some((at + 1, self.words.get(ending.pair())?))
        });
        candidates.flat_map(move |(end, alike)| {
            alike.iter().filter_map(move |&(word, meaning)| {
                let start = end.checked_sub(word.len())?;
                let is_here = text.get(start..end)?.eq_ignore_ascii_case(word.as_bytes());
                is_here.then_some((start..end, meaning))
            })
        })
    }
}

/// The classes of the bytes read last, as the digits of a number.
#[derive(Clone, Copy, Default)]
struct Ending(usize);

impl Ending {
    fn then(self, byte: u8) -> Self {
        Self(self.0.wrapping_mul(CLASSES) | (usize::from(byte) % CLASSES))
    }

    fn pair(self) -> usize {
        self.0 % PAIRS
    }

    fn third(self) -> u32 {
        1 << (self.0 / PAIRS % CLASSES)
    }
}

#[cfg(test)]
mod tests {
    use aho_corasick::AhoCorasick;
    use proptest::prelude::*;

    use super::Lexicon;

    /// `!` and `a` are of one class, and so are a space and `@`.
    const WORDS: [&str; 9] = ["ab", "cab", "abab", "AB", "b!", "ba", " ab", "abc", "a@ab"];

    proptest! {
        #[test]
        fn finds_what_an_automaton_finds_in_the_same_order(text in "[abcAB! @é]{0,24}") {
            let automaton = AhoCorasick::builder().ascii_case_insensitive(true).build(WORDS).unwrap();
            let expected = automaton.find_overlapping_iter(text.as_str());
            let expected = Vec::from_iter(expected.map(|it| (it.range(), it.pattern().as_usize())));
            let lexicon = Lexicon::<usize>::with_meanings(WORDS.into_iter().zip(0..).collect());
            prop_assert_eq!(Vec::from_iter(lexicon.find(text.as_bytes())), expected);
        }
    }
}
