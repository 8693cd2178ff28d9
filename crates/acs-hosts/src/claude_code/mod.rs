//! Claude Code's hooks.

mod output;

use acs_core::json;
use acs_core::text::printable;
use acs_core::wire::{EndReason, ExitStatus, Object};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Dialect, Event, Occurrence, Response};

/// The member of a reply that the user is shown.
const WARNING: &str = "systemMessage";

/// The dialect of Claude Code.
#[derive(Clone, Copy, Debug)]
pub struct ClaudeCode;

#[derive(Deserialize)]
struct Input {
    session_id: String,
    cwd: Option<String>,
    #[serde(flatten)]
    event: HookEvent,
}

#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
enum HookEvent {
    SessionStart {
        source: Option<String>,
    },
    UserPromptSubmit {
        prompt: String,
        prompt_id: Option<String>,
    },
    PreToolUse {
        tool_name: String,
        tool_input: Object,
        tool_use_id: Option<String>,
    },
    PostToolUse(ToolOutcome),
    PostToolUseFailure(ToolOutcome),
    Stop {
        last_assistant_message: Option<String>,
    },
    SessionEnd,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct ToolOutcome {
    tool_name: String,
    tool_input: Option<Object>,
    tool_use_id: Option<String>,
    #[serde(alias = "error")]
    tool_response: Value,
}

/// What can still be made out of input that is refused as a whole.
#[derive(Deserialize)]
struct Outline {
    hook_event_name: String,
    #[serde(default)]
    tool_name: String,
}

impl Dialect for ClaudeCode {
    fn name(&self) -> &'static str {
        "claude-code"
    }

    fn read(&self, input: &[u8]) -> Result<Option<Event>, String> {
        let value = json::parse_repairing(&String::from_utf8_lossy(input))
            .map_err(|error| error.to_string())?;
        let Input { session_id, cwd, event } =
            serde_json::from_value(value).map_err(|error| format!("{:.200}", error.to_string()))?;
        let result = |outcome: ToolOutcome, status| Occurrence::Result {
            id: outcome.tool_use_id,
            tool: outcome.tool_name,
            arguments: outcome.tool_input,
            status,
            output: outcome.tool_response,
            replaceable: status == ExitStatus::Success,
        };
        let occurrence = match event {
            HookEvent::SessionStart { source } if source.as_deref() == Some("fork") => {
                Occurrence::Forked
            }
            HookEvent::SessionStart { .. } => Occurrence::Started,
            HookEvent::UserPromptSubmit { prompt, prompt_id } => {
                // The notice that a background task has ended comes as a prompt.
                let is_typed = !prompt.contains("<task-notification>");
                Occurrence::Prompt { turn: prompt_id, text: prompt, is_typed }
            }
            HookEvent::PreToolUse { tool_name, tool_input, tool_use_id } => {
                Occurrence::Call { id: tool_use_id, tool: tool_name, arguments: tool_input }
            }
            HookEvent::PostToolUse(outcome) => result(outcome, ExitStatus::Success),
            HookEvent::PostToolUseFailure(outcome) => result(outcome, ExitStatus::Failure),
            HookEvent::Stop { last_assistant_message } => {
                Occurrence::Stopped { answer: last_assistant_message }
            }
            HookEvent::SessionEnd => Occurrence::Ended(EndReason::Completed),
            HookEvent::Other => return Ok(None),
        };
        Ok(Some(Event { conversation: session_id, cwd, occurrence }))
    }

    fn write(&self, event: &Event, response: Response) -> Option<Value> {
        Some(match (&event.occurrence, response) {
            (_, Response::Proceed) => return None,
            (Occurrence::Call { .. }, Response::Replace(arguments)) => {
                before_tool(None, Some(arguments))
            }
            (Occurrence::Call { .. }, Response::Ask { reason, arguments }) => {
                before_tool(Some(("ask", &reason)), arguments)
            }
            (Occurrence::Call { .. }, Response::Block(reason)) => {
                before_tool(Some(("deny", &reason)), None)
            }
            (
                Occurrence::Result { tool, output, replaceable: true, .. },
                Response::Replace(edited),
            ) => after_tool(output::replaced(tool, output, edited)),
            (
                Occurrence::Result { tool, output, replaceable: true, .. },
                Response::Block(reason),
            ) => withhold(tool, output, &reason),
            (Occurrence::Prompt { .. }, Response::Block(reason)) => block_prompt(&reason),
            (_, Response::Block(reason) | Response::Ask { reason, .. }) => warn(&reason),
            (_, Response::Replace(_)) => warn("acs cannot apply an edit to this event."),
        })
    }

    fn add_warning(&self, written: Option<Value>, warning: &str) -> Value {
        let Some(Value::Object(mut reply)) = written else { return warn(warning) };
        let earlier = reply.get(WARNING).and_then(Value::as_str).map(|text| format!("{text} "));
        reply
            .insert(WARNING.to_owned(), (earlier.unwrap_or_default() + &printable(warning)).into());
        reply.into()
    }

    fn write_unread(&self, input: &[u8], reason: String) -> Option<Value> {
        let Outline { hook_event_name, tool_name } = serde_json::from_slice(input).ok()?;
        Some(match hook_event_name.as_str() {
            "PreToolUse" => before_tool(Some(("deny", &reason)), None),
            "PostToolUse" => withhold(&tool_name, &Value::Null, &reason),
            "UserPromptSubmit" => block_prompt(&reason),
            _ => warn(&reason),
        })
    }
}

/// Without a decision, the host's own permissions apply to the new input.
fn before_tool(decision: Option<(&str, &str)>, arguments: Option<Value>) -> Value {
    let mut reply = Object::from_iter([("hookEventName".to_owned(), "PreToolUse".into())]);
    if let Some((decision, reason)) = decision {
        reply.insert("permissionDecision".to_owned(), decision.into());
        reply.insert("permissionDecisionReason".to_owned(), printable(reason).into());
    }
    reply.extend(arguments.map(|arguments| ("updatedInput".to_owned(), arguments)));
    json!({"hookSpecificOutput": reply})
}

fn after_tool(output: Value) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": output}})
}

/// Blocking after a tool has run would still show its output to the model.
fn withhold(tool: &str, output: &Value, reason: &str) -> Value {
    let notice = format!("The tool ran, but its output is withheld. {}", printable(reason));
    match output::as_text(tool, output, &notice) {
        // With no shape to go by, all that is left is to end the turn before the model reads it.
        Value::Null => json!({"continue": false, "stopReason": printable(reason)}),
        replacement => after_tool(replacement),
    }
}

fn block_prompt(reason: &str) -> Value {
    json!({"decision": "block", "reason": printable(reason)})
}

fn warn(reason: &str) -> Value {
    json!({WARNING: printable(reason)})
}
