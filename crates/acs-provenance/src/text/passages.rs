//! Stretches of words, by which copied text is known whatever its case, spacing and punctuation.

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use percent_encoding::percent_decode_str;

use super::{lowercase, pieces};
use crate::print::{Key, Of, Print};

/// Fewer words than this meet by chance.
const WORDS: usize = 6;
/// A source keeps only every fourth passage, which still shows any copy of nine words.
const STRIDE: usize = 4;
const MAX_QUOTE_BYTES: usize = 600;
const MIN_ENCODED_BYTES: usize = 12;

/// Hands over the passages to keep of a source, while `visit` wants more.
pub(crate) fn of_source(key: &Key, text: &str, visit: impl FnMut(Print) -> bool) {
    scan(key, text, STRIDE, visit);
}

/// Hands over every passage of what may be a copy, while `visit` wants more.
pub(crate) fn of_copy(key: &Key, text: &str, visit: impl FnMut(Print) -> bool) {
    scan(key, text, 1, visit);
}

fn scan(key: &Key, text: &str, stride: usize, mut visit: impl FnMut(Print) -> bool) {
    let (mut window, mut count) = ([Print::default(); WORDS], 0_usize);
    for (gap, word) in words(text) {
        // The folders of a path recur without anything having been copied.
        count = if gap.contains('/') { 1 } else { count + 1 };
        window.rotate_left(1);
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
    key.print(of, &Vec::from_iter(words(&text).map(|(_, word)| word)))
}

fn words(text: &str) -> impl Iterator<Item = (&str, &str)> {
    pieces(text, |c| !c.is_alphanumeric())
}

/// Hands over the text around quotations, and the quotations, each with whether it is one.
pub(crate) fn by_quotes<'a>(text: &'a str, mut visit: impl FnMut(&'a str, bool)) {
    let is_mark = |c| matches!(c, '\'' | '"' | '`' | '‘' | '’' | '“' | '”');
    let kind = |mark| match mark {
        "‘" | "’" => "'",
        "“" | "”" => "\"",
        other => other,
    };
    let (mut done, mut open) = (0, None::<(usize, &str)>);
    for (at, mark) in text.match_indices(is_mark) {
        let end = at + mark.len();
        let before = text.get(..at).and_then(|before| before.chars().next_back());
        let after = text.get(end..).and_then(|after| after.chars().next());
        let ends_word = !after.is_some_and(char::is_alphanumeric);
        match open.filter(|(start, _)| at - start <= MAX_QUOTE_BYTES) {
            Some((start, opened)) if opened == kind(mark) && ends_word => {
                visit(text.get(done..start).unwrap_or_default(), false);
                visit(text.get(start..at).unwrap_or_default(), true);
                (done, open) = (end, None);
            }
            Some((_, opened)) if opened != kind(mark) => {}
            // An apostrophe opens nothing.
            _ if before.is_some_and(char::is_alphanumeric) => {}
            _ => open = Some((end, kind(mark))),
        }
    }
    visit(text.get(done..).unwrap_or_default(), false);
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
