//! The text that edits have taken out of values, and finding it again in other words.

use std::collections::HashSet;
use std::ops::Range;

use aho_corasick::{AhoCorasick, BuildError, MatchKind};

pub(super) const MARKER: &str = "[ACS-REDACTED:copy]";
/// Text of this length is found within any word. Shorter text is in too many by chance.
const DISTINCT_BYTES: usize = 4;
/// A shorter part of a word says nothing by itself.
const MIN_PART_BYTES: usize = 3;

pub(super) struct Removed(AhoCorasick);

/// The words of `before` that `after` has lost, and the parts of them that it has.
pub(super) fn between(before: &[String], after: &[String]) -> Result<Vec<String>, BuildError> {
    let [old, new] = [before, after]
        .map(|texts| texts.iter().flat_map(|text| words(text)).collect::<HashSet<_>>());
    let mut lost: Vec<_> = old.difference(&new).copied().collect();
    // A word that was edited within leaves its other parts behind, as new words.
    let left = AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostLongest)
        .build(new.difference(&old))?;
    let mut parts: Vec<_> = (lost.iter())
        .flat_map(|word| around(word, left.find_iter(word).map(|found| found.range())))
        .collect();
    // Or else they are joined to what came in its place.
    if let ([before], [after]) = (before, after) {
        parts.extend(words(differing(before, after)));
    }
    let parts = parts.into_iter().map(|part| part.trim_matches(|c: char| !c.is_alphanumeric()));
    lost.extend(parts.filter(|part| part.len() >= MIN_PART_BYTES && !new.contains(part)));
    Ok(lost.into_iter().map(str::to_owned).collect())
}

impl Removed {
    pub(super) fn new(pieces: &HashSet<String>) -> Result<Self, BuildError> {
        AhoCorasick::new(pieces).map(Self)
    }

    /// `text` with a marker wherever it has any.
    pub(super) fn erase(&self, text: &str) -> String {
        let found = self.0.find_overlapping_iter(text).map(|found| found.range());
        let mut runs: Vec<Range<usize>> = Vec::new();
        // They come in the order of their ends.
        for mut run in found.filter(|run| run.len() >= DISTINCT_BYTES || stands_apart(text, run)) {
            while let Some(earlier) = runs.pop_if(|earlier| earlier.end >= run.start) {
                run.start = run.start.min(earlier.start);
            }
            runs.push(run);
        }
        around(text, runs).join(MARKER)
    }
}

/// An address or a number with dashes is one word.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"-_.@+".contains(c));
    words.map(|word| word.trim_end_matches('.')).filter(|word| !word.is_empty())
}

/// What is left of `before` without the start and the end that `after` has too.
fn differing<'a>(before: &'a str, after: &str) -> &'a str {
    let (mut old, mut new) = (before.chars(), after.chars());
    while old.clone().next().is_some_and(|c| new.as_str().starts_with(c)) {
        (_, _) = (old.next(), new.next());
    }
    while old.clone().next_back().is_some_and(|c| new.as_str().ends_with(c)) {
        (_, _) = (old.next_back(), new.next_back());
    }
    old.as_str()
}

/// The stretches of `text` before, between and after `runs`.
fn around(text: &str, runs: impl IntoIterator<Item = Range<usize>>) -> Vec<&str> {
    let mut start = 0;
    let runs = runs.into_iter().chain(std::iter::once(text.len()..text.len()));
    runs.filter_map(|run| text.get(std::mem::replace(&mut start, run.end)..run.start)).collect()
}

/// Whether no digit joins a digit of the run, and no letter a letter.
fn stands_apart(text: &str, run: &Range<usize>) -> bool {
    let joins = |at: usize| {
        let (left, right) = text.split_at_checked(at).unwrap_or_default();
        left.chars().next_back().zip(right.chars().next()).is_some_and(|(left, right)| {
            let kinds = [char::is_ascii_digit, char::is_ascii_alphabetic];
            kinds.iter().any(|is_kind| is_kind(&left) && is_kind(&right))
        })
    };
    !joins(run.start) && !joins(run.end)
}
