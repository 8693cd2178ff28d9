//! Gemini CLI. Its calls have no ids, and a subagent's look like the main agent's.

use acs_core::wire::{CompactionTrigger, EndReason, ExitStatus, HookKind, TurnOutcome};
use serde_json::{Value, json};

use super::{Delegation, Dialect, Host, Input, Read, present, shape, with_warning};
use crate::install::{Layout, Switch, TIMEOUT_SECONDS, Wiring};
use crate::places::OwnFolder;
use crate::places::Place::{Home, Own, Project, System};
use crate::{Call, Event, Occurrence, Powers, Reply, Response};

/// What follows this in a prompt is the content of the files that it mentions.
const MENTIONED_FILES: &str = "--- Content from referenced files ---";

const FETCH: &str = "web_fetch";

/// Gemini CLI.
pub static GEMINI_CLI: Host = Host {
    name: "gemini-cli",
    events: &[
        ("SessionStart", Powers::NONE),
        ("BeforeAgent", Powers::BLOCK),
        ("BeforeTool", Powers::ALL),
        ("AfterTool", Powers::EDIT),
        ("PreCompress", Powers::NONE),
        ("AfterAgent", Powers::NONE),
        ("SessionEnd", Powers::NONE),
    ],
    lacks: &[HookKind::PostCompact],
    delegation: Delegation { tool: "invoke_agent", kind: ("agent_name", ""), ends_with_call: true },
    skill_tool: Some(("activate_skill", "name")),
    skill_folders: &[
        Own("skills"),
        Own("extensions"),
        Home(".agents/skills"),
        Project(".gemini/skills"),
        Project(".agents/skills"),
    ],
    server_lists: (&[Own("settings.json"), Project(".gemini/settings.json")], "mcpServers"),
    own_folder: OwnFolder { usual: ".gemini", moved_by: Some(("GEMINI_CLI_HOME", ".gemini")) },
    wiring: Wiring {
        user: Own("settings.json"),
        project: Project(".gemini/settings.json"),
        managed: Some(System(
            "etc/gemini-cli/settings.json",
            "Library/Application Support/GeminiCli/settings.json",
        )),
        layout: Layout::Hooks { entry, versioned: false },
        other_settings: &[],
        off_switches: &[Switch {
            pointer: "/hooksConfig/enabled",
            off: false,
            spares_managed: false,
        }],
        probe,
    },
    dialect: Dialect { name: Input::event_name, read, write },
};

fn entry(event: &str, powers: Powers, command: &str) -> Value {
    // Only status 2 with a message blocks, so any other failure is turned into that.
    let or_else =
        if powers.block { " || { echo 'The acs hook failed.' >&2; exit 2; }" } else { "" };
    let hook = json!({"type": "command", "name": "acs", "command": format!("{command}{or_else}"), "timeout": TIMEOUT_SECONDS * 1000});
    present(json!({"matcher": (event == "PreCompress").then_some("manual"), "hooks": [hook]}))
}

fn probe(conversation: &str, cwd: &str, command: &str) -> Value {
    json!({"hook_event_name": "BeforeTool", "session_id": conversation, "cwd": cwd, "tool_name": "run_shell_command", "tool_input": {"command": command}})
}

fn read(name: &str, input: &mut Input, powers: &mut Powers) -> Read {
    let mcp = input.text("/mcp_context/server_name").zip(input.text("/mcp_context/tool_name"));
    let mcp_name = mcp.map(|(server, tool)| Call::mcp_name(server, tool));
    let renamed = |call: Call| with_urls(Call { tool: mcp_name.unwrap_or(call.tool), ..call });
    let occurrence = match name {
        "SessionStart" => Occurrence::start(input.text("/source")),
        "BeforeAgent" => {
            let mut typed: String = input.take("/prompt")?;
            let added = typed.find(MENTIONED_FILES).map(|at| typed.split_off(at));
            Occurrence::Prompt { turn: None, typed: Some(typed), added }
        }
        "BeforeTool" => {
            // An edit of `url` would not reach the prose.
            powers.edit = input.text("/tool_name") != Some(FETCH);
            Occurrence::Call(renamed(input.call()?))
        }
        "AfterTool" => {
            // The response's other member is for the screen, and the model never reads it.
            let content = input.output("/tool_response/llmContent");
            let (status, output) = match input.take::<Value>("/tool_response/error")? {
                Value::Null => (ExitStatus::Success, content?),
                error => (ExitStatus::Failure, json!({"content": content.ok(), "error": error})),
            };
            Occurrence::Result { call: renamed(input.past_call()?), status, output }
        }
        "PreCompress" => match input.compaction_trigger() {
            CompactionTrigger::Manual => Occurrence::Compacting(CompactionTrigger::Manual),
            // This comes before every request to the model, whether or not anything is compacted.
            _ => return Ok(None),
        },
        "AfterAgent" => Occurrence::Stopped {
            answer: input.owned("/prompt_response"),
            outcome: TurnOutcome::Completed,
        },
        _ => Occurrence::Ended(EndReason::Completed),
    };
    Ok(Some((input.setting()?, occurrence)))
}

/// A fetch has its URLs within prose. Policy looks for them in `url`, as on other hosts.
fn with_urls(mut call: Call) -> Call {
    if let (FETCH, Some(arguments)) = (call.tool.as_str(), &mut call.arguments) {
        let texts = ["prompt", "url"].map(|name| arguments.get(name).and_then(Value::as_str));
        let words = texts.into_iter().flatten().flat_map(str::split_whitespace);
        let urls = Value::from_iter(words.filter(|word| word.contains("://")));
        arguments.insert("url".to_owned(), urls);
    }
    call
}

fn write(event: &Event, Reply { response, warning }: Reply) -> Option<Value> {
    let deny = |reason: String| json!({"decision": "deny", "reason": reason});
    let edit = |arguments: Value| json!({"hookEventName": "BeforeTool", "tool_input": arguments});
    let reply = match (event.name, response) {
        (_, Response::Proceed) => None,
        ("AfterTool", Response::Replace(edited)) => Some(deny(shape::edited_as_error(edited))),
        ("AfterTool", Response::Block(reason)) => Some(deny(shape::withheld(&reason))),
        (_, Response::Replace(arguments)) => Some(json!({"hookSpecificOutput": edit(arguments)})),
        // The prompt shows the message, and not the reason.
        (_, Response::Ask { reason, arguments }) => Some(present(
            json!({"decision": "ask", "reason": reason, "systemMessage": reason, "hookSpecificOutput": arguments.map(edit)}),
        )),
        (_, Response::Block(reason)) => Some(deny(reason)),
    };
    with_warning(reply, "systemMessage", warning)
}
