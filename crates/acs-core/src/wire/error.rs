//! Requests that get no decision.

use serde_json::{Value, json};

use super::messages;

/// The error codes of JSON-RPC and of the standard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorCode {
    /// The bytes are not unambiguous JSON.
    Parse = -32700,
    /// The JSON is not a request envelope, or is past a limit.
    InvalidRequest = -32600,
    /// The standard defines no such method.
    MethodNotFound = -32601,
    /// The payload does not fit the method.
    InvalidParams = -32602,
    /// The Guardian failed where it cannot answer deny.
    Internal = -32603,
    /// The Guardian will not have this session.
    SessionRefused = -32000,
    /// The two sides share no version.
    UnsupportedVersion = -32001,
    /// Policy needs labels that the client does not send.
    ProvenanceRequired = -32002,
    /// The handshake did not cover this method, or there was none.
    NotNegotiated = -32003,
    /// The signature is missing or wrong.
    SignatureInvalid = -32004,
    /// The session has seen this `request_id` or nonce.
    Replay = -32005,
    /// The timestamp is too far from the Guardian's clock.
    Stale = -32006,
    /// The client's chain head is not the Guardian's.
    ChainMismatch = -32007,
}

messages! {
    /// Why a request got no decision.
    #[derive(thiserror::Error)]
    #[error("{message} ({code})")]
    pub struct RpcError {
        /// An [`ErrorCode`], or another implementation's own.
        pub code: i64,
        /// The cause, for people.
        pub message: String,
        /// The cause, for programs: `reason`, `message` and what the code calls for.
        pub data: Option<Value>,
    }
}

impl RpcError {
    /// An error with a `reason` for programs and a `message` for people.
    pub fn new(code: ErrorCode, reason: &str, message: impl Into<String>) -> Self {
        let message = message.into();
        Self {
            code: code as i64,
            data: Some(json!({"reason": reason, "message": message})),
            message,
        }
    }

    /// Adds a member to `data`.
    #[must_use]
    pub fn with(mut self, name: &str, value: Value) -> Self {
        if let Some(Value::Object(data)) = &mut self.data {
            data.insert(name.to_owned(), value);
        }
        self
    }

    /// Whether the error has this code.
    pub fn is(&self, code: ErrorCode) -> bool {
        self.code == code as i64
    }

    /// The machine-readable cause, if one was sent.
    pub fn reason(&self) -> Option<&str> {
        self.data.as_ref()?.get("reason")?.as_str()
    }
}
