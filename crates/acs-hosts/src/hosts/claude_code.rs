//! Claude Code.

use acs_core::wire::{EndReason, ExitStatus, TurnOutcome};
use serde_json::{Value, json};

use super::{Delegation, Dialect, Host, Input, Read, present, shape, with_warning};
use crate::install::{Layout, Switch, TIMEOUT_SECONDS, Wiring};
use crate::places::OwnFolder;
use crate::places::Place::{Home, Own, Project, System};
use crate::{Event, Occurrence, Powers, Reply, Response};

/// Claude Code.
pub static CLAUDE_CODE: Host = Host {
    name: "claude-code",
    events: &[
        ("SessionStart", Powers::NONE),
        ("UserPromptSubmit", Powers::BLOCK),
        ("UserPromptExpansion", Powers::BLOCK),
        ("PreToolUse", Powers::ALL),
        ("PreSkillShellCommand", Powers::BLOCK),
        ("PostToolUse", Powers::EDIT),
        ("PostToolUseFailure", Powers::NONE),
        ("SubagentStart", Powers::NONE),
        ("SubagentStop", Powers::NONE),
        ("PreCompact", Powers::BLOCK),
        ("PostCompact", Powers::NONE),
        ("Stop", Powers::NONE),
        ("StopFailure", Powers::NONE),
        ("SessionEnd", Powers::NONE),
    ],
    lacks: &[],
    delegation: Delegation {
        tool: "Agent",
        kind: ("subagent_type", "general-purpose"),
        ends_with_call: false,
    },
    skill_tool: Some(("Skill", "skill")),
    skill_folders: &[
        Own("skills"),
        Own("commands"),
        Own("plugins/cache"),
        Project(".claude/skills"),
        Project(".claude/commands"),
    ],
    server_lists: (&[Home(".claude.json"), Project(".mcp.json")], "mcpServers"),
    own_folder: OwnFolder { usual: ".claude", moved_by: Some(("CLAUDE_CONFIG_DIR", "")) },
    wiring: Wiring {
        user: Own("settings.json"),
        project: Project(".claude/settings.json"),
        managed: Some(System(
            "etc/claude-code/managed-settings.json",
            "Library/Application Support/ClaudeCode/managed-settings.json",
        )),
        layout: Layout::Hooks { entry, versioned: false },
        other_settings: &[Project(".claude/settings.local.json")],
        off_switches: &[
            Switch { pointer: "/disableAllHooks", off: true, spares_managed: false },
            Switch { pointer: "/allowManagedHooksOnly", off: true, spares_managed: true },
            Switch { pointer: "/strictPluginOnlyCustomization", off: true, spares_managed: true },
        ],
        probe,
    },
    dialect: Dialect { name: Input::event_name, read, write },
};

/// A hook that is missing or killed must not pass for consent. At a stop, blocking would loop.
pub(super) fn entry(event: &str, powers: Powers, command: &str) -> Value {
    let on_failure = (powers.block && event != "PreCompact").then_some("block");
    let hook = json!({"type": "command", "command": command, "timeout": TIMEOUT_SECONDS, "onFailure": on_failure});
    json!({"hooks": [present(hook)]})
}

pub(super) fn probe(conversation: &str, cwd: &str, command: &str) -> Value {
    json!({"hook_event_name": "PreToolUse", "session_id": conversation, "cwd": cwd, "tool_name": "Bash", "tool_input": {"command": command}})
}

fn read(name: &str, input: &mut Input, _: &mut Powers) -> Read {
    let mut setting = input.setting()?;
    // A session's start may name the model without its size, which the next event would change.
    setting.model.take_if(|model| model.context_window.is_none());
    let occurrence = match name {
        "UserPromptExpansion" if input.text("/expansion_type") == Some("slash_command") => {
            Occurrence::SkillInvoked(input.take("/command_name")?)
        }
        "UserPromptExpansion" => return Ok(None),
        "UserPromptSubmit" => {
            let (turn, text) = (input.owned("/prompt_id"), input.take::<String>("/prompt")?);
            // Other sources are a schedule that the model has set, or another agent's message.
            let is_a_persons = matches!(input.text("/source"), None | Some("user" | "sdk"));
            match !is_a_persons || text.contains("<task-notification>") {
                true => Occurrence::Prompt { turn, typed: None, added: Some(text) },
                false => Occurrence::Prompt { turn, typed: Some(text), added: None },
            }
        }
        // A command in a skill's text, which runs as that is loaded and is no tool call to the host.
        "PreSkillShellCommand" => Occurrence::Call(input.call()?),
        "PostToolUseFailure" => Occurrence::Result {
            call: input.past_call()?,
            status: ExitStatus::Failure,
            output: input.output("/error")?,
        },
        "StopFailure" => Occurrence::Stopped { answer: None, outcome: TurnOutcome::Error },
        _ => shared_with_codex(name, input)?,
    };
    Ok(Some((setting, occurrence)))
}

pub(super) fn shared_with_codex(name: &str, input: &mut Input) -> Result<Occurrence, String> {
    Ok(match name {
        "SessionStart" => Occurrence::start(input.text("/source")),
        "SubagentStart" => Occurrence::Started,
        "PreToolUse" => Occurrence::Call(input.call()?),
        "PostToolUse" => Occurrence::Result {
            call: input.past_call()?,
            status: ExitStatus::Success,
            output: input.output("/tool_response")?,
        },
        "PreCompact" => Occurrence::Compacting(input.compaction_trigger()),
        "PostCompact" => Occurrence::Compacted(input.owned("/compact_summary").unwrap_or_default()),
        "Stop" | "SubagentStop" => Occurrence::Stopped {
            answer: input.owned("/last_assistant_message"),
            outcome: TurnOutcome::Completed,
        },
        _ => Occurrence::Ended(EndReason::Completed),
    })
}

fn write(event: &Event, Reply { response, warning }: Reply) -> Option<Value> {
    let (tool, output) = event.tool_output();
    let reply = match (event.name, response) {
        (_, Response::Proceed) => None,
        ("PostToolUse", Response::Replace(edited)) => {
            Some(after_tool(shape::kept(output, edited, |text| saying(tool, output, text))))
        }
        // Blocking after a tool has run would still show its output to the model.
        ("PostToolUse", Response::Block(reason)) => {
            Some(match saying(tool, output, &shape::withheld(&reason)) {
                // With no shape to go by, all that is left is to end the turn.
                Value::Null => json!({"continue": false, "stopReason": reason}),
                replacement => after_tool(replacement),
            })
        }
        // Without a decision, the host's own permissions apply to the new input.
        (_, Response::Replace(arguments)) => Some(before_tool(None, None, Some(arguments))),
        (_, Response::Ask { reason, arguments }) => {
            Some(before_tool(Some("ask"), Some(reason), arguments))
        }
        ("PreToolUse", Response::Block(reason)) => {
            Some(before_tool(Some("deny"), Some(reason), None))
        }
        ("PreSkillShellCommand", Response::Block(reason)) => {
            let denial = json!({"hookEventName": event.name, "permissionDecision": "deny", "permissionDecisionReason": reason});
            Some(json!({"hookSpecificOutput": denial}))
        }
        (_, Response::Block(reason)) => Some(json!({"decision": "block", "reason": reason})),
    };
    with_warning(reply, "systemMessage", warning)
}

pub(super) fn before_tool(
    decision: Option<&str>,
    reason: Option<String>,
    arguments: Option<Value>,
) -> Value {
    let reply = json!({"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason, "updatedInput": arguments});
    json!({"hookSpecificOutput": present(reply)})
}

fn after_tool(output: Value) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": output}})
}

/// An output that says `text` and nothing of `original`.
fn saying(tool: &str, original: &Value, text: &str) -> Value {
    match tool {
        "Bash" => json!({"stdout": text, "stderr": "", "interrupted": false}),
        "Read" => {
            let (path, lines) =
                (original.pointer("/file/filePath").and_then(Value::as_str), text.lines().count());
            json!({"type": "text", "file": {"filePath": path.unwrap_or_default(), "content": text, "numLines": lines, "startLine": 1, "totalLines": lines}})
        }
        _ if tool.starts_with("mcp__") => shape::mcp_content(text),
        _ => shape::overwrite(original, text),
    }
}
