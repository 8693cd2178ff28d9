//! Keeping the content of a file of secrets out of the store, and what was done to it in.

use acs_facts::secrets::mentions_secret_file;
use serde_json::Value;

pub(super) const WITHHELD: &str = "[ACS-REDACTED:secret_file]";

/// Endings of the names of arguments that say where, rather than what.
const PLACE_NAMES: [&str; 10] =
    ["path", "paths", "file", "files", "filename", "dir", "cwd", "glob", "uri", "url"];
const COMMAND_NAMES: [&str; 3] = ["command", "cmd", "raw_command"];
/// Words after which a command names the file that it fills.
const WRITERS: [&str; 5] = [">", ">>", "tee", "-a", "File:"];
/// Ways to fill a file that is named elsewhere in the command.
const EDITORS: [&str; 4] = ["sed -i", "perl -", "open(", "write"];

enum Role {
    Place,
    Command,
    Content,
}

/// Whether a call's arguments point at a file of secrets. Content that only mentions one does not.
pub(crate) fn touches_secret_file(payload: &Value) -> bool {
    arguments(payload).any(|(name, value)| !matches!(role(name), Role::Content) && mentions(value))
}

/// Takes the file's content out of a call or its result.
pub(super) fn withhold(payload: &mut Value) {
    for output in ["/outputs", "/result", "/error"] {
        payload.pointer_mut(output).into_iter().for_each(|output| *output = WITHHELD.into());
    }
    let is_command = arguments(payload).any(|(name, _)| matches!(role(name), Role::Command));
    payload
        .get_mut("raw_command")
        .into_iter()
        .for_each(|command| each_string(command, &withhold_if_written));
    for pointer in ["/arguments", "/params/arguments"] {
        for (name, value) in
            payload.pointer_mut(pointer).and_then(Value::as_object_mut).into_iter().flatten()
        {
            match role(name) {
                Role::Command => each_string(value, &withhold_if_written),
                Role::Content if !is_command => {
                    each_string(value, &|text| WITHHELD.clone_into(text))
                }
                Role::Content | Role::Place => {}
            }
        }
    }
}

/// A command that only reads the file holds none of it, and stays whole.
fn withhold_if_written(command: &mut String) {
    let spaced = command.replace('>', " > ");
    let words: Vec<_> = spaced.split_whitespace().collect();
    let is_edit = EDITORS.iter().any(|editor| command.contains(editor));
    let written = words
        .array_windows()
        .find(|[before, word]| (is_edit || WRITERS.contains(before)) && mentions_secret_file(word));
    if let Some([_, word]) = written {
        let is_path_char = |c: char| c.is_alphanumeric() || "/._~-".contains(c);
        let file = word
            .split(|c| !is_path_char(c))
            .find(|part| mentions_secret_file(part))
            .unwrap_or_default();
        *command = format!("{WITHHELD} > {file}");
    }
}

fn arguments(payload: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let named = payload
        .get("arguments")
        .or_else(|| payload.get("params")?.get("arguments"))
        .or_else(|| payload.get("params"));
    let named = named
        .and_then(Value::as_object)
        .into_iter()
        .flatten()
        .map(|(name, value)| (name.as_str(), value));
    named.chain(payload.get("raw_command").map(|command| ("raw_command", command)))
}

fn role(name: &str) -> Role {
    let name = name.to_ascii_lowercase();
    if COMMAND_NAMES.contains(&name.as_str()) {
        Role::Command
    } else if PLACE_NAMES.iter().any(|part| name.ends_with(part)) {
        Role::Place
    } else {
        Role::Content
    }
}

fn mentions(value: &Value) -> bool {
    match value {
        Value::String(text) => mentions_secret_file(text),
        Value::Array(items) => items.iter().any(mentions),
        Value::Object(members) => members.values().any(mentions),
        _ => false,
    }
}

fn each_string(value: &mut Value, change: &impl Fn(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_string(item, change)),
        Value::Object(members) => {
            members.values_mut().for_each(|member| each_string(member, change))
        }
        _ => {}
    }
}
