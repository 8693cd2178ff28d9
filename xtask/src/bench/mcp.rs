//! What `acs mcp` adds to a tool call.

use std::io::{BufRead as _, BufReader, Write as _};
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};

use super::Bench;
use super::load::median;

const CALLS: usize = 3000;
const WARM_UP: usize = 1000;
const LIMIT_MICROS: f64 = 1000.0;
/// A server that answers each call at once, with its argument.
const ECHO: [&str; 4] = [
    "sed",
    "-uE",
    "-e",
    r#"s/"method".*"message":("[^"]*").*/"result":{"content":[{"type":"text","text":\1}]}}/"#,
];

impl Bench {
    pub(super) fn proxied_calls(&self) -> Result<()> {
        let guardian = self.guardian(None)?;
        let start =
            |command: &mut Command| command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut servers = [
            start(Command::new(ECHO[0]).args(&ECHO[1..]))?,
            start(guardian.command(&["mcp", "--"]).args(ECHO))?,
        ];
        let mut times = [Vec::new(), Vec::new()];
        for id in 0..WARM_UP + CALLS {
            for (server, times) in servers.iter_mut().zip(&mut times) {
                times.push(call(server, id)?);
            }
        }
        servers.iter_mut().try_for_each(|server| server.wait().map(drop))?;
        let [direct, proxied] = times.map(|times| median(times.into_iter().skip(WARM_UP)));
        let added = proxied - direct;
        println!(
            "An MCP call on stdio, median of {CALLS}\n  direct {direct:.0} µs   through acs mcp {proxied:.0} µs   added {added:.0} µs"
        );
        ensure!(added <= LIMIT_MICROS, "the proxy adds more than {LIMIT_MICROS} µs");
        Ok(())
    }
}

/// The microseconds from a call to its result.
fn call(server: &mut Child, id: usize) -> Result<f64> {
    let (input, output) = server.stdin.as_mut().zip(server.stdout.as_mut()).context("no pipes")?;
    let message = format!("Where is order {id}?");
    let request = format!(
        r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{{"name":"echo","arguments":{{"message":"{message}"}}}}}}"#
    ) + "\n";
    let (started, mut response) = (Instant::now(), String::new());
    input.write_all(request.as_bytes())?;
    BufReader::new(output).read_line(&mut response)?;
    let time = started.elapsed();
    let result = json!({"content": [{"type": "text", "text": message}]});
    ensure!(serde_json::from_str::<Value>(&response)?["result"] == result, "{response}");
    Ok(time.as_secs_f64() * 1e6)
}
