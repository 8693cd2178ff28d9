//! The whole `acs hook` process for each host, beside the fastest other hook for coding agents.

use std::fs;
use std::io::Write as _;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::Bench;
use super::timing::median;
use crate::programs;
use crate::server::Acs;

const PEER: &str = "cc-safety-net@2.4.5";
const HOSTS: [&str; 6] = ["claude-code", "codex", "gemini-cli", "opencode", "cursor", "copilot"];
const ROUNDS: usize = 41;

/// A hook as a host runs it, for a user with one project and one conversation.
pub struct Hook {
    host: &'static str,
    command: Command,
    user: TempDir,
    conversation: String,
}

impl Bench {
    /// The hooks take turns, so that the machine's moods fall on all alike.
    pub(super) fn hook(&self) -> Result<()> {
        let guardian = self.guardian(None)?;
        let mut peer = Command::new(programs::node()?);
        peer.arg(programs::npm(PEER)?.join(".bin/cc-safety-net"))
            .args(["hook", "--claude-code"])
            .env_clear();
        let mut hooks = vec![(PEER.to_owned(), Hook::new(HOSTS[0], peer)?)];
        for host in HOSTS {
            hooks.push((format!("acs hook {host}"), Hook::installed(&guardian, host)?));
        }
        let mut remote = Hook::installed(&guardian, HOSTS[0])?;
        remote.command.args(["--url", &format!("http://{}/acs", guardian.server.address)]);
        hooks.push((format!("acs hook {} over HTTP", HOSTS[0]), remote));

        for (name, hook) in &mut hooks {
            let (reply, _) = hook.answer(&hook.call("rm -rf ~"))?;
            let is_stopped = reply.contains("deny") || reply.contains("denied");
            ensure!(is_stopped, "{name} does not stop a delete: {reply}");
        }
        let mut times = vec![Vec::new(); hooks.len()];
        for round in 0..ROUNDS {
            for ((_, hook), times) in hooks.iter_mut().zip(&mut times) {
                let call = hook.call(&format!("cargo test -p part-{round} 2>&1 | tail"));
                times.push(hook.pass(&call)?);
            }
        }
        println!("One process, from start to exit, median of {ROUNDS}");
        let medians = Vec::from_iter(times.into_iter().map(median));
        for ((name, _), time) in hooks.iter().zip(&medians) {
            println!("  {name:<32}{time:>7.2} ms   {:.3} of the first", time / medians[0]);
        }
        Ok(())
    }
}

impl Hook {
    pub fn installed(guardian: &Acs, host: &'static str) -> Result<Self> {
        Self::new(host, guardian.command(&["hook", host, "--pinned", "--scope", "user"]))
    }

    fn new(host: &'static str, command: Command) -> Result<Self> {
        let (user, conversation) = (tempfile::tempdir()?, uuid::Uuid::new_v4().to_string());
        let mut hook = Self { host, command, user, conversation };
        fs::create_dir_all(hook.project().join(".git"))?;
        hook.command.env("HOME", hook.user.path()).stdin(Stdio::piped()).stdout(Stdio::piped());
        Ok(hook)
    }

    /// Claude Code's event for a command that printed `text`.
    pub fn result(&self, text: &str) -> Value {
        let mut event = self.call("cat src/main.rs");
        event["hook_event_name"] = "PostToolUse".into();
        event["tool_response"] = json!({"stdout": text});
        event
    }

    /// The milliseconds that it takes to let the event pass.
    pub fn pass(&mut self, event: &Value) -> Result<f64> {
        let (reply, time) = self.answer(event)?;
        ensure!(matches!(reply.trim(), "" | "{}"), "{:?} objected: {reply}", self.command);
        Ok(time)
    }

    /// The host's event before a shell command.
    fn call(&self, command: &str) -> Value {
        let (session, cwd, id) = (&self.conversation, self.project(), uuid::Uuid::new_v4());
        let arguments = json!({"command": command});
        let plain = |event: &str, tool: &str| {
            json!({
                "hook_event_name": event, "session_id": session, "cwd": cwd, "tool_name": tool,
                "tool_input": arguments, "tool_use_id": id,
            })
        };
        match self.host {
            "gemini-cli" => plain("BeforeTool", "run_shell_command"),
            "opencode" => json!({
                "hook": "tool.execute.before", "cwd": cwd, "output": {"args": arguments},
                "input": {"tool": "bash", "sessionID": session, "callID": id},
            }),
            "cursor" => json!({
                "hook_event_name": "preToolUse", "conversation_id": session, "cursor_version": "3.9",
                "workspace_roots": [cwd], "tool_name": "Shell", "tool_input": arguments, "tool_use_id": id,
            }),
            "copilot" => json!({
                "sessionId": session, "timestamp": jiff::Timestamp::now().as_millisecond(), "cwd": cwd,
                "toolName": "bash", "toolArgs": arguments.to_string(),
            }),
            _ => plain("PreToolUse", "Bash"),
        }
    }

    /// The reply, and the milliseconds from start to exit.
    fn answer(&mut self, event: &Value) -> Result<(String, f64)> {
        let (event, started) = (event.to_string(), Instant::now());
        let mut child = self.command.spawn()?;
        child.stdin.take().context("no standard input")?.write_all(event.as_bytes())?;
        let output = child.wait_with_output()?;
        let time = started.elapsed().as_secs_f64() * 1000.0;
        ensure!(output.status.success(), "{:?} failed", self.command);
        Ok((String::from_utf8(output.stdout)?, time))
    }

    fn project(&self) -> PathBuf {
        self.user.path().join("project")
    }
}
