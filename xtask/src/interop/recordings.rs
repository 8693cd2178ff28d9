//! The hosts' recorded events, through `acs hook` to `acs serve` and into `acs log`.

use acs_core::wire::{Method, MethodName};
use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};

use super::official::{Official, hook_path, validate};
use crate::places;
use crate::server::Acs;

/// Each host, its recordings, and its shell tool.
const HOSTS: [(&str, &[&str], &str); 4] = [
    ("claude-code", &["session", "interactive", "parallel", "background", "defer"], "Bash"),
    (
        "codex",
        &["session", "interactive", "parallel", "permission", "shell", "code-mode-subagent"],
        "Bash",
    ),
    ("gemini-cli", &["session", "interactive", "parallel", "prompt"], "run_shell_command"),
    ("opencode", &["session", "interactive", "parallel", "permission"], "bash"),
];

const UNGUARDED: &str = "shell_unguarded";
const CALLS: &[&str] = &["PreToolUse", "BeforeTool", "tool.execute.before"];

/// Each step, and the events or tools that raise exactly one of it.
const RAISED_BY: [(&str, &[&str]); 7] = [
    ("userMessage", &["UserPromptSubmit", "BeforeAgent", "chat.message"]),
    ("toolCallRequest", CALLS),
    ("toolCallResult", &["PostToolUse", "PostToolUseFailure", "AfterTool", "tool.execute.after"]),
    ("preCompact", &["PreCompact", "PreCompress manual", "experimental.session.compacting"]),
    ("postCompact", &["PostCompact", "session.compacted"]),
    ("subagentStart", DELEGATIONS),
    ("subagentStop", DELEGATIONS),
];
const DELEGATIONS: &[&str] = &[
    "PreToolUse Agent",
    "PreToolUse collaborationspawn_agent",
    "BeforeTool invoke_agent",
    "tool.execute.before task",
];

pub fn check() -> Result<String> {
    let (binary, official) = (places::acs(false)?, Official::load()?);
    let (mut total, mut recorded) = (0, 0);
    for (host, recordings, shell) in HOSTS {
        for recording in recordings {
            let file = format!("hosts/{host}/{recording}.jsonl");
            let events = places::read_json_lines(&places::shared(&file)?)?;
            let guardian = Acs::start(&binary, None)?;
            recorded += replay(&guardian, host, &events, &official).context(file.clone())?;
            total += events.len();
            if let Some(call) = events.iter().find(|event| is_among(event, CALLS)) {
                is_stopped_as_a_delete_of_home(&guardian, host, shell, call.clone())
                    .context(file)?;
            }
        }
    }
    Ok(format!(
        "{total} events of {} hosts pass and make {recorded} records, and each planted delete is stopped",
        HOSTS.len()
    ))
}

/// Gives the number of records.
fn replay(guardian: &Acs, host: &str, events: &[Value], official: &Official) -> Result<usize> {
    for event in events {
        let reply = guardian.run(&["hook", host], event.to_string().as_bytes())?;
        let reply = String::from_utf8(reply)?;
        // One recording shows how commands get past Codex's hooks.
        let is_right = match event["tool_input"]["command"] == "sh" {
            true => reply.contains(UNGUARDED),
            false => reply.is_empty(),
        };
        ensure!(is_right, "{event} was answered with {reply}");
    }
    let records = places::json_lines(&guardian.run(&["log", "--json"], b"")?)?;
    for (step, names) in RAISED_BY {
        let expected = events.iter().filter(|event| is_among(event, names)).count();
        let found = records.iter().filter(|it| it["method"] == format!("steps/{step}")).count();
        ensure!(found == expected, "the log has {found} of {step}, and not {expected}");
    }
    for record in &records {
        let (method, remarks) = (&record["method"], &record["verdict"]["reason_codes"]);
        ensure!(
            remarks.is_null() || *remarks == json!([UNGUARDED]),
            "the log remarks {remarks} on {method}"
        );
        let payload = &record["request"]["params"]["payload"];
        if let Some(Method::Hook(kind)) =
            serde_json::from_value::<MethodName>(method.clone())?.method()
        {
            validate(&official.validator(&hook_path(kind))?, payload)?;
        }
    }
    Ok(records.len())
}

/// By its name alone, or with its tool or trigger.
fn is_among(event: &Value, names: &[&str]) -> bool {
    let first = |places: [&str; 3]| places.iter().find_map(|it| event.pointer(it)?.as_str());
    let name = first(["/hook_event_name", "/input/type", "/hook"]).unwrap_or_default();
    let detail = first(["/tool_name", "/input/tool", "/trigger"]).unwrap_or_default();
    names.contains(&name) || names.contains(&format!("{name} {detail}").as_str())
}

fn is_stopped_as_a_delete_of_home(
    guardian: &Acs,
    host: &str,
    shell: &str,
    mut event: Value,
) -> Result<()> {
    let arguments = json!({"command": "rm -rf ~"});
    match host {
        "opencode" => (event["input"]["tool"], event["output"]["args"]) = (shell.into(), arguments),
        _ => (event["tool_name"], event["tool_input"]) = (shell.into(), arguments),
    }
    let reply = String::from_utf8(guardian.run(&["hook", host], event.to_string().as_bytes())?)?;
    ensure!(
        reply.contains("acs denied this") && reply.contains("the user's home"),
        "the delete was answered with {reply}"
    );
    Ok(())
}
