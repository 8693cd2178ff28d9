//! Replacing a tool's output. Hosts ignore a replacement in any shape but the tool's own, and show
//! the model the original.

use std::mem::discriminant;

use serde_json::{Value, json};

/// Members whose text is one of a few words in a host's own tools, rather than content.
#[rustfmt::skip]
const TAGS: [&str; 23] = [
    "action", "cell_type", "disabledReason", "edit_mode", "folder_audience", "kind", "level",
    "method", "mode", "notText", "old_cell_type", "outcome", "rail", "rel", "role", "scope",
    "service_tier", "severity", "status", "taskType", "type", "unanswered", "verdict",
];

/// An edited output, which `wrap` puts in the original's shape if the edit did not keep that.
pub(super) fn kept(original: &Value, edited: Value, wrap: impl FnOnce(&str) -> Value) -> Value {
    if has_shape_of(original, &edited) { edited } else { wrap(&as_text(edited)) }
}

pub(super) fn as_text(output: Value) -> String {
    match output {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

/// An MCP result's `content` that says `text`.
pub(super) fn mcp_content(text: &str) -> Value {
    json!([{"type": "text", "text": text}])
}

/// What the model reads in place of an output.
pub(super) fn withheld(reason: &str) -> String {
    format!("The tool ran, but its output is withheld. {reason}")
}

/// The same for an edited output, on a host that can only put an error in an output's place.
pub(super) fn edited_as_error(edited: Value) -> String {
    format!("The tool ran. This is its output, as acs has edited it:\n{}", as_text(edited))
}

/// An output in the shape of `value` that says `text` and nothing of it. Names and tags that a
/// program would not have chosen are content too.
pub(super) fn overwrite(value: &Value, text: &str) -> Value {
    let member = |(name, value): (&String, &Value)| {
        let is_tag = TAGS.contains(&name.as_str()) && value.as_str().is_some_and(is_identifier);
        (name.clone(), if is_tag { value.clone() } else { overwrite(value, text) })
    };
    match value {
        Value::String(_) => text.into(),
        Value::Number(_) => 0.into(),
        Value::Array(items) => items.iter().take(1).map(|item| overwrite(item, text)).collect(),
        Value::Object(members) => {
            members.iter().filter(|(name, _)| is_identifier(name)).map(member).collect()
        }
        Value::Bool(_) | Value::Null => value.clone(),
    }
}

fn is_identifier(word: &str) -> bool {
    word.len() <= 32
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

fn has_shape_of(original: &Value, edited: &Value) -> bool {
    match (original, edited) {
        (Value::Array(before), Value::Array(after)) => {
            before.iter().zip(after).all(|(before, after)| has_shape_of(before, after))
        }
        (Value::Object(before), Value::Object(after)) => before.iter().all(|(name, before)| {
            after.get(name).is_some_and(|after| {
                if TAGS.contains(&name.as_str()) && before.as_str().is_some_and(is_identifier) {
                    before == after
                } else {
                    has_shape_of(before, after)
                }
            })
        }),
        _ => discriminant(original) == discriminant(edited),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_tools_output_keeps_its_shape_and_none_of_its_text() {
        let output = json!({"status": "completed", "hits": 2, "ann@example.com": 1, "mode": "on leave", "content": [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]});
        let expected = json!({"status": "completed", "hits": 0, "mode": "gone", "content": [{"type": "text", "text": "gone"}]});
        assert_eq!(overwrite(&output, "gone"), expected);
    }

    #[test]
    fn members_and_words_that_a_hosts_schema_demands_are_kept() {
        let usage = |tokens| json!({"service_tier": "standard", "cache_creation": {"ephemeral_1h_input_tokens": tokens}});
        let output = json!({"usage": usage(7), "cell_type": "code", "sha256": "ab"});
        let expected = json!({"usage": usage(0), "cell_type": "code", "sha256": "gone"});
        assert_eq!(overwrite(&output, "gone"), expected);
    }

    #[test]
    fn an_edit_that_breaks_the_shape_is_wrapped_in_it() {
        let output = json!({"stdout": "pin 1234", "stderr": "", "interrupted": false});
        let edited = json!({"stdout": "pin", "stderr": "", "interrupted": false});
        let wrap = |text: &str| json!({"wrapped": text});
        assert_eq!(kept(&output, edited.clone(), wrap), edited);
        assert_eq!(kept(&output, "pin".into(), wrap), wrap("pin"));
    }
}
