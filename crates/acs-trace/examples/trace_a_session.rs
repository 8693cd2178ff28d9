//! Traces a short session to a file, and prints the OCSF events.
//!
//! ```sh
//! cargo run -p acs-trace --features ocsf-files --example trace_a_session
//! ```

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use acs_trace::ocsf::{Files, Rotation};
use acs_trace::{Mapping, Sink, Tracer};
use serde_json::json;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let files: Box<dyn Sink> = Box::new(Files::new(folder.path(), Rotation::default()));
    let tracer = Tracer::start(Mapping::default(), [files])?;

    let allow = json!({"decision": "allow"});
    let deny = json!({"decision": "deny", "reasoning": "Not on a Friday."});
    let steps = [
        ("steps/sessionStart", json!({}), &allow),
        ("steps/toolCallRequest", json!({"tool": {"name": "deploy"}, "arguments": {}}), &deny),
        ("steps/sessionEnd", json!({"reason": "completed"}), &allow),
    ];
    for (number, (method, payload, verdict)) in steps.into_iter().enumerate() {
        tracer.record(Arc::new(serde_json::from_value(json!({
            "version": 1, "kind": "step", "recorded_at": "2027-01-02T12:00:00.000Z",
            "session_id": "6f1c0f0e-5f43-4b6e-9d0b-3f2a8f1f7c11", "principal": "ci",
            "request_id": format!("0b8e6c1a-2d7f-4c59-8a34-{number:012}"), "agent_id": "builder",
            "method": method, "verdict": verdict,
            "request": {"redacted": false, "params": {"payload": payload}},
        }))?));
    }

    let statuses = tracer.close(Duration::from_secs(5));
    print!("{}", std::fs::read_to_string(folder.path().join("ocsf.jsonl"))?);
    for status in statuses {
        println!("\n{}: {} delivered, {} dropped", status.sink, status.delivered, status.dropped);
    }
    Ok(())
}
