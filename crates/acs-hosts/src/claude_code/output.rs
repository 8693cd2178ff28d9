//! Replacing a tool's output. Claude Code ignores a replacement in any shape but the tool's own,
//! and shows the model the original.

use std::mem::discriminant;

use serde_json::{Value, json};

/// Members that select an output's shape, rather than hold its content.
const TAGS: [&str; 3] = ["type", "status", "mode"];

/// An edited output, in the original's shape if the edit did not keep that.
pub(super) fn replaced(tool: &str, original: &Value, edited: Value) -> Value {
    match edited {
        edited if has_shape_of(original, &edited) => edited,
        Value::String(text) => as_text(tool, original, &text),
        other => as_text(tool, original, &other.to_string()),
    }
}

/// An output that says `text` and nothing of `original`.
pub(super) fn as_text(tool: &str, original: &Value, text: &str) -> Value {
    match tool {
        "Bash" => json!({"stdout": text, "stderr": "", "interrupted": false}),
        "Read" => {
            let (path, lines) =
                (original.pointer("/file/filePath").and_then(Value::as_str), text.lines().count());
            json!({"type": "text", "file": {"filePath": path.unwrap_or_default(), "content": text, "numLines": lines, "startLine": 1, "totalLines": lines}})
        }
        _ if tool.starts_with("mcp__") => json!([{"type": "text", "text": text}]),
        _ => overwrite(original, text),
    }
}

/// Names and tags that a program would not have chosen are content too.
fn overwrite(value: &Value, text: &str) -> Value {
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
        assert_eq!(as_text("Agent", &output, "gone"), expected);
    }

    #[test]
    fn an_edit_that_breaks_the_shape_is_wrapped_in_it() {
        let output = json!({"stdout": "pin 1234", "stderr": "", "interrupted": false});
        let kept = json!({"stdout": "pin", "stderr": "", "interrupted": false});
        assert_eq!(replaced("Bash", &output, kept.clone()), kept);
        assert_eq!(replaced("Bash", &output, "pin".into()), kept);
    }
}
