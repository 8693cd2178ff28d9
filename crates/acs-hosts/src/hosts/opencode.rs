//! OpenCode, which has no command hooks. `opencode.js` passes on each of its plugin hooks, and acts
//! on a reply's `error`, `replace` and `warning`.

use acs_core::wire::{CompactionTrigger, ExitStatus, TurnOutcome};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Delegation, Dialect, Host, Input, Read, shape, with_warning};
use crate::install::{Layout, Wiring};
use crate::places::OwnFolder;
use crate::places::Place::{Home, Own, Project};
use crate::{Call, Event, Model, Occurrence, Powers, Reply, Response, Setting, Subagent};

/// Tools of its own whose names could pass for those of a server called `apply`, `list` or `read`.
const NOT_OF_A_SERVER: [&str; 4] =
    ["apply_patch", "list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"];

/// In a new session's title, the only sign that it is a copy of another.
const FORK_MARK: &str = " (fork #";

/// OpenCode.
pub static OPENCODE: Host = Host {
    name: "opencode",
    events: &[
        ("session.created", Powers::NONE),
        ("chat.message", Powers::BLOCK),
        ("tool.execute.before", Powers::EDIT),
        ("tool.execute.after", Powers::EDIT),
        ("experimental.text.complete", Powers::EDIT),
        ("experimental.session.compacting", Powers::NONE),
        ("session.compacted", Powers::NONE),
        ("session.idle", Powers::NONE),
    ],
    lacks: &[],
    delegation: Delegation { tool: "task", kind: ("subagent_type", ""), ends_with_call: false },
    skill_tool: Some(("skill", "name")),
    skill_folders: &[
        Own("skill"),
        Own("skills"),
        Home(".agents/skills"),
        Home(".claude/skills"),
        Project(".agents/skills"),
        Project(".claude/skills"),
        Project(".opencode/skill"),
        Project(".opencode/skills"),
    ],
    server_lists: (&[], ""),
    own_folder: OwnFolder {
        usual: ".config/opencode",
        moved_by: Some(("XDG_CONFIG_HOME", "opencode")),
    },
    wiring: Wiring {
        user: Own("plugins/acs.js"),
        project: Project(".opencode/plugins/acs.js"),
        managed: None,
        layout: Layout::Plugin(include_str!("opencode.js")),
        other_settings: &[],
        off_switches: &[],
        probe,
    },
    dialect: Dialect { name, read, write },
};

#[derive(Deserialize)]
struct Part {
    text: Option<String>,
    /// OpenCode wrote it, as it does a mentioned file's content.
    #[serde(default)]
    synthetic: bool,
}

fn probe(conversation: &str, cwd: &str, command: &str) -> Value {
    json!({"hook": "tool.execute.before", "cwd": cwd, "input": {"tool": "bash", "sessionID": conversation}, "output": {"args": {"command": command}}})
}

fn name(input: &Input) -> Option<&str> {
    input.text("/hook").filter(|hook| *hook != "event").or_else(|| input.text("/input/type"))
}

fn read(name: &str, input: &mut Input, _: &mut Powers) -> Read {
    let is_event = input.has("/input/properties");
    let mut setting = Setting {
        conversation: input.take(if is_event {
            "/input/properties/sessionID"
        } else {
            "/input/sessionID"
        })?,
        cwd: input.owned("/cwd").or_else(|| input.owned("/input/properties/info/directory")),
        root: None,
        subagent: None,
        model: input.owned("/output/message/model/modelID").map(|name| Model {
            name,
            provider: input.owned("/output/message/model/providerID"),
            context_window: None,
        }),
        servers: input.take::<Option<_>>("/servers")?.unwrap_or_default(),
    };
    let occurrence = match name {
        "session.created" => {
            if let Some(parent) = input.owned("/input/properties/info/parentID") {
                let id = Some(std::mem::replace(&mut setting.conversation, parent));
                let kind = input.owned("/input/properties/info/agent").unwrap_or_default();
                setting.subagent = Some(Subagent { id, kind, has_own_conversation: true });
            }
            let title = input.text("/input/properties/info/title").unwrap_or_default();
            match setting.subagent.is_none() && title.contains(FORK_MARK) {
                true => Occurrence::Forked,
                false => Occurrence::Started,
            }
        }
        "chat.message" => {
            let parts: Vec<Part> = input.take("/output/parts")?;
            let [typed, added] = [false, true].map(|synthetic| {
                let of_kind = parts.iter().filter(|part| part.synthetic == synthetic);
                let texts = Vec::from_iter(of_kind.filter_map(|part| part.text.as_deref()));
                (!texts.is_empty()).then(|| texts.join("\n"))
            });
            Occurrence::Prompt { turn: input.owned("/output/message/id"), typed, added }
        }
        "tool.execute.before" => {
            let arguments = Some(input.take("/output/args")?);
            Occurrence::Call(Call { arguments, ..call(input, &setting.servers)? })
        }
        "tool.execute.after" => {
            let exit = input.0.pointer("/output/metadata/exit").and_then(Value::as_i64);
            Occurrence::Result {
                call: call(input, &setting.servers)?,
                status: match exit {
                    None | Some(0) => ExitStatus::Success,
                    Some(_) => ExitStatus::Failure,
                },
                output: input.output("/output")?,
            }
        }
        "experimental.text.complete" => Occurrence::Said(input.take("/output/text")?),
        "experimental.session.compacting" => {
            Occurrence::Compacting(CompactionTrigger::FrameworkInitiated)
        }
        "session.compacted" => Occurrence::Compacted(String::new()),
        _ => Occurrence::Stopped { answer: None, outcome: TurnOutcome::Completed },
    };
    Ok(Some((setting, occurrence)))
}

/// A server's tool is called `SERVER_TOOL`, with `_` for whatever a tool's name cannot hold.
fn call(input: &mut Input, servers: &[String]) -> Result<Call, String> {
    let tool: String = input.take("/input/tool")?;
    let of_server = |server: &String| {
        let prefix = server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        let own_name = tool.strip_prefix(&prefix)?.strip_prefix('_')?;
        Some((prefix.len(), Call::mcp_name(server, own_name)))
    };
    let renamed = servers.iter().filter_map(of_server).max();
    let renamed = renamed.filter(|_| !NOT_OF_A_SERVER.contains(&tool.as_str()));
    Ok(Call {
        id: input.owned("/input/callID"),
        tool: renamed.map_or(tool, |(_, name)| name),
        arguments: input.take("/input/args").unwrap_or_default(),
    })
}

fn write(event: &Event, Reply { response, warning }: Reply) -> Option<Value> {
    let (_, output) = event.tool_output();
    let saying = |text: &str| match output.get("content") {
        Some(_) => json!({"content": shape::mcp_content(text)}),
        None => json!({"title": "", "metadata": {}, "output": text}),
    };
    let reply = match (event.name, response) {
        (_, Response::Proceed) => None,
        ("tool.execute.after", Response::Replace(edited)) => {
            Some(json!({"replace": shape::kept(output, edited, saying)}))
        }
        ("tool.execute.after", Response::Block(reason)) => {
            Some(json!({"error": shape::withheld(&reason)}))
        }
        ("experimental.text.complete", Response::Replace(text)) => {
            Some(json!({"replace": {"text": shape::as_text(text)}}))
        }
        ("experimental.text.complete", Response::Block(reason)) => {
            Some(json!({"replace": {"text": format!("This answer is withheld. {reason}")}}))
        }
        (_, Response::Replace(arguments)) => Some(json!({"replace": arguments})),
        // OpenCode does not show why a prompt failed.
        ("chat.message", Response::Block(reason)) => {
            Some(json!({"error": reason, "warning": reason}))
        }
        (_, Response::Block(reason) | Response::Ask { reason, .. }) => {
            Some(json!({"error": reason}))
        }
    };
    with_warning(reply, "warning", warning)
}
