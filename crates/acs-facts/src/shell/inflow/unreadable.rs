//! A script that does not parse, in which whatever may be a literal is taken for one.

use super::Ranges;
use super::roles::Role;
use crate::secrets::mentions_secret_file;

const BREAKS: [char; 8] = [' ', '\t', '\n', ';', '&', '|', '<', '>'];

/// What is quoted, assigned or printed, and all that follows a `<<`, but for the file's name.
pub(super) fn literals(script: &str) -> Ranges {
    let document = script.find("<<").unwrap_or(script.len());
    let mut found = Ranges::new();
    let (mut quote, mut is_operand, mut start) = (None, false, 0);
    for piece in script.split_inclusive(BREAKS) {
        let word = piece.trim_end_matches(BREAKS);
        let is_marked = word.contains(['=', '\'', '"']);
        let is_data = quote.is_some() || is_operand || start > document;
        if is_marked || is_data && !word.is_empty() && !mentions_secret_file(word) {
            found.push(start..start + word.len());
        }
        for c in word.chars().filter(|c| matches!(c, '\'' | '"')) {
            quote = if quote == Some(c) { None } else { quote.or(Some(c)) };
        }
        is_operand |= matches!(Role::of(word), Role::Printer | Role::Editor);
        is_operand &= quote.is_some() || !piece.ends_with(['\n', ';', '&', '|']);
        start += piece.len();
    }
    found
}
