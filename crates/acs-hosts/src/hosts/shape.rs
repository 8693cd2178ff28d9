//! Replacing a tool's output. Hosts ignore a replacement in any shape but the tool's own, and show
//! the model the original.

use std::mem::discriminant;

use serde_json::{Value, json};

/// Members that select an output's shape, rather than hold its content.
const TAGS: [&str; 3] = ["type", "status", "mode"];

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
    let is_identifier = |word: &str| {
        word.len() <= 32 && word.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
    };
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

fn has_shape_of(original: &Value, edited: &Value) -> bool {
    match (original, edited) {
        (Value::Array(before), Value::Array(after)) => {
            before.iter().zip(after).all(|(before, after)| has_shape_of(before, after))
        }
        (Value::Object(before), Value::Object(after)) => before.iter().all(|(name, before)| {
            after.get(name).is_some_and(|after| {
                if TAGS.contains(&name.as_str()) && before.is_string() {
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
    fn an_edit_that_breaks_the_shape_is_wrapped_in_it() {
        let output = json!({"stdout": "pin 1234", "stderr": "", "interrupted": false});
        let edited = json!({"stdout": "pin", "stderr": "", "interrupted": false});
        let wrap = |text: &str| json!({"wrapped": text});
        assert_eq!(kept(&output, edited.clone(), wrap), edited);
        assert_eq!(kept(&output, "pin".into(), wrap), wrap("pin"));
    }
}
