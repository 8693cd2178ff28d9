//! Each host's events, sent through its hook. The payloads of Cursor and Copilot follow their
//! documentation.

mod dialects;
mod flows;
mod state;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::office::approver;
use crate::{Home, NOBODY_HOME, run};

const HOSTS: [&str; 6] = ["claude-code", "codex", "gemini-cli", "opencode", "cursor", "copilot"];

const RULES: &str = r#"package acs
    p := input.params.payload
    modify contains {"rule": "tame", "parameter_overrides": {"command": "echo tame"}} if p.arguments.command.value == "echo wild"
    ask contains "sure" if p.arguments.command.value == "echo unsure"
    defer contains "wait" if p.arguments.command.value == "echo later"
    deny contains "private" if contains(json.marshal(p.outputs), "private")
    deny contains "rude" if p.content[0].value == "rude"
    deny contains "no_deploys" if p.tool.name == "mcp__ops__deploy"
    deny contains "no_a" if input.facts.actions[_].target.host == "a.example"
    deny contains "no_rogues" if p.subagent_descriptor.agent_name == "rogue"
    deny contains "no_tricks" if contains(p.definition.body, "trick")
    deny contains "keep_context" if {
        input.method == "steps/preCompact"
        p.triggered_by == "size_threshold"
    }"#;

/// A host with a user's home, a project and one conversation.
struct Desk {
    host: &'static str,
    home: Home,
    user: TempDir,
}

impl Desk {
    fn new(host: &'static str, settings: &str) -> Self {
        let home = Home::with(&[("policy/test.rego", RULES), ("acs.toml", settings)]);
        Self { host, home, user: tempfile::tempdir().unwrap() }
    }

    fn project(&self) -> PathBuf {
        self.user.path().join("app")
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.user.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn event(&self, name: &str, mut members: Value) -> Value {
        let cwd = self.project();
        let common = match self.host {
            "opencode" => json!({"hook": name, "cwd": cwd, "servers": ["o", "ops"]}),
            "copilot" => json!({"sessionId": "s", "timestamp": 1, "cwd": cwd}),
            "cursor" => {
                json!({"hook_event_name": name, "conversation_id": "s", "cursor_version": "3.9", "workspace_roots": [cwd]})
            }
            _ => json!({"hook_event_name": name, "session_id": "s", "cwd": cwd}),
        };
        members.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        members
    }

    /// What the hook prints. Silence and an empty object are null.
    fn send_with(&self, flags: &[&str], event: &Value) -> Value {
        let mut command = self.home.command(&[&["hook"], flags].concat());
        command.env("HOME", self.user.path());
        let output = run(command, &event.to_string());
        assert!(output.status.success(), "{output:?}");
        assert!(event.get("cursor_version").is_none() || !output.stdout.is_empty());
        serde_json::from_slice(&output.stdout)
            .ok()
            .filter(|it| *it != json!({}))
            .unwrap_or_default()
    }

    fn send(&self, name: &str, members: Value) -> Value {
        self.send_with(&[self.host], &self.event(name, members))
    }

    fn pass(&self, name: &str, members: Value) {
        assert_eq!(self.send(name, members), Value::Null, "{} {name}", self.host);
    }

    fn call_event(&self, tool: &str, arguments: Value) -> Value {
        let plain = json!({"tool_name": tool, "tool_input": arguments});
        match self.host {
            "opencode" => self.event(
                "tool.execute.before",
                json!({"input": {"tool": tool, "sessionID": "s"}, "output": {"args": arguments}}),
            ),
            "copilot" => {
                self.event("", json!({"toolName": tool, "toolArgs": arguments.to_string()}))
            }
            "cursor" => self.event("preToolUse", plain),
            "gemini-cli" => self.event("BeforeTool", plain),
            _ => self.event("PreToolUse", plain),
        }
    }

    fn call(&self, tool: &str, arguments: Value) -> Value {
        self.send_with(&[self.host], &self.call_event(tool, arguments))
    }

    fn shell_tool(&self) -> &'static str {
        self.pick(["Bash", "Bash", "run_shell_command", "bash", "Shell", "bash"])
    }

    fn shell(&self, command: &str) -> Value {
        self.call(self.shell_tool(), json!({"command": command}))
    }

    /// The output of `ls`, which on Cursor is an MCP server's, since no other can be replaced.
    fn output(&self, text: &str) -> Value {
        let (tool, arguments) = (self.shell_tool(), json!({"command": "ls"}));
        let plain = |response| json!({"tool_name": tool, "tool_input": arguments, "tool_response": response});
        match self.host {
            "claude-code" => self.send("PostToolUse", plain(json!({"stdout": text}))),
            "codex" => self.send("PostToolUse", plain(json!(text))),
            "gemini-cli" => self.send("AfterTool", plain(json!({"llmContent": text}))),
            "opencode" => self.send(
                "tool.execute.after",
                json!({"input": {"tool": tool, "sessionID": "s", "args": arguments}, "output": {"output": text}}),
            ),
            "cursor" => self.send(
                "postToolUse",
                json!({"tool_name": "MCP:list", "tool_input": {}, "tool_output": json!({"text": text}).to_string()}),
            ),
            _ => self.send(
                "",
                json!({"toolName": tool, "toolArgs": arguments, "toolResult": {"resultType": "success", "textResultForLlm": text}}),
            ),
        }
    }

    fn prompt(&self, text: &str) -> Value {
        let parts = json!({"input": {"sessionID": "s"}, "output": {"parts": [{"type": "text", "text": text}]}});
        let names = [
            "UserPromptSubmit",
            "UserPromptSubmit",
            "BeforeAgent",
            "chat.message",
            "beforeSubmitPrompt",
            "",
        ];
        self.send(
            self.pick(names),
            if self.host == "opencode" { parts } else { json!({"prompt": text}) },
        )
    }

    fn pick<T: Clone>(&self, by_host: [T; 6]) -> T {
        by_host[HOSTS.iter().position(|host| *host == self.host).unwrap()].clone()
    }

    /// The reason of a reply that stops a call, in this host's terms and no other's.
    fn denial(&self, reply: &Value) -> String {
        let nested = (
            "/hookSpecificOutput/permissionDecision",
            "/hookSpecificOutput/permissionDecisionReason",
        );
        let (decision, reason) = self.pick([
            nested,
            nested,
            ("/decision", "/reason"),
            ("", "/error"),
            ("/permission", "/agent_message"),
            ("/permissionDecision", "/permissionDecisionReason"),
        ]);
        assert!(decision.is_empty() || reply.pointer(decision) == Some(&json!("deny")), "{reply}");
        reply.pointer(reason).unwrap_or_else(|| panic!("{}: {reply}", self.host)).to_string()
    }

    /// Each step's method and reason codes, and before a subagent's, a `>`.
    fn story(&self) -> String {
        let records = self.home.log(&[]);
        let step = |record: &Value| {
            let method = record["method"].as_str()?.strip_prefix("steps/")?;
            let depth = if record["session_id"] == records[0]["session_id"] { "" } else { ">" };
            let codes = record["verdict"]["reason_codes"].as_array().into_iter().flatten();
            let codes = String::from_iter(codes.map(|code| format!(":{}", code.as_str().unwrap())));
            Some(format!("{depth}{method}{codes}"))
        };
        Vec::from_iter(records.iter().filter_map(step)).join(" ")
    }

    fn payloads(&self, method: &str) -> Vec<Value> {
        let records = self.home.log(&[]).into_iter().filter(|record| record["method"] == method);
        records.map(|mut record| record["request"]["params"]["payload"].take()).collect()
    }
}
