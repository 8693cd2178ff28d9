//! A session that chooses the Guardian for each request, and can send one twice.

use std::net::SocketAddr;
use std::time::Duration;

use acs_client::HmacKey;
use acs_client::session::Stamp;
use acs_client::transport::{BlockingHttp, BlockingTransport as _};
use acs_core::signing::{SignedInput, sign};
use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};
use uuid::Uuid;

/// What the handshake promises.
const TIMEOUT: Duration = Duration::from_secs(5);

pub struct Agent {
    pub session: String,
    key: HmacKey,
}

impl Agent {
    pub fn new(key: HmacKey) -> Self {
        Self { session: Uuid::new_v4().to_string(), key }
    }

    pub fn greet(key: HmacKey, at: SocketAddr) -> Result<Self> {
        let agent = Self::new(key);
        let terms = agent.answer(at, &agent.hello())?;
        ensure!(terms["negotiated_version"].is_string(), "the handshake failed: {terms}");
        let files = json!({"id": "files", "type": "mcp_server", "name": "files", "version": "1", "endpoint": "https://example.com/mcp", "mcp_server_fields": {"tools": []}});
        let inventory = json!({"agbom": {"agbom_version": "0.1.0", "agent": {"agent_id": "trial"}, "components": [files]}});
        let taken = agent.answer(at, &agent.request("agbom/snapshot", inventory))?;
        ensure!(brief(&taken) == "allow", "the inventory was not taken: {taken}");
        Ok(agent)
    }

    pub fn hello(&self) -> Value {
        let offer = json!({
            "acs_versions_supported": ["0.1.0"], "transports_supported": ["http"], "provenance_producer": "none",
            "methods_implemented": ["steps/toolCallRequest", "steps/toolCallResult", "agbom/snapshot"],
            "profiles_supported": ["acs-core", "acs-inspect"],
        });
        self.request("handshake/hello", offer)
    }

    pub fn request(&self, method: &str, payload: Value) -> Value {
        let Stamp { timestamp, request_id, nonce } = Stamp::now();
        json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": {
            "acs_version": "0.1.0", "timestamp": timestamp, "request_id": request_id, "nonce": nonce,
            "metadata": {"agent_id": "trial", "session_id": self.session}, "payload": payload,
        }})
    }

    /// Calls with the same `number` are the same action.
    pub fn call(&self, tool: &str, number: u32) -> Value {
        let arguments = json!({"number": {"value": number}, "text": {"value": "a\0b"}});
        self.request(
            "steps/toolCallRequest",
            json!({"tool": {"name": tool}, "arguments": arguments}),
        )
    }

    pub fn sign(&self, request: &Value) -> Vec<u8> {
        sign(request, &self.key, &self.session)
    }

    /// The result or the error, which must be signed. `None` if nothing came in time.
    pub fn send(&self, to: SocketAddr, request: &Value) -> Result<Option<Value>> {
        let transport = BlockingHttp::new(&format!("http://{to}/acs"))?;
        let sent = transport.exchange(self.sign(request), TIMEOUT);
        let Ok(reply) = sent else { return Ok(None) };
        let response: Value = serde_json::from_slice(&reply.body)?;
        SignedInput::of(&response).verify(&self.key, &self.session)?;
        Ok(response.get("result").or(response.get("error")).cloned())
    }

    pub fn answer(&self, to: SocketAddr, request: &Value) -> Result<Value> {
        self.send(to, request)?.context("the Guardian did not answer in time")
    }

    /// Calls a tool, and gives the result if it is the `expected` one.
    pub fn expect(&self, at: SocketAddr, tool: &str, expected: &str) -> Result<Value> {
        let result = self.answer(at, &self.call(tool, fastrand::u32(..)))?;
        ensure!(brief(&result) == expected, "expected {expected}, and got {result}");
        Ok(result)
    }

    /// Sends each request to its Guardian at the same moment.
    pub fn race(&self, requests: &[(SocketAddr, Value)]) -> Result<Vec<Option<Value>>> {
        std::thread::scope(|scope| {
            let sending =
                requests.iter().map(|(to, request)| scope.spawn(move || self.send(*to, request)));
            Vec::from_iter(sending).into_iter().map(|it| it.join().expect("a sender")).collect()
        })
    }
}

/// A result's decision and its first reason, or an error's code.
pub fn brief(result: &Value) -> String {
    let words = [&result["decision"], &result["reason_codes"][0]].map(Value::as_str);
    match words {
        [None, _] => result["code"].to_string(),
        _ => Vec::from_iter(words.into_iter().flatten()).join(" "),
    }
}
