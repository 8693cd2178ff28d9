//! All that the client and the Guardian send or store validates against the official schemas.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use acs_client::blocking::Client;
use acs_client::transport::{BlockingHttp, BlockingTransport, Reply, TransportError};
use acs_client::{Config, audit};
use acs_core::wire::{self, EndReason, HookKind, Method, MethodName, Payload, PayloadError};
use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::generate::Generator;
use super::official::{Official, hook_path, validate};
use crate::places;
use crate::server::Acs;

/// Spreads the five dispositions over all requests.
const POLICY: &str = r#"package acs
last := substring(input.params.request_id, 35, 1)
deny contains {"rule": "d", "policy_data": {"a": 1}, "cited_provenance_ids": ["p", "p"]} if { last == "0"; input.method != "steps/sessionStart" }
ask contains "a" if { last in {"1", "2", "3"}; input.params.payload.tool }
defer contains "w" if { last in {"4", "5"}; input.params.payload.tool }
modify contains {"rule": "o", "parameter_overrides": {"a": 1}} if { last in {"3", "6", "7"}; input.params.payload.arguments }
modify contains {"rule": "c", "modified_content": "x"} if { last in {"8", "9"}; input.params.payload.content }
"#;

struct Tap(BlockingHttp, Mutex<Vec<(Vec<u8>, Vec<u8>)>>);

impl BlockingTransport for Tap {
    fn kind(&self) -> wire::Transport {
        self.0.kind()
    }

    fn exchange(&self, message: Vec<u8>, timeout: Duration) -> Result<Reply, TransportError> {
        self.0
            .exchange(message.clone(), timeout)
            .inspect(|reply| self.1.lock().expect("one thread").push((message, reply.body.clone())))
    }
}

/// A generated payload for any hook.
struct Generated(HookKind, Value);

impl Payload for Generated {
    fn method(&self) -> Method {
        Method::Hook(self.0)
    }

    fn to_json(&self) -> Value {
        self.1.clone()
    }

    fn with_json(&self, json: Value) -> Result<Self, PayloadError> {
        Ok(Self(self.0, json))
    }
}

pub fn check() -> Result<String> {
    let (official, folder) = (Official::load()?, tempfile::tempdir()?);
    let policy = folder.path().join("policy.rego");
    std::fs::write(&policy, POLICY)?;
    let guardian = Acs::start(&places::acs(false)?, Some(&policy))?;
    let tap = Arc::new(Tap(guardian.transport()?, Mutex::default()));
    let mut config = Config::new("interop", guardian.key()?);
    config.audit = Arc::new(audit::Folder(folder.path().to_owned()));

    let mut generator = Generator::new(&official);
    for _ in 0..150 {
        let client = Client::open(config.clone(), Arc::clone(&tap), uuid::Uuid::new_v4().into())?;
        client.ping()?;
        for &kind in HookKind::ALL.iter().filter(|&&kind| kind != HookKind::SessionEnd) {
            // What is sent is what our types write, and the verdict does not matter.
            if let Ok(typed) = kind.read(&generator.message(&hook_path(kind))?) {
                client.guard(Generated(kind, json!(typed))).ok();
            }
        }
        client.end(EndReason::Completed)?;
    }
    let traffic = std::mem::take(&mut *tap.1.lock().expect("one thread"));
    // Errors too: one signed, and one with no id.
    let errors = [traffic[0].0.clone(), b"{".to_vec()]
        .map(|message| tap.0.exchange(message, Duration::from_secs(5)));

    let (requests, responses) = (
        official.validator("request-envelope.json")?,
        official.validator("response-envelope.json")?,
    );
    let mut payloads = vec![
        (Method::Hello, official.validator("handshake.json#/$defs/ClientHello")?),
        (Method::Ping, official.validator("hooks/system-ping.json")?),
        (Method::AgbomSnapshot, official.validator("hooks/agbom-snapshot.json")?),
    ];
    for &kind in HookKind::ALL {
        // The client labels everything, so the strict form holds where there is one.
        let strict = hook_path(kind).replace(".json", ".acs-provenance.json");
        let path = if official.has(&strict) { strict } else { hook_path(kind) };
        payloads.push((Method::Hook(kind), official.validator(&path)?));
    }
    let (mut methods, mut decisions) = (BTreeSet::new(), BTreeSet::new());
    for (request, response) in &traffic {
        let (request, response): (Value, Value) =
            (serde_json::from_slice(request)?, serde_json::from_slice(response)?);
        validate(&requests, &request).and(validate(&responses, &response))?;
        let method = serde_json::from_value::<MethodName>(request["method"].clone())?.method();
        for (method, validator) in
            payloads.iter().filter(|(known, _)| Some(known) == method.as_ref())
        {
            validate(validator, &request["params"]["payload"])?;
            let decision = response["result"]
                .get("decision")
                .map(|word| serde_json::from_value(word.clone()))
                .transpose()?;
            ensure!(
                decision.is_none_or(|decision| method.admits(decision)),
                "{method} was answered with {response}"
            );
            methods.insert(method.to_string());
            decisions.extend(decision);
        }
    }
    ensure!(
        methods.len() == payloads.len() && decisions.len() == 5,
        "only {methods:?} and {decisions:?} were seen"
    );
    for reply in errors {
        validate(&responses, &serde_json::from_slice(&reply?.body)?)?;
    }
    let (entries, records) = (
        official.validator("context-entry.json")?,
        places::json_lines(&guardian.run(&["log", "--json"], b"")?)?,
    );
    records
        .iter()
        .filter_map(|record| record.get("entry"))
        .try_for_each(|entry| validate(&entries, entry))?;
    Ok(format!("{} exchanges and {} records are valid", traffic.len(), records.len()))
}
