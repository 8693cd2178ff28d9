//! A Guardian on a temporary store, and an agent that speaks raw JSON to it.

use std::path::PathBuf;
use std::sync::Arc;

use acs_core::record::Record;
use acs_core::signing::{HmacKey, SignedInput, sign};
use acs_core::wire::{HookKind, Method, Timestamp};
use acs_guardian::store::{Database, Query, Reader, Store, StoreError};
use acs_guardian::{Builder, Guardian, Keyring, Settings};
use acs_policy::Policy;
use serde_json::{Value, json};
use tempfile::TempDir;
use uuid::Uuid;

/// Keys whose ids begin with the same letter belong to one principal.
pub(crate) fn key(id: &str) -> HmacKey {
    HmacKey::new(id, id.repeat(32).as_bytes()).unwrap()
}

pub(crate) fn builder(rules: &str, store: impl Store + 'static) -> Builder {
    let pack = Policy::with_pack().unwrap();
    builder_with(pack.with_rego("test.rego", &format!("package acs\n{rules}")).unwrap(), store)
}

pub(crate) fn builder_with(policy: Policy, store: impl Store + 'static) -> Builder {
    let mut keys = Keyring::default();
    for (principal, id) in [("ann", "a1"), ("ann", "a2"), ("bo", "b1")] {
        keys.add(principal, key(id)).unwrap();
    }
    Guardian::builder(keys, policy, store)
}

#[derive(Clone)]
pub(crate) struct Site(Arc<TempDir>);

impl Site {
    pub(crate) fn new() -> Self {
        Self(Arc::new(tempfile::tempdir().unwrap()))
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.0.path().join("acs.db")
    }

    pub(crate) fn store(&self) -> Database {
        Database::open(&self.path()).unwrap()
    }

    /// The OCSF events, once the Guardian has closed.
    pub(crate) fn events(&self) -> Vec<Value> {
        let lines = std::fs::read_to_string(self.0.path().join("trace/ocsf.jsonl")).unwrap();
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub(crate) fn records(&self) -> Vec<Record> {
        let mut records = Vec::new();
        let collect = |record| {
            records.push(record);
            Ok::<_, StoreError>(())
        };
        Reader::open(&self.path()).unwrap().records(&Query::default(), collect).unwrap();
        records
    }

    /// Whether `text` is anywhere in the store's files, free pages and log included, or in the trace.
    pub(crate) fn holds(&self, text: &str) -> bool {
        let folders = [self.0.path().to_owned(), self.0.path().join("trace")];
        let paths =
            folders.iter().flat_map(|it| it.read_dir().unwrap()).map(|it| it.unwrap().path());
        let mut files = paths.filter(|path| path.is_file()).map(|it| std::fs::read(it).unwrap());
        files.any(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    }
}

#[derive(Clone)]
pub(crate) struct Agent {
    pub(crate) guardian: Guardian,
    pub(crate) site: Site,
    pub(crate) key: HmacKey,
    pub(crate) session: String,
    /// Members added to each request's metadata.
    pub(crate) metadata: Value,
}

impl Agent {
    /// An agent that has not yet said hello.
    pub(crate) fn of(site: &Site, guardian: Builder) -> Self {
        let (site, session) = (site.clone(), Uuid::new_v4().to_string());
        Self {
            guardian: guardian.build().unwrap(),
            site,
            key: key("a1"),
            session,
            metadata: json!({}),
        }
    }

    pub(crate) fn new(rules: &str, settings: Settings) -> Self {
        let site = Site::new();
        Self::of(&site, builder(rules, site.store()).settings(settings))
    }

    /// An agent with an open session.
    pub(crate) async fn under(rules: &str) -> Self {
        Self::new(rules, Settings::default()).greeted().await
    }

    pub(crate) async fn greeted(self) -> Self {
        assert_eq!(
            self.send("handshake/hello", offer()).await["result"]["negotiated_version"],
            "0.1.0"
        );
        self
    }

    pub(crate) fn in_new_session(&self) -> Self {
        Self { session: Uuid::new_v4().to_string(), ..self.clone() }
    }

    /// The same agent and session, talking to another Guardian on the same store.
    pub(crate) fn at_other_guardian(&self, rules: &str) -> Self {
        Self { guardian: builder(rules, self.site.store()).build().unwrap(), ..self.clone() }
    }

    pub(crate) fn with(&self, metadata: Value) -> Self {
        Self { metadata, ..self.clone() }
    }

    pub(crate) fn request(&self, method: &str, payload: Value) -> Value {
        let mut metadata = json!({"agent_id": "tester", "session_id": self.session});
        metadata.as_object_mut().unwrap().extend(self.metadata.as_object().unwrap().clone());
        json!({"jsonrpc": "2.0", "id": 7, "method": method, "params": {
            "acs_version": "0.1.0", "request_id": Uuid::new_v4(), "timestamp": Timestamp::from(jiff::Timestamp::now()),
            "nonce": Uuid::new_v4(), "metadata": metadata, "payload": payload,
        }})
    }

    pub(crate) fn sign(&self, request: &Value) -> Vec<u8> {
        sign(request, &self.key, &self.session)
    }

    pub(crate) async fn send_bytes(&self, message: impl Into<Vec<u8>>) -> Value {
        serde_json::from_slice(&self.guardian.handle(message.into()).await).unwrap()
    }

    /// The response to a signed request, which must be signed with the same key.
    pub(crate) async fn send_request(&self, request: &Value) -> Value {
        let response = self.send_bytes(self.sign(request)).await;
        assert!(self.verifies(&response), "{response}");
        response
    }

    pub(crate) fn verifies(&self, response: &Value) -> bool {
        SignedInput::of(response).verify(&self.key, &self.session).is_ok()
    }

    pub(crate) async fn send(&self, method: &str, payload: Value) -> Value {
        self.send_request(&self.request(method, payload)).await
    }

    /// The result of a hook.
    pub(crate) async fn step(&self, hook: &str, payload: Value) -> Value {
        let mut response = self.send(&format!("steps/{hook}"), payload).await;
        assert!(response["result"].is_object(), "{response}");
        response["result"].take()
    }

    /// The decision on a hook, followed by its reason codes.
    pub(crate) async fn verdict(&self, hook: &str, payload: Value) -> String {
        brief(&self.step(hook, payload).await)
    }

    pub(crate) async fn call(&self, tool: &str) -> String {
        self.verdict("toolCallRequest", call(tool, json!({}))).await
    }
}

pub(crate) fn brief(result: &Value) -> String {
    let codes = result["reason_codes"].as_array().into_iter().flatten();
    [&result["decision"]]
        .into_iter()
        .chain(codes)
        .map(|word| word.as_str().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}

pub(crate) fn code(response: &Value) -> i64 {
    assert!(response["error"].is_object(), "{response}");
    response["error"]["code"].as_i64().unwrap()
}

pub(crate) fn offer() -> Value {
    let hooks = HookKind::ALL.iter().map(|&kind| Method::Hook(kind).to_string());
    json!({
        "acs_versions_supported": ["0.1.0"], "transports_supported": ["stdio"], "provenance_producer": "none",
        "methods_implemented": hooks.chain(["protocols/MCP/tools/call".to_owned()]).collect::<Vec<_>>(),
        "wrapped_protocols": [{"protocol": "MCP", "version": "2025-06-18"}], "profiles_supported": ["acs-core"],
    })
}

pub(crate) fn changed(mut value: Value, pointer: &str, to: Value) -> Value {
    *value.pointer_mut(pointer).unwrap() = to;
    value
}

pub(crate) fn call(tool: &str, arguments: Value) -> Value {
    let wrapped = arguments
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, value)| (name.clone(), json!({"value": value})));
    json!({"tool": {"name": tool}, "arguments": Value::from_iter(wrapped)})
}

pub(crate) fn result_of(request_id: &Value, output: &str) -> Value {
    json!({"tool": {"name": "t"}, "request_id_ref": request_id, "exit_status": "success", "outputs": [{"value": output}]})
}

pub(crate) fn text(text: &str) -> Value {
    json!({"content": [{"type": "text", "value": text}]})
}

/// Assembled here so that no scanner takes the source for a leak.
pub(crate) fn token() -> String {
    format!("ghp_{}", "Zk3Qm8Tx1Vb7Nc4Ld9Rf2Hs6Wj5Yp0Ga8Ue3")
}
