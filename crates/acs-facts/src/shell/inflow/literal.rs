//! A word's value, and the way back from it to the script.

use std::ops::Range;

use crate::shell::syntax::{Span, Word};
use crate::symbolic::UNKNOWN;

pub(super) struct Literal<'a> {
    pub(super) word: &'a Word,
    /// Without quoting, and with [`UNKNOWN`] for each expansion.
    pub(super) text: String,
    /// Where each of the word's spans is in `text`.
    pieces: Vec<Range<usize>>,
}

impl<'a> Literal<'a> {
    pub(super) fn new(word: &'a Word, source: &str) -> Self {
        let mut text = String::new();
        let piece = |span: &Span| {
            let start = text.len();
            match span {
                Span::Text(range) => text.push_str(source.get(range.clone()).unwrap_or_default()),
                Span::Escape(_, c) => text.push(*c),
                Span::Expansion => text.push(UNKNOWN),
            }
            start..text.len()
        };
        let pieces = word.spans.iter().map(piece).collect();
        Self { word, text, pieces }
    }

    /// Where a range of `text` stands in the script, leaving out quotes and expansions.
    pub(super) fn locate(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let first = self.pieces.partition_point(|piece| piece.end <= range.start);
        let pieces = self.pieces.iter().zip(&self.word.spans).skip(first);
        pieces.take_while(move |(piece, _)| piece.start < range.end).filter_map(
            move |(piece, span)| match span {
                Span::Text(source) => {
                    let moved = |at: usize| source.start + (at - piece.start);
                    Some(moved(range.start.max(piece.start))..moved(range.end.min(piece.end)))
                }
                Span::Escape(source, _) => Some(source.clone()),
                Span::Expansion => None,
            },
        )
    }
}
