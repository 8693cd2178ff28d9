//! A record for every method and disposition, and a failure of every class.

use acs_core::record::Record;
use acs_core::wire::{Disposition, FailureClass, HookKind, Id, McpMethod, Method, Posture};
use acs_trace::{Failure, Reporter};
use anyhow::Result;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::interop::generate::Generator;
use crate::interop::official::{Official, hook_path};

/// Stands in for every name, and must come out as it went in.
pub const TEXT: &str = "\"q\" 'a' <b>&amp;</b> \\n\n%s ${x} Ж 名前 مرحبا 🦀";
const TIME: &str = "2027-01-02T12:00:00.000Z";
/// Optional members are present at random, so each step is made this many times.
const SESSIONS: usize = 8;

#[derive(Default)]
pub struct Cases {
    /// Each with the request whose span is its parent.
    pub records: Vec<(Record, Option<Id>)>,
    pub failures: Vec<Failure>,
    ids: u128,
}

impl Cases {
    /// The same ones every time. Payloads come from the official schemas.
    pub fn new(official: &Official) -> Result<Self> {
        let (mut cases, mut generator) = (Self::default(), Generator::new(official));
        for _ in 0..SESSIONS {
            cases.session(&mut generator)?;
        }
        use FailureClass::*;
        #[rustfmt::skip]
        let classes = [
            Timeout, Unreachable, MalformedResponse, GuardianError, ObservedAgentError,
            SignatureInvalid, HandshakeFailure, Other,
        ];
        for posture in [Posture::Proceed, Posture::Deny] {
            cases.failure(&Method::Hello, HandshakeFailure, posture)?;
            for (&kind, class) in HookKind::ALL.iter().zip(classes.into_iter().cycle()) {
                cases.failure(&Method::Hook(kind), class, posture)?;
            }
        }
        Ok(cases)
    }

    fn session(&mut self, generator: &mut Generator<'_>) -> Result<()> {
        let mut steps = Vec::new();
        for &kind in HookKind::ALL {
            steps.push((Method::Hook(kind), generator.message(&hook_path(kind))?));
        }
        let mcp = |inner| Method::Mcp(McpMethod::new(inner));
        steps.extend([
            (Method::AgbomSnapshot, generator.message("hooks/agbom-snapshot.json")?),
            (Method::AgbomChanged, generator.message("hooks/agbom-changed.json")?),
            (mcp("tools/call"), json!({"id": 1, "method": "tools/call", "params": {"name": TEXT}})),
            (mcp("tools/list"), json!({"id": 1, "error": {"code": -1, "message": TEXT}})),
        ]);

        let session = self.id();
        let (mut root, mut turn) = (None, None);
        for (method, mut payload) in steps {
            rename(&mut payload);
            for &disposition in [Disposition::Allow].iter().chain(method.objections()) {
                let (id, is_allowed) = (self.id(), disposition == Disposition::Allow);
                let mut turn_id = turn.as_ref().map(|_| TEXT);
                let parent = match method {
                    Method::Hook(HookKind::SessionStart) => {
                        root.get_or_insert(id.clone());
                        None
                    }
                    Method::Hook(HookKind::TurnStart) => {
                        turn.get_or_insert(id.clone());
                        turn_id = Some(if is_allowed { TEXT } else { "denied" });
                        payload["turn_id"] = json!(turn_id);
                        root.clone()
                    }
                    Method::Hook(HookKind::SessionEnd) => root.clone(),
                    _ => turn.clone().or(root.clone()),
                };
                let method = method.as_str();
                let record = json!({
                    "version": 1, "kind": "step", "recorded_at": TIME, "session_id": session,
                    "request_id": id, "principal": TEXT, "agent_id": TEXT, "method": method,
                    "turn_id": turn_id, "verdict": verdict(disposition),
                    "evaluation": (!is_allowed).then(|| json!({"evaluator": "composite", "model_id": TEXT, "confidence": 0.75})),
                    "entry": {"entry_id": id, "step_id": id, "step_type": method,
                        "entry_hash": "ab".repeat(32), "timestamp": "2027-01-02T11:59:59Z"},
                    "request": {"redacted": false, "params": {"payload": payload}},
                });
                self.records.push((serde_json::from_value(record)?, parent));
            }
        }
        Ok(())
    }

    fn failure(&mut self, method: &Method, class: FailureClass, posture: Posture) -> Result<()> {
        let failure = Failure {
            timestamp: TIME.parse()?,
            session_id: self.id(),
            request_id: self.id(),
            agent_id: TEXT.to_owned(),
            method: method.to_string(),
            turn_id: None,
            tool: None,
            reported_by: Reporter::ObservedAgent,
            class,
            posture,
            detail: None,
            error_code: None,
            timeout_ms: Some(5000),
            elapsed_ms: Some(5001),
            payload_bytes: Some(700),
        };
        self.failures.push(failure);
        Ok(())
    }

    fn id(&mut self) -> Id {
        self.ids += 1;
        Uuid::from_u128(self.ids).into()
    }
}

pub fn payload(record: &Record) -> Result<Value> {
    Ok(serde_json::to_value(record)?["request"]["params"]["payload"].take())
}

/// The origin of each label in a payload, sorted.
pub fn origins(value: &Value) -> Vec<&str> {
    let mut found: Vec<_> = match value {
        Value::Array(items) => items.iter().flat_map(origins).collect(),
        Value::Object(members) if members.contains_key("provenance_id") => {
            value["origin"].as_str().into_iter().collect()
        }
        // What a component was before a change is not data that this step brings.
        Value::Object(members) => (members.iter().filter(|(name, _)| *name != "before"))
            .flat_map(|(_, member)| origins(member))
            .collect(),
        _ => Vec::new(),
    };
    found.sort_unstable();
    found
}

fn verdict(disposition: Disposition) -> Value {
    if disposition == Disposition::Allow {
        return json!({"decision": "allow"});
    }
    json!({
        "decision": disposition, "reasoning": TEXT, "reason_codes": [TEXT],
        "cited_provenance_ids": [TEXT],
        "policy_references": [{"policy_id": TEXT, "policy_version": "1"}, {"rule_id": TEXT}],
        "modifications": {"modified_content": TEXT},
        "ask_details": {"approver": {"type": "human", "id": TEXT}, "question": TEXT, "timeout_seconds": 1},
        "defer_details": {"reason": "low_confidence", "resolution_method": "timeout", "resolution_timeout_ms": 1},
    })
}

fn rename(value: &mut Value) {
    match value {
        Value::String(text) if text.starts_with("text-") => *text = TEXT.to_owned(),
        Value::Array(items) => items.iter_mut().for_each(rename),
        Value::Object(members) => members.values_mut().for_each(rename),
        _ => {}
    }
}
