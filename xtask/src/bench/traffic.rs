//! The requests that the benchmarks send, and what each must be answered with.

use std::cell::RefCell;

use acs_client::HmacKey;
use acs_client::session::Stamp;
use acs_core::signing::{Key as _, SignedInput, Verifier, sign};
use acs_crypto::PublicKey;
use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::load::{self, Route};
use super::timing::Timing;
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

/// An envelope, and the rule that must deny it.
type Call = (Value, Option<String>);

pub struct Traffic {
    template: Value,
    random: RefCell<fastrand::Rng>,
}

pub struct Session {
    route: Route,
    key: HmacKey,
    /// Signs the answers, if the shared secret does not.
    answered_by: Option<PublicKey>,
    pub id: String,
}

impl Traffic {
    pub fn new(template: Value) -> Self {
        Self { template, random: fastrand::Rng::with_seed(1).into() }
    }

    pub fn to_opa(&self, opa: &Server, connections: usize, each: usize) -> Result<Timing> {
        ask_opa(opa, connections, each, || self.next_call())
    }

    /// Sends `each` calls in every session. Without the comparison's policy, the pack is expected.
    pub fn to_acs(
        &self,
        sessions: &[Session],
        each: usize,
        has_same_policy: bool,
    ) -> Result<Timing> {
        ask_acs(sessions, each, || {
            let (envelope, rule) = self.next_call();
            let in_pack = (rule.as_deref() == Some("rm_root"))
                .then(|| "recursive_delete_outside_project".to_owned());
            (envelope, if has_same_policy { rule } else { in_pack })
        })
    }

    /// The same in portions, since requests that are signed too long beforehand go stale.
    pub fn fill(&self, sessions: &[Session], each: usize, has_same_policy: bool) -> Result<()> {
        let portion = 10_000 / sessions.len();
        for sent in (0..each).step_by(portion) {
            self.to_acs(sessions, portion.min(each - sent), has_same_policy)?;
        }
        Ok(())
    }

    /// A call, as the comparison's policy decides it.
    pub fn next_call(&self) -> Call {
        let mut random = self.random.borrow_mut();
        let (command, rule) = COMMANDS[random.usize(..COMMANDS.len())];
        let mut envelope = self.template.clone();
        envelope["params"]["payload"]["arguments"]["command"]["value"] =
            command.replace('#', &random.u32(..100_000).to_string()).into();
        envelope["params"]["metadata"]["cwd"] = "/home/dev/project".into();
        (envelope, rule.map(str::to_owned))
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
        Self::open(&Route::http(guardian.server.address, "/acs"), &guardian.key()?, count, key)
    }

    pub fn open(
        route: &Route,
        key: &HmacKey,
        count: usize,
        answered_by: Option<&PublicKey>,
    ) -> Result<Vec<Self>> {
        let offer = json!({
            "x_acs_lab_response_algorithms": Vec::from_iter(answered_by.map(PublicKey::algorithm)),
            "acs_versions_supported": ["0.1.0"], "transports_supported": ["http", "stdio"], "provenance_producer": "none",
            "methods_implemented": ["steps/toolCallRequest", "steps/toolCallResult"],
        });
        let sessions = Vec::from_iter((0..count).map(|_| Self {
            route: route.clone(),
            key: key.clone(),
            answered_by: answered_by.cloned(),
            id: uuid::Uuid::new_v4().to_string(),
        }));
        let hello = |session: &Self| session.sign(envelope("handshake/hello", &offer)).0;
        let (_, answers) = route.send(vec![sessions.iter().map(hello).collect()])?;
        for (session, answer) in sessions.iter().zip(answers) {
            let terms = session.verify(&answer)?;
            ensure!(terms["negotiated_version"].is_string(), "the handshake failed");
        }
        Ok(sessions)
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

/// Sends OPA `each` calls on every connection, and checks that exactly the expected rule denies each.
pub fn ask_opa(
    opa: &Server,
    connections: usize,
    each: usize,
    call: impl Fn() -> Call,
) -> Result<Timing> {
    let mut expected = Vec::new();
    let mut request = || {
        let (envelope, rule) = call();
        expected.push(Vec::from_iter(rule));
        format!(r#"{{"input":{}}}"#, stamped(envelope)).into_bytes()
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

/// The same in every session, all of which have one route.
pub fn ask_acs(sessions: &[Session], each: usize, call: impl Fn() -> Call) -> Result<Timing> {
    exchange(sessions, sessions.iter().map(|_| (0..each).map(|_| call()).collect()).collect())
}

/// Sends each session its envelopes, and checks that exactly the expected rule denies each.
fn exchange(sessions: &[Session], calls: Vec<Vec<Call>>) -> Result<Timing> {
    let (mut bodies, mut expected) = (Vec::new(), Vec::new());
    for (session, calls) in sessions.iter().zip(calls) {
        let sign = |(envelope, rule): Call| {
            let (body, request_id) = session.sign(envelope);
            expected.push((session, request_id, rule));
            body
        };
        bodies.push(Vec::from_iter(calls.into_iter().map(sign)));
    }
    let (timing, answers) = sessions[0].route.send(bodies)?;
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
