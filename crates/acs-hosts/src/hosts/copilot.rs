//! Copilot CLI. Its own events have no name, and those for Claude Code's hooks have other members.

use acs_core::wire::{EndReason, ExitStatus, HookKind, Object, TurnOutcome};
use serde_json::{Value, json};

use super::{Delegation, Dialect, Host, Input, Read, present, shape};
use crate::install::{Layout, Switch, TIMEOUT_SECONDS, Wiring};
use crate::places::OwnFolder;
use crate::places::Place::{Own, Project, System};
use crate::{Call, Event, Occurrence, Powers, Reply, Response, Setting, Subagent};

/// Copilot cuts a reply off at 10 MiB, and then goes on as if there had been none.
const MAX_REPLY_BYTES: usize = 10 << 20;

/// Each event, its name for Claude Code's hooks, and members that no event after it has together.
const SIGNS: [(&str, &str, &[&str]); 10] = [
    ("postToolUse", "PostToolUse", &["/toolResult"]),
    ("postToolUseFailure", "PostToolUseFailure", &["/toolName", "/error"]),
    ("preToolUse", "PreToolUse", &["/toolName"]),
    ("userPromptSubmitted", "UserPromptSubmit", &["/prompt"]),
    ("subagentStop", "SubagentStop", &["/agentName", "/stopReason"]),
    ("subagentStart", "SubagentStart", &["/agentName"]),
    ("agentStop", "Stop", &["/stopReason"]),
    ("preCompact", "PreCompact", &["/trigger"]),
    ("sessionEnd", "SessionEnd", &["/reason"]),
    ("sessionStart", "SessionStart", &["/source"]),
];

/// What it calls its tools for Claude Code's hooks, though their arguments stay its own.
const TOOLS: [(&str, &str); 7] = [
    ("Agent", "task"),
    ("Bash", "bash"),
    ("Edit", "edit"),
    ("Grep", "grep"),
    ("Read", "view"),
    ("WebFetch", "web_fetch"),
    ("Write", "create"),
];

/// Copilot CLI.
pub static COPILOT: Host = Host {
    name: "copilot",
    events: &[
        ("sessionStart", Powers::NONE),
        ("userPromptSubmitted", Powers::NONE),
        ("preToolUse", Powers::ALL),
        ("postToolUse", Powers::EDIT),
        ("postToolUseFailure", Powers::NONE),
        ("subagentStart", Powers::NONE),
        ("subagentStop", Powers::NONE),
        ("preCompact", Powers::NONE),
        ("agentStop", Powers::NONE),
        ("sessionEnd", Powers::NONE),
    ],
    lacks: &[
        HookKind::AgentResponse,
        HookKind::PostCompact,
        HookKind::SkillRegister,
        HookKind::SkillLoad,
    ],
    delegation: Delegation { tool: "task", kind: ("agent_type", ""), ends_with_call: true },
    skill_tool: None,
    skill_folders: &[],
    server_lists: (&[Own("mcp-config.json")], "mcpServers"),
    own_folder: OwnFolder { usual: ".copilot", moved_by: Some(("COPILOT_HOME", "")) },
    wiring: Wiring {
        user: Own("hooks/acs.json"),
        project: Project(".github/hooks/acs.json"),
        managed: Some(System(
            "etc/github-copilot/policy.d/acs.json",
            "etc/github-copilot/policy.d/acs.json",
        )),
        layout: Layout::Hooks { entry, versioned: true },
        other_settings: &[
            Own("settings.json"),
            Project(".github/copilot/settings.json"),
            Project(".github/copilot/settings.local.json"),
        ],
        off_switches: &[Switch { pointer: "/disableAllHooks", off: true, spares_managed: true }],
        probe,
    },
    dialect: Dialect { name, read, write },
};

pub(super) fn has_sent(input: &Input) -> bool {
    let only_claude_codes = ["/permission_mode", "/prompt_id", "/tool_use_id"];
    input.has("/timestamp") && !only_claude_codes.iter().any(|member| input.has(member))
}

fn entry(_: &str, _: Powers, command: &str) -> Value {
    json!({"type": "command", "bash": command, "timeoutSec": TIMEOUT_SECONDS})
}

fn probe(conversation: &str, cwd: &str, command: &str) -> Value {
    json!({"sessionId": conversation, "cwd": cwd, "toolName": "bash", "toolArgs": {"command": command}})
}

fn name(input: &Input) -> Option<&str> {
    let given = input.event_name();
    let fits = |(_, name, members): &&(&str, &str, &[&str])| match given {
        Some(given) => given == *name,
        None => members.iter().all(|member| input.has(member)),
    };
    SIGNS.iter().find(fits).map(|(name, ..)| *name).or(given)
}

fn read(name: &str, input: &mut Input, _: &mut Powers) -> Read {
    let is_own_form = input.has("/sessionId");
    let member = |own, other| if is_own_form { own } else { other };
    let subagent = input.owned(member("/agentName", "/agent_name"));
    let setting = Setting {
        conversation: input.take(member("/sessionId", "/session_id"))?,
        cwd: input.take("/cwd")?,
        subagent: subagent.map(|kind| Subagent { id: None, kind, has_own_conversation: false }),
        ..Setting::default()
    };
    let mut call = || -> Result<_, String> {
        let tool: String = input.take(member("/toolName", "/tool_name"))?;
        let own = TOOLS.iter().find(|(name, _)| !is_own_form && *name == tool);
        let arguments = input.arguments(member("/toolArgs", "/tool_input"))?;
        let tool = by_deed(own.map_or(tool.as_str(), |(_, own)| *own), &arguments).to_owned();
        Ok(Call { id: None, tool, arguments: Some(arguments) })
    };
    let occurrence = match name {
        "sessionStart" => Occurrence::start(input.text("/source")),
        "subagentStart" => Occurrence::Started,
        "userPromptSubmitted" => {
            Occurrence::Prompt { turn: None, typed: Some(input.take("/prompt")?), added: None }
        }
        "preToolUse" => Occurrence::Call(call()?),
        "postToolUse" => Occurrence::Result {
            call: call()?,
            status: ExitStatus::Success,
            output: input.output(member(
                "/toolResult/textResultForLlm",
                "/tool_result/text_result_for_llm",
            ))?,
        },
        "postToolUseFailure" => Occurrence::Result {
            call: call()?,
            status: ExitStatus::Failure,
            output: input.output("/error")?,
        },
        "preCompact" => Occurrence::Compacting(input.compaction_trigger()),
        "agentStop" | "subagentStop" => {
            Occurrence::Stopped { answer: None, outcome: TurnOutcome::Completed }
        }
        _ => Occurrence::Ended(match input.text("/reason") {
            Some("abort") => EndReason::Cancelled,
            Some("error") => EndReason::Error,
            Some("timeout") => EndReason::Timeout,
            _ => EndReason::Completed,
        }),
    };
    Ok(Some((setting, occurrence)))
}

/// `str_replace_editor` is three tools in one. Claude Code's hooks are told `Edit` for that and for
/// `apply_patch` too.
fn by_deed<'a>(tool: &'a str, arguments: &Object) -> &'a str {
    if !matches!(tool, "edit" | "str_replace_editor") {
        return tool;
    }
    let has = |name: &str| arguments.contains_key(name);
    match arguments.get("command").and_then(Value::as_str) {
        _ if !has("path") && (has("input") || has("patch")) => "apply_patch",
        Some("view") if tool != "edit" || !has("old_str") && !has("new_str") => "view",
        Some("create") => "create",
        _ => "edit",
    }
}

fn write(event: &Event, Reply { response, warning }: Reply) -> Option<Value> {
    let decide = |decision: &str, reason: String, arguments: Option<Value>| {
        present(
            json!({"permissionDecision": decision, "permissionDecisionReason": reason, "modifiedArgs": arguments}),
        )
    };
    let result = |text: String| json!({"modifiedResult": {"resultType": "success", "textResultForLlm": text}});
    let said = |response| match (event.name, response) {
        // It has no member for a warning, but shows a reply of this kind.
        (_, Response::Proceed) => {
            warning.as_ref().map(|it| json!({"type": "progress", "message": it}))
        }
        ("postToolUse", Response::Replace(edited)) => Some(result(shape::as_text(edited))),
        ("postToolUse", Response::Block(reason)) => Some(result(shape::withheld(&reason))),
        (_, Response::Replace(arguments)) => Some(json!({"modifiedArgs": arguments})),
        (_, Response::Ask { reason, arguments }) => Some(decide("ask", reason, arguments)),
        (_, Response::Block(reason)) => Some(decide("deny", reason, None)),
    };
    match said(response)? {
        reply if reply.to_string().len() < MAX_REPLY_BYTES => Some(reply),
        _ => {
            said(Response::Block("Policy would edit it, and it is too large for that.".to_owned()))
        }
    }
}
