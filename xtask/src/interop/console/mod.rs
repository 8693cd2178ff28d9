//! Chromium uses the console, while agents act on the same Guardian.
//!
//! `browser.mts` leads. Each line that it prints is an [`Order`] for an agent, which it is sent the
//! outcome of.

use std::io::{BufRead as _, BufReader, Write as _};
use std::process::{Command, Stdio};
use std::time::Duration;

use acs_client::Config;
use acs_client::blocking::Client;
use acs_client::wire::{Object, SessionStart, ToolCallRequest};
use anyhow::{Context as _, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::server::Acs;
use crate::{places, programs};

const PACKAGES: [&str; 3] = ["playwright-core@1.66.1", "@types/node@26.6.13", "typescript@7.1.2"];
const SOURCES: [(&str, &str); 2] =
    [("browser.mts", include_str!("browser.mts")), ("stage.mts", include_str!("stage.mts"))];
const PATIENCE: Duration = Duration::from_secs(240);

const RULES: &str = r#"package acs
tool := input.params.payload.tool.name
ask contains {"rule": "refund", "reason": "A refund needs a person."} if tool == "refund"
modify contains {"rule": "cap", "parameter_overrides": {"amount": 750}} if tool == "refund"
ask contains {"rule": tool, "reason": tool} if startswith(tool, "<")"#;
const TOOLS: &str = "[tools.send_mail]\neffect = 'send-external'\ndestination_args = ['to']";

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Order {
    /// A client of this agent makes a call, and waits if that is held.
    Call { agent: String, tool: String, arguments: Object },
    /// Claude Code's hook is given an event.
    Hook(Value),
}

pub fn check() -> Result<String> {
    let (node, chromium) = (std::path::absolute(programs::node()?)?, programs::chromium()?);
    let folder = programs::typescript(&PACKAGES, &SOURCES, "esnext,dom")?;
    let binary = std::path::absolute(places::acs(false)?)?;
    let acs = Acs::start_with_rules(&binary, &[("rules.rego", RULES), ("tools.toml", TOOLS)])?;
    let viewer = acs.run(&["keys", "approver", "vic", "--role", "viewer"], b"")?;
    let passphrase = "correct: hörse battery";
    acs.run(&["keys", "approver", "ann", "--passphrase"], passphrase.as_bytes())?;

    let stage = json!({
        "chromium": chromium,
        "guardian": format!("http://{}", acs.server.address),
        "acs": binary,
        "home": acs.home(),
        "viewer": str::from_utf8(&viewer)?.trim(),
        "passphrase": passphrase,
    });
    let scratch = tempfile::tempdir()?;
    let mut browser = Command::new(node);
    browser.arg(folder.join("browser.mjs")).env_clear().env("STAGE", stage.to_string());
    browser.env("HOME", scratch.path()).env("PATH", std::env::var_os("PATH").unwrap_or_default());
    let mut browser = browser.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut outcomes, orders) =
        browser.stdin.take().zip(browser.stdout.take()).context("no pipes")?;
    let mut passed = Vec::new();
    for line in BufReader::new(orders).lines() {
        let line = line?;
        match line.strip_prefix("passed: ") {
            Some(scene) => passed.push(scene.to_owned()),
            None => {
                writeln!(outcomes, "{}", json!(carry_out(&acs, serde_json::from_str(&line)?)?))?
            }
        }
    }
    ensure!(browser.wait()?.success() && !passed.is_empty(), "it failed after {passed:?}");
    Ok(passed.join("; "))
}

fn carry_out(acs: &Acs, order: Order) -> Result<String> {
    match order {
        Order::Call { agent, tool, arguments } => {
            let transport = acs.transport()?;
            let config = Config::new(agent, acs.key()?);
            // A halt denies even its start.
            let outcome = Client::start(config, transport, SessionStart::default())
                .and_then(|it| it.guard_waiting(ToolCallRequest::new(tool, arguments), PATIENCE));
            Ok(outcome.map_or_else(|refusal| refusal.to_string(), |_| "went ahead".to_owned()))
        }
        Order::Hook(event) => {
            let reply = acs.run(&["hook", "claude-code"], event.to_string().as_bytes())?;
            Ok(String::from_utf8(reply)?)
        }
    }
}
