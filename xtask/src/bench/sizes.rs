//! What large commands and results cost.

use std::fs;

use anyhow::Result;
use serde_json::{Value, json};

use super::Bench;
use super::traffic::Session;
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

impl Bench {
    pub(super) fn sizes(&self) -> Result<()> {
        let guardian = self.guardian(None)?;
        for Kind { name, method, payload } in KINDS {
            let time = |bytes, repeats| -> Result<f64> {
                // A session of its own, or the repeats would be taken for a runaway loop.
                let session = Session::open_many(&guardian, 1)?.remove(0);
                Ok(session.repeat(method, &payload(bytes)?, repeats)?.micros_at(50) / 1000.0)
            };
            let [small, medium, large] =
                [time(1_000, 41)?, time(100_000, 41)?, time(1_000_000, 21)?];
            println!(
                "{name}, with the built-in pack\n  1 KB {small:.2} ms   100 KB {medium:.2} ms   1 MB {large:.2} ms   ({:.1}× 100 KB)",
                large / medium
            );
        }
        Ok(())
    }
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
    Ok(file.chars().cycle().take(bytes).collect())
}
