//! Codex. It takes a reply with any member that it does not know for a failed hook.

use acs_core::wire::HookKind;
use serde_json::{Value, json};

use super::claude_code::{self, before_tool};
use super::{Delegation, Dialect, Host, Input, Read, shape, with_warning};
use crate::install::{Layout, Switch, Wiring};
use crate::places::OwnFolder;
use crate::places::Place::{Own, Project, System};
use crate::{Event, Occurrence, Powers, Reply, Response};

/// The most that Codex gives the hook at a session's end.
const LAST_SECONDS: u64 = 3;

/// Codex.
pub static CODEX: Host = Host {
    name: "codex",
    events: &[
        ("SessionStart", Powers::NONE),
        ("UserPromptSubmit", Powers::BLOCK),
        ("PreToolUse", Powers::EDIT),
        ("PostToolUse", Powers::EDIT),
        ("SubagentStart", Powers::NONE),
        ("SubagentStop", Powers::NONE),
        ("PreCompact", Powers::BLOCK),
        ("PostCompact", Powers::NONE),
        ("Stop", Powers::NONE),
        ("SessionEnd", Powers::NONE),
    ],
    lacks: &[HookKind::SkillRegister, HookKind::SkillLoad],
    delegation: Delegation {
        tool: "collaborationspawn_agent",
        kind: ("agent_type", "default"),
        ends_with_call: false,
    },
    skill_tool: None,
    skill_folders: &[],
    server_lists: (&[Own("config.toml"), Project(".codex/config.toml")], "mcp_servers"),
    own_folder: OwnFolder { usual: ".codex", moved_by: Some(("CODEX_HOME", "")) },
    wiring: Wiring {
        user: Own("hooks.json"),
        project: Project(".codex/hooks.json"),
        managed: Some(System("etc/codex/requirements.toml", "etc/codex/requirements.toml")),
        layout: Layout::Hooks { entry, versioned: false },
        other_settings: &[Own("config.toml"), Project(".codex/config.toml")],
        off_switches: &[
            Switch { pointer: "/features/hooks", off: false, spares_managed: false },
            Switch { pointer: "/allow_managed_hooks_only", off: true, spares_managed: true },
        ],
        probe: claude_code::probe,
    },
    dialect: Dialect { name: Input::event_name, read, write },
};

fn entry(event: &str, powers: Powers, command: &str) -> Value {
    match event {
        "SessionEnd" => {
            json!({"hooks": [{"type": "command", "command": command, "timeout": LAST_SECONDS}]})
        }
        _ => claude_code::entry(event, powers, command),
    }
}

fn read(name: &str, input: &mut Input, _: &mut Powers) -> Read {
    let occurrence = match name {
        "UserPromptSubmit" => {
            let (turn, typed) = (input.owned("/turn_id"), Some(input.take("/prompt")?));
            Occurrence::Prompt { turn, typed, added: None }
        }
        _ => claude_code::shared_with_codex(name, input)?,
    };
    Ok(Some((input.setting()?, occurrence)))
}

fn write(event: &Event, Reply { response, warning }: Reply) -> Option<Value> {
    let block = |reason: String| json!({"decision": "block", "reason": reason});
    let deny = |reason: String| before_tool(Some("deny"), Some(reason), None);
    let takes_only_a_command = matches!(event.tool_output().0, "Bash" | "apply_patch");
    let reply = match (event.name, response) {
        (_, Response::Proceed) => None,
        ("PostToolUse", Response::Replace(edited)) => Some(block(shape::edited_as_error(edited))),
        ("PostToolUse", Response::Block(reason)) => Some(block(shape::withheld(&reason))),
        ("PreCompact", Response::Block(reason)) => {
            Some(json!({"continue": false, "stopReason": reason}))
        }
        (_, Response::Replace(Value::Object(all))) if takes_only_a_command && all.len() > 1 => {
            Some(deny(
                "Policy would add an argument, and Codex lets acs edit only the command.".into(),
            ))
        }
        // Codex takes an edit only with an allow, which does not skip its own approval.
        (_, Response::Replace(arguments)) => {
            Some(before_tool(Some("allow"), None, Some(arguments)))
        }
        ("PreToolUse", Response::Block(reason) | Response::Ask { reason, .. }) => {
            Some(deny(reason))
        }
        (_, Response::Block(reason) | Response::Ask { reason, .. }) => Some(block(reason)),
    };
    with_warning(reply, "systemMessage", warning)
}
