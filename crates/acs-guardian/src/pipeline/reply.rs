//! Addressing and signing an answer.

use std::sync::Arc;

use acs_core::json::canonical;
use acs_core::signing::sign;
use acs_core::wire::RpcError;
use serde_json::{Value, json};

use crate::keyring::Credential;

pub(super) struct Reply {
    pub(super) id: Value,
    /// The request's key and its `session_id` as sent. Without them there is nothing to sign with.
    pub(super) signer: Option<(Arc<Credential>, String)>,
}

impl Reply {
    pub(super) fn anonymous() -> Self {
        Self { id: Value::Null, signer: None }
    }

    pub(super) fn result(self, result: Value) -> Vec<u8> {
        self.send("result", result)
    }

    pub(super) fn error(self, error: RpcError) -> Vec<u8> {
        // The message may name members that the peer made up, so only our own words are logged.
        tracing::info!(code = error.code, reason = error.reason(), "refused a request");
        self.send("error", json!(error))
    }

    fn send(self, member: &str, body: Value) -> Vec<u8> {
        let envelope =
            Value::from_iter([("id", self.id), ("jsonrpc", "2.0".into()), (member, body)]);
        match self.signer {
            Some((credential, session_id)) => sign(&envelope, &credential.key, &session_id),
            None => canonical(&envelope),
        }
    }
}
