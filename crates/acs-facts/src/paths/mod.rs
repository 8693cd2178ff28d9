//! Paths, worked out from their spelling alone.

mod patterns;
mod places;

use std::borrow::Cow;

pub(crate) use patterns::{has_wildcard, matches_everything, may_match, may_overlap, may_pass};
pub(crate) use places::Places;

use crate::symbolic::{self, HOME, UNKNOWN};

/// Linux refuses longer paths, and the bound keeps a run of `cd`s from growing one for ever.
const MAX_PATH_BYTES: usize = 4096;

/// The absolute path, free of `.` and `..`, that `path` names when seen from `folder`.
pub(crate) fn resolve(folder: &str, path: &str) -> Option<String> {
    let start = if path.starts_with('/') { "/" } else { folder };
    // A line break is what is left when several possible outputs of a command run together.
    let is_vague = |text: &str| text.contains([UNKNOWN, '\n']);
    if !start.starts_with('/') || start.len() + path.len() > MAX_PATH_BYTES {
        return None;
    }
    if is_vague(start) || is_vague(path) {
        return None;
    }

    let mut kept = String::with_capacity(start.len() + 1 + path.len());
    for component in components(start).chain(components(path)) {
        match component {
            "." => {}
            // What lies above a home of unknown depth is no safer than the home.
            ".." if file_name(&kept).starts_with(HOME) => {}
            ".." => kept.truncate(kept.rfind('/').unwrap_or_default()),
            name => kept.extend(["/", name]),
        }
    }
    Some(if kept.is_empty() { "/".to_owned() } else { kept })
}

/// Whether `path` is `folder` or lies below it. Both are resolved.
pub(crate) fn is_within(path: &str, folder: &str) -> bool {
    below(path, folder).is_some()
}

/// The last component of a path.
pub(crate) fn file_name(path: &str) -> &str {
    components(path).next_back().unwrap_or_default()
}

/// What follows `folder` in `path`.
pub(crate) fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    (rest.is_empty() || rest.starts_with('/')).then_some(rest)
}

pub(crate) fn components(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/').filter(|component| !component.is_empty())
}

pub(crate) fn depth(path: &str) -> usize {
    components(path).count()
}

/// Whether a path starts at a Windows drive.
fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':'] | [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// A Windows path as if `C:` were the root, and each other drive a folder in it.
pub(crate) fn from_windows(path: &str) -> String {
    let path = path.replace('\\', "/");
    match path.split_once(':').filter(|_| has_drive(&path)) {
        Some(("C" | "c", rest)) => format!("/{}", rest.trim_start_matches('/')),
        Some((drive, rest)) => format!("/{}{rest}", drive.to_uppercase()),
        None => path,
    }
}

/// A path from a client, on whichever system that runs.
pub(crate) fn admit(path: &str) -> Cow<'_, str> {
    let path = symbolic::admit(path);
    if has_drive(&path) { from_windows(&path).into() } else { path }
}
