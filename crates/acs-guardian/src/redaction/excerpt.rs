//! Keeping only the ends of long content.

use serde_json::Value;

/// How much of one long string is kept.
pub(super) const STRING_BYTES: usize = 8 << 10;
/// After this much of one message, lists are cut short and strings keep very little.
const MESSAGE_BYTES: usize = 64 << 10;
const SHORT_STRING_BYTES: usize = 128;
/// A command is the action itself, and padding must not push a part of it out of the record.
const COMMAND_BYTES: usize = 1 << 20;

pub(super) fn shorten(value: &mut Value) {
    shorten_within(value, &mut MESSAGE_BYTES.clone(), false);
}

fn shorten_within(value: &mut Value, budget: &mut usize, is_command: bool) {
    *budget = budget.saturating_sub(4);
    match value {
        Value::String(text) if is_command => keep_ends(text, COMMAND_BYTES),
        Value::String(text) => {
            keep_ends(text, (*budget).clamp(SHORT_STRING_BYTES, STRING_BYTES));
            *budget = budget.saturating_sub(text.len());
        }
        Value::Array(items) => {
            let last = items.iter_mut().position(|item| {
                shorten_within(item, budget, is_command);
                *budget == 0 && !is_command
            });
            items.truncate(last.map_or(usize::MAX, |last| last + 1));
        }
        Value::Object(members) => {
            for (name, member) in members {
                shorten_within(
                    member,
                    budget,
                    is_command || matches!(name.as_str(), "command" | "cmd" | "raw_command"),
                );
            }
        }
        _ => {}
    }
}

fn keep_ends(text: &mut String, bytes: usize) {
    if text.len() > bytes {
        let middle = text.floor_char_boundary(bytes - bytes / 4)
            ..text.ceil_char_boundary(text.len() - bytes / 4);
        text.replace_range(middle.clone(), &format!("…[{} bytes]…", middle.len()));
    }
}
