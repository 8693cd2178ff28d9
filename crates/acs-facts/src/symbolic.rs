//! Text with holes in it.
//!
//! What only running a command would show is written as one of Unicode's noncharacters. Such
//! text can be joined, split, piped and parsed again like any other, and the holes travel along.

use std::borrow::Cow;
use std::collections::BTreeSet;

/// Any text at all, including none.
pub(crate) const UNKNOWN: char = '\u{FDD0}';
/// A generated piece of a file name, such as a process id: never empty, `..` or with a slash.
pub(crate) const GENERATED: char = '\u{FDD1}';
/// A top-level folder that stands for the home, when the workspace does not say where that is.
pub(crate) const HOME: char = '\u{FDD2}';
/// A path component for everything that a search of the folder before it finds, at any depth.
pub(crate) const FOUND_ALL: char = '\u{FDD3}';
/// The same, for a search that picks only some entries.
pub(crate) const FOUND_SOME: char = '\u{FDD4}';
/// The boundary between two elements of a list.
pub(crate) const SEPARATOR: char = '\u{FDD5}';

/// A line that is unknown as a path, but that raises no question as a script. It stands for text
/// that the call did not make, and that is no more in view than a script on the disk.
pub(crate) const UNSEEN_LINE: &str = ":\u{FDD0}\n";

/// How that line starts.
pub(crate) const UNSEEN: &str = ":\u{FDD0}";

/// Each of these, after an [`UNKNOWN`], says which of a call's origins the text is from. They are
/// the last of Unicode's characters for private use.
const MARKS: std::ops::RangeInclusive<char> = '\u{10F000}'..='\u{10FFFD}';

pub(crate) fn is_symbol(c: char) -> bool {
    (UNKNOWN..=SEPARATOR).contains(&c) || is_mark(c)
}

pub(crate) fn is_mark(c: char) -> bool {
    MARKS.contains(&c)
}

pub(crate) fn mark(index: usize) -> Option<char> {
    MARKS.clone().nth(index)
}

pub(crate) fn index_of(mark: char) -> usize {
    (mark as usize).saturating_sub(*MARKS.start() as usize)
}

pub(crate) fn marks(text: &str) -> impl Iterator<Item = char> {
    if text.is_ascii() { "" } else { text }.chars().filter(|c| is_mark(*c))
}

/// An unknown line from the same origins as `text`.
pub(crate) fn blur(text: &str) -> String {
    let marks: BTreeSet<_> = marks(text).collect();
    [UNKNOWN].into_iter().chain(marks).chain(['\n']).collect()
}

/// Whether `text` is a hole and nothing else.
pub(crate) fn is_unknown(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c == UNKNOWN || is_mark(c))
}

/// The lines of `text` that are a hole and nothing else.
pub(crate) fn unknown_lines(text: &str) -> impl Iterator<Item = &str> {
    if text.is_ascii() { "" } else { text }.lines().filter(|line| is_unknown(line.trim()))
}

/// Whether a line is a hole, or one that stands for unseen text.
pub(crate) fn is_hole(line: &str) -> bool {
    is_unknown(line.trim().trim_start_matches(':'))
}

/// Admits text from outside, which must not be able to forge a symbol.
pub(crate) fn admit(text: &str) -> Cow<'_, str> {
    if !text.is_ascii() && text.contains(is_symbol) {
        text.replace(is_symbol, &UNKNOWN.to_string()).into()
    } else {
        text.into()
    }
}

/// The start of `text`, for people to read.
pub(crate) fn display(text: &str) -> String {
    const MAX_CHARS: usize = 256;

    let length = text.len().min(MAX_CHARS);
    if let Some(plain) = text.get(..length).filter(|start| start.is_ascii()) {
        return plain.to_owned();
    }
    let mut shown = String::with_capacity(length);
    for c in text.trim_end_matches([FOUND_ALL, FOUND_SOME]).chars().take(MAX_CHARS) {
        match c {
            HOME => {
                shown.pop();
                shown.push('~');
            }
            c if is_mark(c) => {}
            c if is_symbol(c) => shown.push('…'),
            c => shown.push(c),
        }
    }
    shown
}
