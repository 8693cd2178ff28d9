//! Checking and applying the edits of a modify.
//!
//! The Guardian tries its edits before it sends them and the client makes them, with the same code.

mod targets;

use serde_json::{Value, json};

use crate::wire::{HookKind, Method, Modifications};

/// What a redaction leaves when it names no replacement.
const DEFAULT_REPLACEMENT: &str = "[REDACTED]";

/// Why edits cannot be made. The action must then not go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EditError {
    /// Two edits touch the same value, or one touches a part of the other's.
    #[error("the edits of `{0}` and `{1}` overlap")]
    Overlap(String, String),
    /// A redaction's path is not a JSON Pointer to a part of the payload.
    #[error("`{0}` points at nothing that can be redacted")]
    NoSuchTarget(String),
    /// A path makes sense both from the payload and from the call's arguments.
    #[error("`{0}` could mean two different values")]
    Ambiguous(String),
    /// This kind of edit has no meaning for the step.
    #[error("`{0}` cannot be applied to this step")]
    Unsupported(&'static str),
}

/// `payload`, sent under `method`, with `modifications` made.
///
/// Redaction paths start at the payload. For a tool call they may also start at its unwrapped
/// arguments, since implementations differ: `/arguments/command/value` and `/command` are the same.
pub fn apply(
    method: &Method,
    payload: &Value,
    modifications: &Modifications,
) -> Result<Value, EditError> {
    let mut edited = payload.clone();
    match modifications {
        Modifications::Replace(text) => {
            let (member, content) = replacement(method, payload, text)
                .ok_or(EditError::Unsupported("modified_content"))?;
            set(&mut edited, &[member.to_owned()], content)?;
        }
        Modifications::Edit { redactions, overrides } => {
            for (path, value) in targets::resolve(method, payload, redactions, overrides)? {
                set(&mut edited, &path, value)?;
            }
        }
    }
    if *method == Method::Hook(HookKind::ToolCallRequest) {
        forget_stale_command(payload, &mut edited);
    }
    Ok(edited)
}

/// The member that holds a hook's content, and what it becomes.
fn replacement(method: &Method, payload: &Value, text: &str) -> Option<(&'static str, Value)> {
    let Method::Hook(kind) = method else { return None };
    let with_label_kept = |member| {
        let mut data = payload.get(member)?.as_object()?.clone();
        data.insert("value".to_owned(), text.into());
        Some((member, data.into()))
    };
    match kind {
        HookKind::UserMessage | HookKind::AgentResponse => {
            Some(("content", json!([{"type": "text", "value": text}])))
        }
        HookKind::ToolCallResult => Some(("outputs", json!([{"value": text}]))),
        HookKind::KnowledgeRetrieval | HookKind::MemoryContextRetrieval => {
            Some(("results", json!([{"value": text}])))
        }
        HookKind::MemoryStore => with_label_kept("content"),
        HookKind::PostCompact => with_label_kept("summary"),
        _ => None,
    }
}

/// Creates missing members on the way, because an override may add an argument.
fn set(root: &mut Value, path: &[String], value: Value) -> Result<(), EditError> {
    let slot = path.iter().try_fold(root, |parent, name| match parent {
        Value::Object(members) => Some(members.entry(name).or_insert_with(|| json!({}))),
        Value::Array(items) => items.get_mut(name.parse::<usize>().ok()?),
        _ => None,
    });
    *slot.ok_or_else(|| EditError::NoSuchTarget(targets::pointer(path)))? = value;
    Ok(())
}

/// `raw_command` repeats the arguments. Left as it was, it would offer the unedited call.
fn forget_stale_command(original: &Value, edited: &mut Value) {
    if original.get("arguments") != edited.get("arguments")
        && let Some(members) = edited.as_object_mut()
    {
        members.remove("raw_command");
    }
}
