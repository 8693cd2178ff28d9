//! Keeps the content of a file of secrets out of a call's record, and what was done to it in.

use std::ops::Range;

use serde_json::Value;

use super::{marker, mentions_secret_file};
use crate::patch;
use crate::shell::inflow;

const COMMANDS: [&str; 5] = ["command", "cmd", "raw_command", "script", "args"];
/// Arguments that a command reads.
const INPUTS: [&str; 2] = ["stdin", "input"];
/// Endings of the names of arguments that say where, rather than what.
#[rustfmt::skip]
const PLACES: [&str; 14] = [
    "path", "paths", "file", "files", "filename", "file_name", "dir", "cwd", "glob", "uri", "url",
    "dest", "destination", "target",
];
/// Each argument looks at all the others. Among more than this, it assumes the worst instead.
const MAX_SIBLINGS: usize = 64;

/// Whether a call's arguments (bare values, by name) point at a file of secrets.
///
/// Content that only mentions one does not. Parses nothing and allocates nothing.
pub fn touches_secret_file<'a>(arguments: impl IntoIterator<Item = (&'a str, &'a Value)>) -> bool {
    arguments.into_iter().any(|(name, value)| touches(Role::of(name), value))
}

/// Whether an argument of this name is a command, or what a command reads.
pub fn may_be_run(name: &str) -> bool {
    Role::of(name) == Role::Command || name == "stdin"
}

/// Puts `[ACS-REDACTED:secret_file]` in place of the file's content in one argument of such a
/// call, and keeps what was done. `siblings` are all of the call's arguments, as they were.
///
/// A string is only ever replaced by a string.
pub fn withhold_secret_file<'a>(name: &str, value: &mut Value, siblings: &[(&'a str, &'a Value)]) {
    let is_crowded = siblings.len() > MAX_SIBLINGS;
    let few = || siblings.iter().take(MAX_SIBLINGS).copied();
    if name == "args"
        && let Some(items) = value.as_array_mut()
        && let Some(program) =
            few().find_map(|(name, value)| value.as_str().filter(|_| COMMANDS.contains(&name)))
    {
        return withhold_argv(Some(program), items);
    }
    let is_content = is_crowded
        || few().any(|(name, value)| is_secret_place(name, value))
        || INPUTS.contains(&name)
            && few().any(|(name, value)| COMMANDS.contains(&name) && touches(Role::Command, value));
    match value {
        // What a shell is given runs, however much it looks like a patch.
        Value::String(script)
            if name == "raw_command"
                || COMMANDS.contains(&name) && few().any(|(name, _)| name == "raw_command") =>
        {
            blank(script, inflow::in_script(script));
        }
        _ => withhold(Role::of(name), value, is_content),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Command,
    Place,
    Content,
}

impl Role {
    fn of(name: &str) -> Self {
        let ends_with = |ending: &&str| {
            let tail = name.get(name.len().saturating_sub(ending.len())..);
            tail.is_some_and(|tail| tail.eq_ignore_ascii_case(ending))
        };
        if COMMANDS.iter().any(|command| name.eq_ignore_ascii_case(command)) {
            Self::Command
        } else if PLACES.iter().any(ends_with) {
            Self::Place
        } else {
            Self::Content
        }
    }
}

fn touches(role: Role, value: &Value) -> bool {
    match value {
        Value::String(text) if patch::is_patch(text) => patch::secret_lines(text).next().is_some(),
        Value::String(text) => role != Role::Content && mentions_secret_file(text),
        Value::Array(items) => items.iter().any(|item| touches(role, item)),
        Value::Object(members) => members.iter().any(|(name, value)| {
            role == Role::Place && mentions_secret_file(name) || touches(Role::of(name), value)
        }),
        _ => false,
    }
}

/// Whether a member says that the content beside it belongs to a file of secrets.
fn is_secret_place(name: &str, value: &Value) -> bool {
    let paths = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    Role::of(name) == Role::Place
        && paths.iter().filter_map(Value::as_str).any(mentions_secret_file)
}

fn withhold(role: Role, value: &mut Value, is_content: bool) {
    match (role, value) {
        (Role::Content, value) if is_content => blank_all(value),
        (_, Value::String(text)) if patch::is_patch(text) => {
            blank(text, patch::secret_lines(text).collect());
        }
        (Role::Command, Value::String(script)) => blank(script, inflow::in_script(script)),
        (Role::Command, Value::Array(items)) if items.iter().all(|item| !item.is_object()) => {
            withhold_argv(None, items);
        }
        (_, Value::Array(items)) => {
            items.iter_mut().for_each(|item| withhold(role, item, is_content));
        }
        (_, Value::Object(members)) => {
            let is_content =
                is_content || members.iter().any(|(name, value)| is_secret_place(name, value));
            for (name, value) in members {
                // `"files": {".env": …}`
                match role == Role::Place && mentions_secret_file(name) {
                    true => blank_all(value),
                    false => withhold(Role::of(name), value, is_content),
                }
            }
        }
        _ => {}
    }
}

fn withhold_argv(program: Option<&str>, items: &mut [Value]) {
    let words = items.iter().map(|item| item.as_str().unwrap_or_default());
    let found = inflow::in_argv(&program.into_iter().chain(words).collect::<Vec<_>>());
    for (item, ranges) in items.iter_mut().zip(found.into_iter().skip(program.iter().len())) {
        if let Value::String(text) = item {
            blank(text, ranges);
        }
    }
}

fn blank_all(value: &mut Value) {
    match value {
        Value::String(text) if !text.is_empty() => {
            text.clear();
            marker::push(text, marker::SECRET_FILE);
        }
        Value::Array(items) => items.iter_mut().for_each(blank_all),
        Value::Object(members) => members.values_mut().for_each(blank_all),
        _ => {}
    }
}

/// Puts one marker in place of each run of ranges that touch.
fn blank(text: &mut String, mut ranges: Vec<Range<usize>>) {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by_key(|range| range.start);
    let mut kept = String::new();
    let mut copied = 0;
    for range in ranges {
        if range.start > copied || kept.is_empty() {
            kept.push_str(text.get(copied..range.start).unwrap_or_default());
            marker::push(&mut kept, marker::SECRET_FILE);
        }
        copied = copied.max(range.end);
    }
    kept.push_str(text.get(copied..).unwrap_or_default());
    *text = kept;
}
