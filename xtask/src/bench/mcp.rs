//! What `acs mcp` adds to a tool call.

use std::fs;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::Bench;
use super::load::Piped;
use super::timing::median;
use crate::server::Acs;

const CALLS: usize = 3000;
const LIMIT_MICROS: f64 = 1000.0;
/// A server that answers each call at once, with its argument.
const ECHO: [&str; 4] = [
    "sed",
    "-uE",
    "-e",
    r#"s/"method".*"message":("[^"]*").*/"result":{"content":[{"type":"text","text":\1}]}}/"#,
];
/// A script that answers calls numbered from 0, and takes the rest of each answer from a file.
const RECITE: &str = r#"n=0; while read -r call; do printf '{"jsonrpc":"2.0","id":%s,"result":' $n; cat "$0"; n=$((n + 1)); done"#;

impl Bench {
    pub(super) fn proxied_calls(&self) -> Result<()> {
        let [direct, proxied] = compare(&self.guardian(None)?, &ECHO, CALLS, result)?;
        let added = proxied - direct;
        println!(
            "An MCP call on stdio, median of {CALLS}\n  direct {direct:.0} µs   through acs mcp {proxied:.0} µs   added {added:.0} µs"
        );
        ensure!(added <= LIMIT_MICROS, "the proxy adds more than {LIMIT_MICROS} µs");
        Ok(())
    }
}

/// The microseconds that the proxy adds to a call whose result is `text`.
pub fn added_to(guardian: &Acs, text: &str, calls: usize) -> Result<f64> {
    let (file, answer) = (guardian.home().join("result.json"), result(text));
    fs::write(&file, format!("{answer}}}\n"))?;
    let file = file.display().to_string();
    let server = ["sh", "-c", RECITE, file.as_str()];
    let [direct, proxied] = compare(guardian, &server, calls, |_| answer.clone())?;
    Ok(proxied - direct)
}

/// The median microseconds from a call to its result, directly and through the proxy. `expected`
/// gives the result for an argument.
fn compare(
    guardian: &Acs,
    server: &[&str],
    calls: usize,
    expected: impl Fn(&str) -> Value,
) -> Result<[f64; 2]> {
    let servers = [
        Piped::start(Command::new(server[0]).args(&server[1..]))?,
        Piped::start(guardian.command(&["mcp", "--"]).args(server))?,
    ];
    let (warm_up, mut times) = (calls.div_ceil(3), [Vec::new(), Vec::new()]);
    for id in 0..warm_up + calls {
        let message = format!("Where is order {id}?");
        let request = format!(
            r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{{"name":"echo","arguments":{{"message":"{message}"}}}}}}"#
        );
        for (server, times) in servers.iter().zip(&mut times) {
            let started = Instant::now();
            let response = server.ask(request.as_bytes())?;
            times.push(started.elapsed().as_secs_f64() * 1e6);
            let is_right =
                serde_json::from_slice::<Value>(&response)?["result"] == expected(&message);
            ensure!(is_right, "the answer was {:.500}", String::from_utf8_lossy(&response));
        }
    }
    Ok(times.map(|times| median(times.into_iter().skip(warm_up))))
}

fn result(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}
