//! What a glob may match. With no disk to look at, every answer errs towards "more".

use super::components;
use crate::symbolic::{FOUND_ALL, FOUND_SOME};
use crate::wildcard;

const WILDCARDS: [char; 10] = ['*', '?', '[', ']', '(', ')', '@', '!', FOUND_ALL, FOUND_SOME];

pub(crate) fn has_wildcard(text: &str) -> bool {
    text.contains(WILDCARDS)
}

/// Whether a pattern for one name picks out nothing in particular, as `*`, `.[!.]*` and
/// `!(keep)` do.
pub(crate) fn matches_everything(pattern: &str) -> bool {
    let mut in_class = false;
    let is_vague = |c: char| {
        in_class = (in_class || c == '[') && c != ']';
        in_class || matches!(c, '*' | '?' | '.' | ']' | FOUND_ALL)
    };
    pattern.starts_with("!(") || pattern.contains(['*', FOUND_ALL]) && pattern.chars().all(is_vague)
}

/// Whether `pattern` may name `path`, something above it or something below it.
pub(crate) fn may_overlap(pattern: &str, path: &str) -> bool {
    components(pattern)
        .zip(components(path))
        .take_while(|(pattern, _)| {
            !pattern.starts_with([FOUND_ALL, FOUND_SOME]) && *pattern != "**"
        })
        // A protected path may have wildcards of its own.
        .all(|(pattern, name)| {
            may_match(pattern, name) || name.contains('*') && may_match(name, pattern)
        })
}

/// Whether `pattern` may name something below `folder`, or the folder itself if that `is_entered`.
pub(crate) fn may_pass(pattern: &str, folder: &str, is_entered: bool) -> bool {
    components(pattern).count() + usize::from(is_entered) > components(folder).count()
        && may_overlap(pattern, folder)
}

/// Beyond plain stars, compares only what precedes the first wildcard and follows the last.
pub(crate) fn may_match(pattern: &str, name: &str) -> bool {
    let Some((head, rest)) = pattern.split_once(WILDCARDS) else { return pattern == name };
    if pattern.matches(WILDCARDS).all(|sign| sign == "*") {
        return wildcard::matches(pattern, name);
    }
    let tail = rest.rsplit_once(WILDCARDS).map_or(rest, |(_, tail)| tail);
    name.starts_with(head.trim_end_matches('+')) && name.ends_with(tail)
}
