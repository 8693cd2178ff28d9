//! Finding in text the things whose origin can be traced.

pub(crate) mod marks;
pub(crate) mod moments;
pub(crate) mod orders;
pub(crate) mod passages;
pub(crate) mod pointers;
pub(crate) mod records;
pub(crate) mod requests;
pub(crate) mod tokens;
pub(crate) mod tools;

use std::borrow::Cow;

use serde_json::Value;

const END_BYTES: usize = 4 << 10;

/// Every string and number in a value, and every member's name that is data.
pub(crate) fn scalars<'a>(value: &'a Value, each: &mut impl FnMut(Cow<'a, str>)) {
    match value {
        Value::String(text) => each(text.into()),
        Value::Number(number) => each(number.to_string().into()),
        Value::Array(items) => items.iter().for_each(|item| scalars(item, each)),
        Value::Object(members) => {
            for (name, member) in members {
                if !is_field_name(name) {
                    each(name.into());
                }
                scalars(member, each);
            }
        }
        Value::Null | Value::Bool(_) => {}
    }
}

/// Whether any of a value's [`scalars`] is wanted.
pub(crate) fn holds(value: &Value, is_wanted: impl Fn(&str) -> bool) -> bool {
    let mut is_found = false;
    scalars(value, &mut |text| is_found = is_found || is_wanted(&text));
    is_found
}

pub(crate) fn is_filled(value: &Value) -> bool {
    holds(value, |text| !text.trim().is_empty())
}

/// A message, or the two ends of a long one: the user speaks before or after what they paste.
pub(crate) fn ends(message: &str) -> impl Iterator<Item = &str> {
    let parts = if message.len() > 2 * END_BYTES {
        let start = message.get(..message.floor_char_boundary(END_BYTES));
        [start, message.get(message.ceil_char_boundary(message.len() - END_BYTES)..)]
    } else {
        [Some(message), None]
    };
    parts.into_iter().flatten()
}

/// Whether a member's name is one that a programmer chose, unlike the keys of a map.
pub(crate) fn is_field_name(name: &str) -> bool {
    name.len() <= 40 && name.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte))
}

/// The words of a name such as `sendEmail` or `file_id`, in lower case.
pub(crate) fn name_words(name: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(32);
    let mut follows_lower = false;
    for c in name.chars().take(200) {
        if c.is_uppercase() && follows_lower {
            spaced.push(' ');
        }
        follows_lower = c.is_lowercase();
        spaced.extend(c.to_lowercase());
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// Whether `word` is in a list that is written with spaces between its words.
pub(crate) fn among(list: &str, word: &str) -> bool {
    list.contains(word) && list.split_ascii_whitespace().any(|listed| listed == word)
}

/// The same, in the singular or the plural.
pub(crate) fn is_one_of(list: &str, word: &str) -> bool {
    among(list, word) || word.strip_suffix('s').is_some_and(|one| among(list, one))
}

fn lowercase(text: &str) -> Cow<'_, str> {
    match text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        true => text.into(),
        false => text.to_lowercase().into(),
    }
}

/// Chinese, Japanese and Korean put no spaces around an address, so each character stands alone.
fn stands_alone(c: char) -> bool {
    ('\u{2e80}'..='\u{d7af}').contains(&c) || ('\u{ff00}'..='\u{ffef}').contains(&c)
}

/// The runs of letters and digits, each with the text since the one before.
fn split(text: &str) -> impl Iterator<Item = (&str, &str)> {
    pieces(text, |c| !c.is_alphanumeric())
}

/// The pieces between separators, each with the text since the piece before. No letter separates.
fn pieces(text: &str, separates: impl Fn(char) -> bool) -> impl Iterator<Item = (&str, &str)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let mut is_escaped = false;
        let start = rest.find(|c| {
            // Text that was quoted for a program has `\n` where a line ended.
            let is_escape =
                std::mem::replace(&mut is_escaped, c == '\\') && matches!(c, 'n' | 'r' | 't');
            !is_escape && !separates(c)
        })?;
        let (gap, from) = rest.split_at_checked(start)?;
        let first = from.chars().next()?;
        let end = if stands_alone(first) {
            first.len_utf8()
        } else {
            let letters = from.bytes().take_while(u8::is_ascii_alphabetic).count();
            let end = from.get(letters..)?.find(|c| separates(c) || stands_alone(c));
            end.map_or(from.len(), |end| letters + end)
        };
        let (piece, after) = from.split_at_checked(end)?;
        rest = after;
        Some((gap, piece))
    })
}
