//! Stretches of words, by which copied text is known whatever its case, spacing and punctuation.

use std::ops::Range;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use percent_encoding::percent_decode_str;

use super::{lowercase, split};
use crate::print::{Key, Of, Print};

/// Fewer words than this meet by chance.
const WORDS: usize = 6;
/// A source keeps only every fourth passage, which still shows any copy of nine words.
const STRIDE: usize = 4;
const MAX_QUOTE_BYTES: usize = 600;
const MIN_ENCODED_BYTES: usize = 12;

/// Hands over the passages to keep of a source, while `visit` wants more.
pub(crate) fn of_source(key: &Key, text: &str, visit: impl FnMut(Print) -> bool) {
    scan(key, text, true, visit);
}

/// Hands over every passage of what may be a copy, while `visit` wants more.
pub(crate) fn of_copy(key: &Key, text: &str, visit: impl FnMut(Print) -> bool) {
    scan(key, text, false, visit);
}

/// Whether `text` is so long that it would have been known for a copy.
pub(crate) fn is_long(text: &str) -> bool {
    let mut spelled = split(text).filter(|(_, word)| word.contains(char::is_alphabetic));
    spelled.nth(WORDS + STRIDE - 2).is_some()
}

fn scan(key: &Key, text: &str, is_source: bool, mut visit: impl FnMut(Print) -> bool) {
    let stride = if is_source { STRIDE } else { 1 };
    let (mut window, mut count) = ([Print::default(); WORDS], 0_usize);
    for (gap, word) in split(text) {
        // The folders of a path recur without anything having been copied.
        count = if is_source && gap.contains('/') { 1 } else { count + 1 };
        window.copy_within(1.., 0);
        window[WORDS - 1] = key.print(Of::Token, &[&lowercase(word)]);
        let is_kept = count.checked_sub(WORDS).is_some_and(|past| past % stride == 0);
        if is_kept && !visit(key.join(Of::Passage, &window)) {
            return;
        }
    }
}

/// All the words of `text` as one fingerprint.
pub(crate) fn whole(key: &Key, of: Of, text: &str) -> Print {
    let text = lowercase(text);
    key.print(of, &Vec::from_iter(split(&text).map(|(_, word)| word)))
}

/// Where the text has something between quotation marks, by where each ends. One kind of marks may
/// stand within another.
pub(crate) fn quotations(text: &str) -> impl Iterator<Item = Range<usize>> {
    let kind = |c| ["'‘’", "\"“”", "`"].iter().position(|marks| marks.contains(c));
    let mut opened = [None; 3];
    let marks = text.match_indices(['\'', '"', '`', '‘', '’', '“', '”']);
    marks.filter_map(move |(at, mark)| {
        let (open, end) = (opened.get_mut(kind(mark)?)?, at + mark.len());
        let is_in_word = |beside: Option<char>| beside.is_some_and(char::is_alphanumeric);
        let start = open.filter(|start| at - start <= MAX_QUOTE_BYTES);
        if start.is_some() && !is_in_word(text.get(end..)?.chars().next()) {
            return Some(open.take()?..at);
        }
        // An apostrophe opens nothing.
        if !is_in_word(text.get(..at)?.chars().next_back()) {
            *open = Some(end);
        }
        None
    })
}

/// Whether a quotation is a key of a map that a program printed, as in `{'a': 1, 'b': 2}`.
pub(crate) fn is_key(text: &str, place: &Range<usize>) -> bool {
    let before = text.get(..place.start).and_then(|it| it.strip_suffix(['\'', '"']));
    let after = text.get(place.end..).and_then(|it| it.strip_prefix(['\'', '"']));
    text.starts_with(['{', '['])
        && before.is_some_and(|it| it.trim_end().ends_with(['{', ',']))
        && after.is_some_and(|it| it.starts_with(':'))
}

/// `text` without its percent escapes, and then whatever it holds in base64 or hexadecimal.
pub(crate) fn decoded(text: &str) -> String {
    let mut plain = percent_decode_str(text).decode_utf8_lossy().into_owned();
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '-' | '_');
    let runs = plain.split(|c| !is_base64(c)).flat_map(|run| {
        // A slash is either a digit or the end of a path's segment.
        std::iter::once(run).chain(run.split('/').filter(move |part| part.len() < run.len()))
    });
    let hidden: Vec<_> =
        runs.filter(|run| run.len() >= MIN_ENCODED_BYTES).filter_map(decode).collect();
    plain.extend(hidden.iter().flat_map(|text| ["\n", text]));
    plain
}

fn decode(run: &str) -> Option<String> {
    let base64 = || URL_SAFE_NO_PAD.decode(run.replace('+', "-").replace('/', "_")).ok();
    String::from_utf8(hex::decode(run).ok().or_else(base64)?).ok()
}
