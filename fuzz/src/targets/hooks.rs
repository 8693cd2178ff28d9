//! Any bytes as an event of each host. How its JSON is spelled does not change the event, a block
//! never reads as going on, and going on is never an explicit allow.

use acs_core::json::parse_repairing;
use acs_hosts::{HOSTS, Response};
use serde_json::{Value, json};

use crate::Target;

pub(super) const TARGET: Target =
    Target { name: "hooks", check, seeds, vocabulary: "crates/acs-hosts/src/hosts" };

/// Of Claude Code, Codex, Gemini CLI and Cursor. Copilot has Claude Code's, or none.
const NAMES: &str = "SessionStart UserPromptSubmit UserPromptExpansion PreToolUse PostToolUse \
    PostToolUseFailure SubagentStart SubagentStop PreCompact PostCompact Stop SessionEnd BeforeAgent \
    BeforeTool AfterTool AfterAgent PreCompress sessionStart beforeSubmitPrompt preToolUse \
    beforeShellExecution beforeMCPExecution beforeReadFile postToolUse postToolUseFailure \
    subagentStart subagentStop preCompact afterAgentResponse stop sessionEnd PreSkillShellCommand \
    StopFailure";
const OPENCODE_NAMES: &str = "session.created chat.message tool.execute.before tool.execute.after \
    experimental.text.complete experimental.session.compacting session.compacted session.idle";

fn check(input: &[u8]) {
    let value = parse_repairing(&String::from_utf8_lossy(input));
    let respelled = value.map(|value| format!("\u{feff}{value:#}\n").replace('\n', "\r\n"));
    for host in HOSTS {
        let read = |bytes: &[u8]| host.read(bytes).ok().map(|it| it.map(|(by, it)| (by.name, it)));
        if let Ok(respelled) = &respelled {
            assert_eq!(read(input), read(respelled.as_bytes()), "{}", host.name);
        }
        let Ok(Some((sender, event))) = host.read(input) else { continue };
        let write = |response: Response| sender.write(&event, response.into());
        let proceed = write(Response::Proceed);
        assert!(proceed.as_ref().is_none_or(|reply| *reply == json!({})), "{proceed:?}");
        if event.powers.block {
            let block = write(Response::Block("No.".to_owned()));
            assert!(block.is_some() && block != proceed, "{} {event:?}", sender.name);
        }
        if event.powers.edit {
            let edit = write(Response::Replace(json!({"command": "ls"})));
            assert!(edit.is_some() && edit != proceed, "{} {event:?}", sender.name);
        }
    }
}

/// Hosts ignore members that they do not know, so one body serves every event.
fn seeds() -> Vec<Vec<u8>> {
    let arguments = json!({"command": "ls", "n": 12_345_678_901_234_567_890_u64});
    let named = NAMES.split_whitespace().map(|name| {
        json!({
            "hook_event_name": name, "session_id": "s", "conversation_id": "s", "cwd": "/app",
            "workspace_roots": ["/app"], "prompt": "hi", "command": "ls", "text": "hi", "file_path": "a",
            "content": "a", "tool_name": "Bash", "tool_input": arguments, "tool_use_id": "1",
            "tool_response": {"stdout": "a", "llmContent": "a"}, "tool_output": "{\"text\": \"a\"}",
        })
    });
    let opencode = OPENCODE_NAMES.split_whitespace().map(|name| {
        json!({
            "hook": name, "cwd": "/app", "servers": ["ops"],
            "input": {"tool": "ops_deploy", "sessionID": "s", "args": arguments},
            "output": {"args": arguments, "output": "a", "text": "a", "parts": [{"type": "text", "text": "hi"}]},
        })
    });
    let copilot = [
        json!({"prompt": "hi"}),
        json!({"toolName": "bash", "toolArgs": arguments.to_string()}),
        json!({"toolName": "bash", "toolArgs": arguments, "toolResult": {"resultType": "success", "textResultForLlm": "a"}}),
        json!({"agentName": "a", "stopReason": "end_turn"}),
    ]
    .map(|mut event: Value| {
        (event["sessionId"], event["timestamp"], event["cwd"]) = (json!("s"), json!(1), json!("/app"));
        event
    });
    named.chain(opencode).chain(copilot).map(|event| event.to_string().into_bytes()).collect()
}
