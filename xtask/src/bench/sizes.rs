//! What large commands and results cost.

use std::fs;

use anyhow::Result;
use serde_json::{Value, json};

use super::hook::Hook;
use super::timing::median;
use super::traffic::Session;
use super::{Bench, mcp};
use crate::places;

/// A step that can be made in any size, and that the built-in pack allows.
pub struct Kind {
    pub name: &'static str,
    pub method: &'static str,
    pub payload: fn(usize) -> Result<Value>,
}

pub const KINDS: [Kind; 3] = [
    Kind { name: "A tool result of source code", method: "steps/toolCallResult", payload: result },
    Kind {
        name: "A command that writes source code",
        method: "steps/toolCallRequest",
        payload: document,
    },
    Kind { name: "A command of many lines", method: "steps/toolCallRequest", payload: script },
];

/// Bytes, and how often each is sent.
const SIZES: [(usize, usize); 4] = [(1_000, 21), (100_000, 11), (1_000_000, 3), (10_000_000, 3)];

impl Bench {
    pub(super) fn sizes(&self) -> Result<()> {
        let guardian = self.guardian(None)?;
        println!("{:<44}     1 KB   100 KB     1 MB    10 MB", "Median ms, with the built-in pack");
        for Kind { name, method, payload } in KINDS {
            // A command is followed for its first 2 MiB, so a longer one is not allowed.
            let sizes = if method == "steps/toolCallResult" { &SIZES[..] } else { &SIZES[..3] };
            row(name, sizes, |bytes, repeats| {
                // A session of its own, or the repeats would be taken for a runaway loop.
                let session = Session::open_many(&guardian, 1)?.remove(0);
                Ok(session.repeat(method, &payload(bytes)?, repeats)?.micros_at(50) / 1000.0)
            })?;
        }
        row("That result through the whole hook process", &SIZES, |bytes, repeats| {
            let (mut hook, text) = (Hook::installed(&guardian, "claude-code")?, source(bytes)?);
            // The first event opens the session.
            hook.pass(&hook.result(""))?;
            let times = (0..repeats).map(|_| hook.pass(&hook.result(&text)));
            Ok(median(times.collect::<Result<Vec<_>>>()?))
        })?;
        row("What the MCP proxy adds to that result", &SIZES, |bytes, repeats| {
            Ok(mcp::added_to(&guardian, &source(bytes)?, repeats)? / 1000.0)
        })
    }
}

fn row(
    name: &str,
    sizes: &[(usize, usize)],
    time: impl Fn(usize, usize) -> Result<f64>,
) -> Result<()> {
    let mut line = format!("  {name:<42}");
    for &(bytes, repeats) in sizes {
        line += &format!("{:>9.2}", time(bytes, repeats)?);
    }
    println!("{line}");
    Ok(())
}

pub fn shell(command: &str) -> Value {
    json!({"tool": {"name": "Bash"}, "arguments": {"command": {"value": command}}})
}

pub fn output(value: Value) -> Value {
    json!({"tool": {"name": "Read"}, "exit_status": "success", "outputs": [{"value": value}]})
}

fn result(bytes: usize) -> Result<Value> {
    Ok(output(source(bytes)?.into()))
}

fn document(bytes: usize) -> Result<Value> {
    Ok(shell(&format!("cat > src/a.rs <<'END'\n{}\nEND\ncargo test", source(bytes)?)))
}

fn script(bytes: usize) -> Result<Value> {
    let line = |n| {
        format!("sed -i 's/shop_{n:06}/store_{n:06}/g' src/components/checkout/part_{n:06}.tsx\n")
    };
    Ok(shell(&String::from_iter((0..bytes / line(0).len()).map(line))))
}

fn source(bytes: usize) -> Result<String> {
    let file = fs::read_to_string(places::root().join("crates/acs-guardian/src/pipeline/step.rs"))?;
    let mut text = file.repeat(bytes.div_ceil(file.len()));
    text.truncate(text.floor_char_boundary(bytes));
    Ok(text)
}
