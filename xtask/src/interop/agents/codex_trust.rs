//! Trusting Codex's hooks as its `/hooks` screen does, by the keys and hashes that Codex gives.

use std::fs::File;
use std::io::Write as _;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result};
use serde_json::{Value, json};

pub(super) fn grant(mut codex: Command, config: &Path) -> Result<()> {
    codex.arg("app-server").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut server = codex.spawn()?;
    let (mut input, mut output) =
        server.stdin.take().zip(server.stdout.take()).context("no pipes")?;
    for message in [
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "xtask", "version": "1"}}}),
        json!({"method": "initialized"}),
        json!({"id": 2, "method": "hooks/list", "params": {}}),
    ] {
        writeln!(input, "{message}")?;
    }
    let answers = serde_json::Deserializer::from_reader(&mut output).into_iter::<Value>();
    let listed =
        answers.map_while(Result::ok).find(|it| it["id"] == 2).context("Codex lists no hooks")?;
    drop(input);
    server.wait()?;
    let mut config = File::options().append(true).open(config)?;
    for hook in listed["result"]["data"][0]["hooks"].as_array().into_iter().flatten() {
        writeln!(config, "[hooks.state.{}]\ntrusted_hash = {}", hook["key"], hook["currentHash"])?;
    }
    Ok(())
}
