//! A cursor that only ever moves forward through a script.

use super::Span;
use crate::shell::limits::{Budget, MAX_DEPTH, Result, Unreadable};

pub(super) struct Reader<'text, 'budget> {
    pub(super) rest: &'text str,
    /// The offset in the script at which `rest` ends.
    pub(super) end: usize,
    /// Those of the word being read.
    pub(super) spans: Vec<Span>,
    pub(super) depth: usize,
    pub(super) budget: &'budget mut Budget,
}

impl<'text> Reader<'text, '_> {
    pub(super) fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub(super) fn next_char(&mut self) -> Option<char> {
        let next = self.peek()?;
        self.take(next.len_utf8());
        Some(next)
    }

    pub(super) fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    pub(super) fn eat_any(&mut self, prefixes: &[&'static str]) -> Option<&'static str> {
        prefixes.iter().copied().find(|prefix| self.eat(prefix))
    }

    pub(super) fn take(&mut self, bytes: usize) -> &'text str {
        let (taken, rest) = self.rest.split_at_checked(bytes).unwrap_or((self.rest, ""));
        self.rest = rest;
        taken
    }

    pub(super) fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'text str {
        self.take(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()))
    }

    /// What has been read since `self.rest` was `earlier`.
    pub(super) fn since(&self, earlier: &'text str) -> &'text str {
        earlier.get(..earlier.len().saturating_sub(self.rest.len())).unwrap_or_default()
    }

    pub(super) fn offset(&self) -> usize {
        self.end.saturating_sub(self.rest.len())
    }

    /// Notes that the last `bytes` bytes were plain text.
    pub(super) fn mark_text(&mut self, bytes: usize) {
        let end = self.offset();
        self.spans.push(Span::Text(end.saturating_sub(bytes)..end));
    }

    /// Skips spaces, continued lines and a comment, stopping at a line break.
    pub(super) fn skip_blanks(&mut self) {
        while self.eat_any(&[" ", "\t", "\\\n"]).is_some() {}
        if self.rest.starts_with('#') {
            self.take_while(|c| c != '\n');
        }
    }

    /// Reads something one level further in.
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Unreadable::TooDeep);
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// A reader for a piece that starts at offset `start` of the script.
    pub(super) fn piece(&mut self, text: &'text str, start: usize) -> Reader<'text, '_> {
        Reader {
            rest: text,
            end: start + text.len(),
            spans: Vec::new(),
            depth: self.depth,
            budget: self.budget,
        }
    }
}
