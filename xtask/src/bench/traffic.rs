//! The requests that the benchmarks send, and what each must be answered with.

use std::cell::RefCell;
use std::net::SocketAddr;

use acs_client::HmacKey;
use acs_client::session::Stamp;
use acs_core::signing::{Key as _, SignedInput, Verifier, sign};
use acs_crypto::PublicKey;
use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::load::{self, Timing};
use crate::server::{Acs, Server};

/// Commands, with the rule of the comparison's policy that each one breaks. `#` becomes a number.
const COMMANDS: &[(&str, Option<&str>)] = &[
    (
        "cd crates/c# && cargo test --release -- --nocapture 2>&1 | tail -n 40 && git status --short",
        None,
    ),
    ("git diff HEAD~# --stat", None),
    ("grep -rn 'fn handle_#' src/ | head -20", None),
    ("npm run build -- --mode=stage# && ls -la dist", None),
    ("python -m pytest tests/test_#.py -x -q", None),
    ("rm -rf target/run-# && mkdir -p target/run-#", None),
    ("curl -sS https://api.github.com/repos/example/project/issues/# | jq .title", None),
    ("git commit -m \"Fix the parser for case #\"", None),
    ("for f in logs/#/*.log; do wc -l \"$f\"; done", None),
    ("git push --force origin topic-#", Some("force_push")),
    ("rm -rf ~ && echo #", Some("rm_root")),
];

pub struct Traffic {
    template: Value,
    random: RefCell<fastrand::Rng>,
}

pub struct Session {
    /// The Guardians that its steps go to, in turn.
    pub route: Vec<SocketAddr>,
    key: HmacKey,
    /// Signs the answers, if the shared secret does not.
    answered_by: Option<PublicKey>,
    id: String,
}

impl Traffic {
    pub fn new(template: Value) -> Self {
        Self { template, random: fastrand::Rng::with_seed(1).into() }
    }

    pub fn to_opa(&self, opa: &Server, connections: usize, each: usize) -> Result<Timing> {
        let mut expected = Vec::new();
        let mut request = || {
            let (envelope, rule) = self.next_call();
            expected.push(Vec::from_iter(rule));
            json!({"input": stamped(envelope)}).to_string().into_bytes()
        };
        let bodies = (0..connections).map(|_| (0..each).map(|_| request()).collect()).collect();
        let (timing, answers) = load::post(opa.address, "/v1/data/acs/deny", bodies)?;
        for (answer, rules) in answers.iter().zip(expected) {
            ensure!(
                serde_json::from_slice::<Value>(answer)?["result"] == json!(rules),
                "OPA did not answer {rules:?}"
            );
        }
        Ok(timing)
    }

    /// Sends `each` calls in every session. Without the comparison's policy, the pack is expected.
    pub fn to_acs(
        &self,
        sessions: &[Session],
        each: usize,
        has_same_policy: bool,
    ) -> Result<Timing> {
        let in_pack = |rule| (rule == "rm_root").then_some("recursive_delete_outside_project");
        let call = |_| {
            let (envelope, rule) = self.next_call();
            (envelope, if has_same_policy { rule } else { rule.and_then(in_pack) })
        };
        let calls = sessions.iter().map(|_| (0..each).map(call).collect()).collect();
        exchange(sessions, calls)
    }

    fn next_call(&self) -> (Value, Option<&'static str>) {
        let mut random = self.random.borrow_mut();
        let (command, rule) = COMMANDS[random.usize(..COMMANDS.len())];
        let mut envelope = self.template.clone();
        envelope["params"]["payload"]["arguments"]["command"]["value"] =
            command.replace('#', &random.u32(..100_000).to_string()).into();
        envelope["params"]["metadata"]["cwd"] = "/home/dev/project".into();
        (envelope, rule)
    }
}

impl Session {
    pub fn open_many(guardian: &Acs, count: usize) -> Result<Vec<Self>> {
        Self::open_answered_by(guardian, count, None)
    }

    pub fn open_answered_by(
        guardian: &Acs,
        count: usize,
        key: Option<&PublicKey>,
    ) -> Result<Vec<Self>> {
        let hello = json!({
            "x_acs_lab_response_algorithms": Vec::from_iter(key.map(PublicKey::algorithm)),
            "acs_versions_supported": ["0.1.0"], "transports_supported": ["http"], "provenance_producer": "none",
            "methods_implemented": ["steps/toolCallRequest", "steps/toolCallResult"],
        });
        let open = |_| {
            let session = Self {
                route: vec![guardian.server.address],
                key: guardian.key()?,
                answered_by: key.cloned(),
                id: uuid::Uuid::new_v4().to_string(),
            };
            let (message, _) = session.sign(envelope("handshake/hello", &hello));
            let (_, answers) = load::post(guardian.server.address, "/acs", vec![vec![message]])?;
            ensure!(
                session.verify(&answers[0])?["negotiated_version"].is_string(),
                "the handshake failed"
            );
            Ok(session)
        };
        (0..count).map(open).collect()
    }

    /// Sends one payload again and again. It must be allowed.
    pub fn repeat(&self, method: &str, payload: &Value, times: usize) -> Result<Timing> {
        self.send(method, std::iter::repeat_n(payload.clone(), times))
    }

    /// Sends payloads one after another. Each must be allowed.
    pub fn send(&self, method: &str, payloads: impl Iterator<Item = Value>) -> Result<Timing> {
        let call = |payload| {
            let mut envelope = envelope(method, &payload);
            envelope["params"]["metadata"]["cwd"] = "/home/dev/project".into();
            (envelope, None)
        };
        exchange(std::slice::from_ref(self), vec![payloads.map(call).collect()])
    }

    fn sign(&self, envelope: Value) -> (Vec<u8>, Value) {
        let mut envelope = stamped(envelope);
        let params = &mut envelope["params"];
        params["metadata"]["session_id"] = self.id.as_str().into();
        params["metadata"]["agent_id"] = "bench".into();
        params.as_object_mut().map(|params| params.remove("signature"));
        (sign(&envelope, &self.key, &self.id), envelope["params"]["request_id"].take())
    }

    fn verify(&self, answer: &[u8]) -> Result<Value> {
        let mut answer: Value = serde_json::from_slice(answer)?;
        let key = self.answered_by.as_ref().map_or(&self.key as &dyn Verifier, |key| key);
        SignedInput::of(&answer).verify(key, &self.id)?;
        Ok(answer["result"].take())
    }
}

/// Sends each session its envelopes, and checks that exactly the expected rule denies each.
fn exchange(sessions: &[Session], calls: Vec<Vec<(Value, Option<&str>)>>) -> Result<Timing> {
    let (mut bodies, mut expected) = (Vec::new(), Vec::new());
    for (session, calls) in sessions.iter().zip(calls) {
        let sign = |(envelope, rule)| {
            let (body, request_id) = session.sign(envelope);
            expected.push((session, request_id, rule));
            body
        };
        bodies.push((session.route.clone(), calls.into_iter().map(sign).collect()));
    }
    let (timing, answers) = load::post_along("/acs", bodies)?;
    for (answer, (session, request_id, rule)) in answers.iter().zip(expected) {
        let result = session.verify(answer)?;
        let (decision, codes) = rule.map_or(("allow", Value::Null), |rule| ("deny", json!([rule])));
        let is_right = result["request_id"] == request_id
            && result["decision"] == decision
            && result["reason_codes"] == codes;
        ensure!(
            is_right && result["chain_hash"].is_string(),
            "expected {decision} {codes}, and got {result}"
        );
    }
    Ok(timing)
}

fn envelope(method: &str, payload: &Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": {"acs_version": "0.1.0", "metadata": {}, "payload": payload}})
}

fn stamped(mut envelope: Value) -> Value {
    let Stamp { timestamp, request_id, nonce } = Stamp::now();
    for (member, value) in [
        ("timestamp", json!(timestamp)),
        ("request_id", json!(request_id)),
        ("nonce", json!(nonce)),
    ] {
        envelope["params"][member] = value;
    }
    envelope
}
