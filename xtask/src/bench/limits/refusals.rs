//! Input past each stated limit, to programs whose memory is capped.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt as _, symlink};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use serde_json::{Value, json};

use super::{all_met, peak_memory};
use crate::agent::Agent;
use crate::bench::sizes::{output, shell};
use crate::bench::{Bench, load};
use crate::places;
use crate::server::Acs;

/// Stands in for `acs`, and runs it with 1 GiB. The allocator reserves room as it starts, so a cap
/// that was set later would not hold.
const CAPPED: &str = "#!/bin/sh\nexec prlimit --data=1073741824 \"${0%/*}/acs\" \"$@\"\n";
const MAX_MILLIS: f64 = 2000.0;
const OVERSIZE: usize = 17 << 20;
const POLICY: &str = r#"package acs
ask contains "refunds" if input.params.payload.tool.name == "refund"
defer contains "later" if input.params.payload.tool.name == "report""#;

struct Trial {
    capped: PathBuf,
    guardian: Acs,
    misses: Vec<String>,
}

pub fn run(bench: &Bench) -> Result<()> {
    let folder = places::scratch()?;
    let capped = folder.path().join("capped");
    symlink(bench.acs.canonicalize()?, folder.path().join("acs"))?;
    fs::write(&capped, CAPPED)?;
    fs::set_permissions(&capped, Permissions::from_mode(0o755))?;
    let guardian =
        bench.on_server_core(|| Acs::start_with_rules(&capped, &[("a.rego", POLICY)]))?;

    println!("Past each limit, with memory capped at 1 GiB: the slowest answer");
    let mut trial = Trial { capped, guardian, misses: Vec::new() };
    trial.messages()?;
    trial.facts()?;
    trial.sessions()?;
    trial.shares()?;
    trial.programs(folder.path())?;
    println!("  The Guardian's peak memory was {:.0} MiB.", peak_memory(&trial.guardian)?);
    all_met(&trial.misses)
}

impl Trial {
    fn messages(&mut self) -> Result<()> {
        let nested = |count| {
            let hundred = "[".repeat(100) + &"]".repeat(100);
            format!(r#"{{"a":[{}]}}"#, vec![hundred; count].join(","))
        };
        for (name, message, copies, expected) in [
            ("message_bytes", " ".repeat(OVERSIZE), 1, "is larger than"),
            ("depth", "[".repeat(1_000_000), 1, "message_too_deep"),
            ("batch_members", format!("[{}1]", "1,".repeat(1_000_000)), 1, "batch_size"),
            ("JSON values", nested(80_000), 1, "JSON values"),
            ("JSON values, in 16 messages", nested(2_500), 16, "invalid_envelope"),
        ] {
            let connections = vec![vec![message.into_bytes()]; copies];
            self.misses.extend(post(&self.guardian, name, connections, expected)?);
        }
        Ok(())
    }

    fn facts(&mut self) -> Result<()> {
        let nest =
            |open: &str, close: &str, depth| open.repeat(depth) + "ls" + &close.repeat(depth);
        let list = |count: usize, before: &str, after: &str| {
            Vec::from_iter((0..count).map(|n| format!("{before}{n}{after}"))).concat()
        };
        let commands = [
            ("nesting", format!("echo {}", nest("$(echo ", ")", 1000))),
            ("nested commands", nest("if true; then ", "; fi", 17)),
            ("nested braces", format!("echo {}", nest("{a,", "}", 9))),
            ("nested case", nest("case x in x) ", " ;; esac", 4)),
            ("tokens", ":;".repeat(120_000)),
            ("steps", list(6, "for v", " in 0 1 2 3 4 5 6 7 8 9; do ") + ":" + &"; done".repeat(6)),
            ("expanded text", format!("a=xxxxxxxx; {}echo $a", "a=$a$a; ".repeat(40))),
            ("actions", format!("cat{}", list(33_000, " f", ""))),
            ("hosts", format!("curl{}", list(4_200, " https://h", ".example.com"))),
            ("inline code", format!("python3 -c \"{}\"", list(4_200, "open('f", "');"))),
        ];
        for (name, command) in commands {
            self.step(name, "steps/toolCallRequest", shell(&command), "command_not_understood")?;
        }
        // Assembled here so that no scanner takes the source for a leak.
        let token = format!("ghp_{}", "Zk3Qm8Tx1Vb7Nc4Ld9Rf2Hs6Wj5Yp0Ga8Ue3");
        let secrets = Value::from_iter([("k".repeat(100_000), vec![token; 100])]);
        self.step("pointers to secrets", "steps/toolCallResult", output(secrets), "too_many")
    }

    fn sessions(&mut self) -> Result<()> {
        for (name, tool, limit, expected) in [
            ("deferrals", "report", 8, "deferral_bound_exceeded"),
            ("open_approvals", "refund", 256, "approval_bound_exceeded"),
        ] {
            let calls = vec![calls(&self.guardian, tool, limit + 1)?];
            self.misses.extend(post(&self.guardian, name, calls, expected)?);
        }
        Ok(())
    }

    /// These limits are lowered, since one core cannot reach their defaults.
    fn shares(&mut self) -> Result<()> {
        for (name, limit, expected) in [
            ("open_steps", 2, "The Guardian is overloaded"),
            ("principal_open_steps", 2, "principal_open_steps"),
            ("principal_steps_per_second", 100, "principal_steps_per_second"),
            ("principal_open_sessions", 32, "principal_open_sessions"),
        ] {
            let settings = format!("[guardian.limits]\n{name} = {limit}");
            let guardian = Acs::start_with(&self.capped, None, &settings, &[])?;
            let sessions = (0..32).map(|_| calls(&guardian, "read", 30));
            let mut connections = sessions.collect::<Result<Vec<_>>>()?;
            let latecomer = Agent::new(guardian.key()?);
            connections.push(vec![latecomer.sign(&latecomer.hello())]);
            self.misses.extend(post(&guardian, name, connections, expected)?);
        }
        Ok(())
    }

    fn programs(&mut self, folder: &Path) -> Result<()> {
        let project = folder.join("project");
        fs::create_dir_all(project.join(".git"))?;
        File::create(project.join(".acs.toml"))?.set_len(8 << 30)?;
        let event = |session: &str, cwd: &Path, command: &str| {
            json!({
                "hook_event_name": "PreToolUse", "session_id": session, "cwd": cwd, "tool_name": "Bash",
                "tool_input": {"command": command}, "tool_use_id": "1",
            })
            .to_string()
        };
        let (text, hook) = ("x".repeat(OVERSIZE), &["hook", "claude-code"][..]);
        let frame = format!("Content-Length: {OVERSIZE}\r\n\r\n{text}");
        let call =
            json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": text}});
        for (name, arguments, input, expected) in [
            ("a project's .acs.toml", hook, event("a", &project, "ls"), "larger than 65536"),
            ("a hook's event", hook, event("b", Path::new("/home/dev"), &text), "larger than the"),
            ("a frame on stdio", &["serve", "--stdio"][..], frame, "message_too_large"),
            (
                "an MCP message",
                &["mcp", "--", "/bin/cat"][..],
                format!("{call}\n"),
                "is longer than",
            ),
        ] {
            let started = Instant::now();
            let answer = self.guardian.run(arguments, input.as_bytes())?;
            let millis = started.elapsed().as_secs_f64() * 1000.0;
            self.misses.extend(judge(name, millis, &[answer], expected));
        }
        Ok(())
    }

    fn step(&mut self, name: &str, method: &str, payload: Value, expected: &str) -> Result<()> {
        let agent = Agent::greet(self.guardian.key()?, self.guardian.server.address)?;
        let mut request = agent.request(method, payload);
        request["params"]["metadata"]["cwd"] = "/home/dev/project".into();
        self.misses.extend(post(&self.guardian, name, vec![vec![agent.sign(&request)]], expected)?);
        Ok(())
    }
}

/// Different calls of one new session.
fn calls(guardian: &Acs, tool: &str, count: u32) -> Result<Vec<Vec<u8>>> {
    let agent = Agent::greet(guardian.key()?, guardian.server.address)?;
    Ok((0..count).map(|number| agent.sign(&agent.call(tool, number))).collect())
}

fn post(
    guardian: &Acs,
    name: &str,
    connections: Vec<Vec<Vec<u8>>>,
    expected: &str,
) -> Result<Option<String>> {
    let (timing, answers) = load::post(guardian.server.address, "/acs", connections)?;
    Ok(judge(name, timing.slowest().as_secs_f64() * 1000.0, &answers, expected))
}

/// Prints the figure, and gives the goal that was missed.
fn judge(name: &str, millis: f64, answers: &[Vec<u8>], expected: &str) -> Option<String> {
    println!("  {name:<30}{millis:>8.1} ms");
    let mut answers = answers.iter().map(|answer| String::from_utf8_lossy(answer));
    if !answers.any(|answer| answer.contains(expected)) {
        return Some(format!("{name}: no answer says `{expected}`"));
    }
    (millis > MAX_MILLIS).then(|| format!("{name}: the refusal takes over {MAX_MILLIS} ms"))
}
