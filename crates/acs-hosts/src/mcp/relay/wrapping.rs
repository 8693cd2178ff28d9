//! The copy of a message that the Guardian judges, and the way back for its edits.

use acs_core::wire::{McpMethod, Object, WrappedMcp};

use super::copies;
use crate::mcp::guard::Edit;
use crate::mcp::message::Message;

/// A hello must list every method, so one that no known revision has is wrapped as this.
pub(super) const OTHER: &str = "x_other";

/// Every method of revisions 2025-06-18, 2025-11-25 and 2026-07-28, and of the tasks extension.
pub(in crate::mcp) const METHODS: [&str; 37] = [
    "completion/complete",
    "elicitation/create",
    "initialize",
    "logging/setLevel",
    "notifications/cancelled",
    "notifications/elicitation/complete",
    "notifications/initialized",
    "notifications/message",
    "notifications/progress",
    "notifications/prompts/list_changed",
    "notifications/resources/list_changed",
    "notifications/resources/updated",
    "notifications/roots/list_changed",
    "notifications/subscriptions/acknowledged",
    "notifications/tasks",
    "notifications/tasks/status",
    "notifications/tools/list_changed",
    "ping",
    "prompts/get",
    "prompts/list",
    "resources/list",
    "resources/read",
    "resources/subscribe",
    "resources/templates/list",
    "resources/unsubscribe",
    "roots/list",
    "sampling/createMessage",
    "server/discover",
    "subscriptions/listen",
    "tasks/cancel",
    "tasks/get",
    "tasks/list",
    "tasks/result",
    "tasks/update",
    "tools/call",
    "tools/list",
    OTHER,
];

/// The member in which the proxy tells the Guardian what a message does not.
const NOTES: &str = "x_proxy";

/// Handles that only go back to whoever made them. They can look like secrets, and no model reads
/// them.
const OPAQUE: [&str; 10] = [
    "/params/_meta/progressToken",
    "/params/cursor",
    "/params/elicitationId",
    "/params/progressToken",
    "/params/requestState",
    "/params/taskId",
    "/result/nextCursor",
    "/result/requestState",
    "/result/task/taskId",
    "/result/taskId",
];

/// `method` is that of the message, or of the request that it answers.
pub(super) fn wrap(
    method: &str,
    message: &Message,
    mut notes: Object,
) -> Result<WrappedMcp, String> {
    let mut copy = message.json().as_object().cloned().unwrap_or_default();
    if copy.contains_key(NOTES) {
        return Err(format!("only the proxy may write `{NOTES}`"));
    }
    copy.retain(|name, value| name != "params" || !value.is_null());
    let mut outer = method;
    if !METHODS.contains(&method) {
        outer = OTHER;
        notes.insert("method".to_owned(), method.into());
        copy.entry("method").and_modify(|inner| *inner = OTHER.into());
    }
    if message.tool().is_some()
        && let Some(name) = copy.get_mut("params").and_then(|params| params.get_mut("name"))
        && let Some(judged) = notes.remove("tool")
    {
        *name = judged;
    }
    if !notes.is_empty() {
        copy.insert(NOTES.to_owned(), notes.into());
    }
    WrappedMcp::new(McpMethod::new(outer), copy.into()).map_err(|cause| cause.to_string())
}

/// Makes in `message` the edits that the Guardian made in its wrapped copy.
pub(super) fn edit(message: &mut Message, edit: Option<Edit>) -> Result<(), String> {
    let Some(Edit { sent, mut edited }) = edit else { return Ok(()) };
    let name = Some("/params/name").filter(|name| sent.pointer(name) == edited.pointer(name));
    for kept in OPAQUE.into_iter().chain(name) {
        if let Some(slot) = edited.pointer_mut(kept) {
            *slot = message.at(kept).clone();
        }
    }
    copies::reconcile(&sent, &mut edited)
        .map_err(|cause| format!("an edit cannot be made in both copies of the result: {cause}"))?;
    for member in ["/params", "/result", "/error"] {
        if let Some(value) = edited.pointer_mut(member) {
            message.set(member, value.take());
        }
    }
    Ok(())
}
