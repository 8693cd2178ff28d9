//! The whole `acs hook` process, beside the fastest other hook for coding agents.

use std::fs;
use std::io::Write as _;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use serde_json::json;

use super::Bench;
use super::load::median;
use crate::programs;

const PEER: &str = "cc-safety-net@2.4.5";
const ROUNDS: usize = 200;

impl Bench {
    /// The hooks take turns, so that the machine's moods fall on all alike.
    pub(super) fn hook(&self) -> Result<()> {
        let guardian = self.guardian(None)?;
        let url = format!("http://{}/acs", guardian.server.address);
        let home = tempfile::tempdir()?;
        let project = home.path().join("project");
        fs::create_dir_all(project.join(".git"))?;
        let mut peer = Command::new(programs::node()?);
        peer.arg(programs::npm(PEER)?.join(".bin/cc-safety-net"))
            .args(["hook", "--claude-code"])
            .env_clear();
        let installed = ["hook", "claude-code", "--pinned", "--scope", "user"];
        let mut hooks = [
            (PEER, peer),
            ("acs hook over the socket", guardian.command(&installed)),
            ("acs hook over HTTP", guardian.command(&[&installed[..], &["--url", &url]].concat())),
        ];
        let mut times = [const { Vec::new() }; 3];
        for round in 0..=ROUNDS {
            for ((name, hook), times) in hooks.iter_mut().zip(&mut times) {
                hook.env("HOME", home.path());
                if round == 0 {
                    let reply = answer(hook, name, &project, "rm -rf ~")?;
                    ensure!(reply.contains("deny"), "{name} does not stop a delete: {reply}");
                    continue;
                }
                let started = Instant::now();
                let reply = answer(
                    hook,
                    name,
                    &project,
                    &format!("cargo test -p part-{round} 2>&1 | tail"),
                )?;
                times.push(started.elapsed().as_secs_f64() * 1000.0);
                ensure!(reply.is_empty(), "{name} objected: {reply}");
            }
        }
        println!("One process, from start to exit");
        let medians = times.map(median);
        for ((name, _), time) in hooks.iter().zip(medians) {
            println!("  {name:<26}{time:>6.2} ms   {:.3} of the first", time / medians[0]);
        }
        Ok(())
    }
}

fn answer(hook: &mut Command, session: &str, cwd: &Path, command: &str) -> Result<String> {
    let event = json!({
        "hook_event_name": "PreToolUse", "session_id": session, "cwd": cwd, "tool_name": "Bash",
        "tool_input": {"command": command}, "tool_use_id": uuid::Uuid::new_v4(),
    });
    let mut child = hook.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    child.stdin.take().context("no standard input")?.write_all(event.to_string().as_bytes())?;
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "{hook:?} failed");
    Ok(String::from_utf8(output.stdout)?)
}
