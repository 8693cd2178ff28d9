//! Cursor. Only its event for commands is sure to ask: its SDK refuses an MCP call instead, and leaves
//! no way to approve it. It applies only some members of an edit and runs the call, so none is edited.

use acs_core::wire::{EndReason, ExitStatus, HookKind, Object, TurnOutcome};
use serde_json::{Value, json};

use super::{Delegation, Dialect, Host, Input, Read, present, shape, with_warning};
use crate::install::{Layout, TIMEOUT_SECONDS, Wiring};
use crate::places::OwnFolder;
use crate::places::Place::{Own, Project, System};
use crate::{Call, Event, Occurrence, Powers, Reply, Response, Setting, Subagent};

const SHELL: &str = "Shell";
/// Stands for the server where an event leaves it out.
const SOME_SERVER: &str = "unknown";

/// Cursor.
pub static CURSOR: Host = Host {
    name: "cursor",
    events: &[
        ("sessionStart", Powers::NONE),
        ("beforeSubmitPrompt", Powers::BLOCK),
        ("preToolUse", Powers::BLOCK),
        ("beforeShellExecution", Powers::ASK),
        ("beforeMCPExecution", Powers::BLOCK),
        ("beforeReadFile", Powers::BLOCK),
        ("postToolUse", Powers::EDIT),
        ("postToolUseFailure", Powers::NONE),
        ("subagentStart", Powers::BLOCK),
        ("subagentStop", Powers::NONE),
        ("preCompact", Powers::NONE),
        ("afterAgentResponse", Powers::NONE),
        ("stop", Powers::NONE),
        ("sessionEnd", Powers::NONE),
    ],
    lacks: &[HookKind::PostCompact, HookKind::SkillRegister, HookKind::SkillLoad],
    delegation: Delegation {
        tool: "Task",
        kind: ("subagent_type", "generalPurpose"),
        ends_with_call: false,
    },
    skill_tool: None,
    skill_folders: &[],
    server_lists: (&[Own("mcp.json"), Project(".cursor/mcp.json")], "mcpServers"),
    own_folder: OwnFolder { usual: ".cursor", moved_by: None },
    wiring: Wiring {
        user: Own("hooks.json"),
        project: Project(".cursor/hooks.json"),
        managed: Some(System(
            "etc/cursor/hooks.json",
            "Library/Application Support/Cursor/hooks.json",
        )),
        layout: Layout::Hooks { entry, versioned: true },
        other_settings: &[],
        off_switches: &[],
        probe,
    },
    dialect: Dialect { name: Input::event_name, read, write },
};

pub(super) fn has_sent(input: &Input) -> bool {
    input.has("/cursor_version")
}

pub(super) fn is_reported_again(event: &Event) -> bool {
    let has_own_event = |call: &Call| call.tool == SHELL || call.mcp_parts().is_some();
    event.name == "preToolUse"
        && matches!(&event.occurrence, Occurrence::Call(call) if has_own_event(call))
}

fn entry(_: &str, powers: Powers, command: &str) -> Value {
    json!({"command": command, "timeout": TIMEOUT_SECONDS, "failClosed": powers.block})
}

fn probe(conversation: &str, cwd: &str, command: &str) -> Value {
    json!({"hook_event_name": "beforeShellExecution", "conversation_id": conversation, "workspace_roots": [cwd], "command": command})
}

fn read(name: &str, input: &mut Input, powers: &mut Powers) -> Read {
    let root = input.owned("/workspace_roots/0");
    let mut setting = Setting {
        conversation: input.take("/conversation_id")?,
        cwd: input.owned("/cwd").or_else(|| root.clone()),
        root,
        model: input.model(),
        ..Setting::default()
    };
    if name.starts_with("subagent") {
        let (id, kind) = (input.owned("/subagent_id"), input.take("/subagent_type")?);
        setting.subagent = Some(Subagent { id, kind, has_own_conversation: true });
    }
    let of = |tool: &str, argument: &str, value: String| {
        let arguments = Some(Object::from_iter([(argument.to_owned(), value.into())]));
        Call { id: None, tool: tool.to_owned(), arguments }
    };
    let occurrence = match name {
        "sessionStart" | "subagentStart" => Occurrence::Started,
        "beforeSubmitPrompt" => {
            let (turn, typed) = (input.owned("/generation_id"), Some(input.take("/prompt")?));
            Occurrence::Prompt { turn, typed, added: None }
        }
        "preToolUse" | "beforeMCPExecution" => Occurrence::Call(call(name, input)?),
        "beforeShellExecution" => Occurrence::Call(of(SHELL, "command", input.take("/command")?)),
        // The one chance to keep a file's content from the model.
        "beforeReadFile" => Occurrence::Result {
            call: of("Read", "file_path", input.take("/file_path")?),
            status: ExitStatus::Success,
            output: input.output("/content")?,
        },
        "postToolUse" | "postToolUseFailure" => result(name, input, powers)?,
        "preCompact" => Occurrence::Compacting(input.compaction_trigger()),
        "afterAgentResponse" => Occurrence::Said(input.take("/text")?),
        "stop" | "subagentStop" => Occurrence::Stopped {
            answer: input.owned("/summary"),
            outcome: match input.text("/status") {
                Some("aborted") => TurnOutcome::Interrupted,
                Some("error") => TurnOutcome::Error,
                _ => TurnOutcome::Completed,
            },
        },
        _ => Occurrence::Ended(match input.text("/reason") {
            Some("aborted") => EndReason::Cancelled,
            Some("error") => EndReason::Error,
            _ => EndReason::Completed,
        }),
    };
    Ok(Some((setting, occurrence)))
}

fn call(name: &str, input: &mut Input) -> Result<Call, String> {
    let arguments = Some(input.arguments("/tool_input")?);
    let call = input.past_call()?;
    let server = input.text("/mcp_server_name").unwrap_or(SOME_SERVER);
    let tool = match call.tool.strip_prefix("MCP:") {
        Some(tool) => Call::mcp_name(server, tool),
        None if name == "beforeMCPExecution" => Call::mcp_name(server, &call.tool),
        None => call.tool,
    };
    Ok(Call { tool, arguments, ..call })
}

fn result(name: &str, input: &mut Input, powers: &mut Powers) -> Result<Occurrence, String> {
    let mut call = call(name, input)?;
    if call.mcp_parts().is_none() {
        *powers = Powers::NONE;
    }
    // The event that asked for a command has no id, and only this argument to be found by.
    if let (SHELL, Some(arguments)) = (call.tool.as_str(), &mut call.arguments) {
        arguments.retain(|name, _| name == "command");
    }
    let (status, output) = match (name, input.text("/failure_type")) {
        ("postToolUse", _) => (ExitStatus::Success, input.output("/tool_output")?),
        (_, Some("permission_denied")) => (ExitStatus::Blocked, input.output("/error_message")?),
        (_, Some("timeout")) => (ExitStatus::Timeout, input.output("/error_message")?),
        _ => (ExitStatus::Failure, input.output("/error_message")?),
    };
    let parsed = output.as_str().and_then(|text| acs_core::json::parse_repairing(text).ok());
    Ok(Occurrence::Result {
        call,
        status,
        output: parsed.filter(Value::is_object).unwrap_or(output),
    })
}

/// A hook that fails closed must print something, and an empty object decides nothing.
fn write(event: &Event, Reply { response, warning }: Reply) -> Option<Value> {
    let saying = |text: &str| json!({"content": shape::mcp_content(text)});
    let decide = |permission: &str, reason: String| {
        let for_agent = !matches!(event.name, "beforeReadFile" | "subagentStart");
        present(
            json!({"permission": permission, "user_message": reason, "agent_message": for_agent.then_some(&reason)}),
        )
    };
    let reply = match (event.name, response) {
        (_, Response::Proceed) => json!({}),
        ("postToolUse", Response::Replace(edited)) => {
            let output = if edited.is_object() { edited } else { saying(&shape::as_text(edited)) };
            json!({"updated_mcp_tool_output": output})
        }
        ("postToolUse", Response::Block(reason)) => {
            json!({"updated_mcp_tool_output": saying(&shape::withheld(&reason))})
        }
        ("beforeSubmitPrompt", Response::Block(reason)) => {
            json!({"continue": false, "user_message": reason})
        }
        (_, Response::Replace(_)) => decide("deny", "acs cannot edit this in Cursor.".to_owned()),
        (_, Response::Ask { reason, .. }) => decide("ask", reason),
        (_, Response::Block(reason)) => decide("deny", reason),
    };
    with_warning(Some(reply), "user_message", warning)
}
