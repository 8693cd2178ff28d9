//! Claude Code's recorded events, through `acs hook` to `acs serve` and into `acs log`.

use acs_core::wire::{Method, MethodName};
use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::official::{Official, hook_path, validate};
use crate::places;
use crate::server::Acs;

const HOOK: [&str; 2] = ["hook", "claude-code"];

pub fn check() -> Result<String> {
    let (binary, official) = (places::acs(false)?, Official::load()?);
    let (mut total, mut recorded) = (0, 0);
    for recording in ["session", "interactive", "parallel", "background", "defer"] {
        let events = places::read_json_lines(&places::shared(&format!(
            "hosts/claude-code/{recording}.jsonl"
        ))?)?;
        let guardian = Acs::start(&binary, None)?;
        let mut planted = 0;
        for event in &events {
            let reply = guardian.run(&HOOK, event.to_string().as_bytes())?;
            ensure!(
                reply.is_empty(),
                "{recording}: {event} was answered with {}",
                String::from_utf8_lossy(&reply)
            );
            if event["hook_event_name"] == "PreToolUse" && planted == 0 {
                is_stopped_as_a_delete_of_home(&guardian, event.clone())?;
                planted += 1;
            }
        }
        let records = places::json_lines(&guardian.run(&["log", "--json"], b"")?)?;
        let events_named = |names: &[&str]| {
            events
                .iter()
                .filter(|event| names.iter().any(|name| event["hook_event_name"] == *name))
                .count()
        };
        for (method, expected) in [
            ("steps/userMessage", events_named(&["UserPromptSubmit"])),
            ("steps/toolCallRequest", events_named(&["PreToolUse"]) + planted),
            ("steps/toolCallResult", events_named(&["PostToolUse", "PostToolUseFailure"])),
            ("steps/agentResponse", events_named(&["Stop"])),
            ("steps/sessionEnd", events_named(&["SessionEnd"])),
        ] {
            let found = records.iter().filter(|record| record["method"] == method).count();
            ensure!(
                found == expected,
                "{recording}: the log has {found} of {method}, and not {expected}"
            );
        }
        let remarks: Vec<_> =
            records.iter().filter_map(|record| record["verdict"].get("reason_codes")).collect();
        ensure!(
            remarks == [&json!(["recursive_delete_outside_project"])],
            "{recording}: the log remarks on {remarks:?}"
        );
        for record in &records {
            if let Some(Method::Hook(kind)) =
                serde_json::from_value::<MethodName>(record["method"].clone())?.method()
            {
                validate(
                    &official.validator(&hook_path(kind))?,
                    &record["request"]["params"]["payload"],
                )?;
            }
        }
        (total, recorded) = (total + events.len(), recorded + records.len());
    }
    Ok(format!(
        "{total} events pass and make {recorded} records, and each planted delete is stopped"
    ))
}

fn is_stopped_as_a_delete_of_home(guardian: &Acs, mut event: Value) -> Result<()> {
    (event["tool_name"], event["tool_input"], event["tool_use_id"]) =
        (json!("Bash"), json!({"command": "rm -rf ~"}), json!("planted"));
    let reply: Value = serde_json::from_slice(&guardian.run(&HOOK, event.to_string().as_bytes())?)?;
    let output = &reply["hookSpecificOutput"];
    let names_the_home = output["permissionDecisionReason"]
        .as_str()
        .is_some_and(|reason| reason.contains("the user's home"));
    ensure!(
        output["permissionDecision"] == "deny" && names_the_home,
        "the delete was answered with {reply}"
    );
    Ok(())
}
