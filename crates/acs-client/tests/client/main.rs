//! The client against real and misbehaving Guardians.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "test helpers")]

mod failover;
mod inventory;
mod misbehaviour;
mod public_keys;
mod real;
mod transports;

use std::io;
use std::sync::Arc;

use acs_client::audit::{AuditLog, Incident};
use acs_client::wire::{Posture, ToolCallRequest};
use acs_client::{Config, HmacKey};
use acs_core::signing::sign;
use parking_lot::Mutex;
use serde_json::{Value, json};

fn key() -> HmacKey {
    HmacKey::new("k", &[7; 32]).unwrap()
}

#[derive(Default)]
struct Memory(Mutex<Vec<Incident>>);

impl AuditLog for Memory {
    fn record(&self, incident: &Incident) -> io::Result<()> {
        self.0.lock().push(incident.clone());
        Ok(())
    }
}

impl Memory {
    /// Each incident's cause, and whether the action went ahead.
    fn causes(&self) -> Vec<(String, bool)> {
        let cause = |incident: &Incident| {
            json!(incident.cause)
                .as_object()
                .unwrap()
                .values()
                .next()
                .unwrap()
                .as_str()
                .unwrap()
                .to_owned()
        };
        self.0.lock().iter().map(|incident| (cause(incident), incident.proceeded)).collect()
    }
}

fn config(posture: Posture) -> (Config, Arc<Memory>) {
    let (mut config, log) =
        (Config::new("tester", key()).without_inventory(), Arc::new(Memory::default()));
    (config.on_decision_failure, config.on_startup_failure, config.audit) =
        (posture, posture, log.clone());
    (config.with_trace(drop), log)
}

fn call() -> ToolCallRequest {
    ToolCallRequest::new("query", [("limit", json!(900)), ("auth", json!({"pin": "1"}))])
}

/// A made-up Guardian's response: lenient terms for a hello, and an allow for anything else.
fn compliant(request: &Value) -> Value {
    let (params, offer) = (&request["params"], &request["params"]["payload"]);
    let result = match request["method"] == "handshake/hello" {
        true => json!({
            "negotiated_version": "0.1.0", "methods_evaluated": offer["methods_implemented"], "selected_transport": offer["transports_supported"][0],
            "timeout_config": {"default_ms": 30_000, "per_method_ms": {"steps/userMessage": 50}}, "on_decision_failure": "proceed",
        }),
        false => {
            json!({"type": "final", "acs_version": "0.1.0", "request_id": params["request_id"], "decision": "allow"})
        }
    };
    json!({"jsonrpc": "2.0", "id": request["id"], "result": result})
}

fn signed(request: &Value, response: &Value) -> Vec<u8> {
    sign(response, &key(), request["params"]["metadata"]["session_id"].as_str().unwrap())
}
