//! One signed request, and the proof that a reply answers it.

use std::sync::Arc;

use acs_core::json::{self, quote_unsafe_integers};
use acs_core::signing::{OwnKey, SignedInput};
use acs_core::wire::{
    ErrorCode, FailureClass, Hash, Id, JsonRpc, Metadata, Method, Params, Request, RpcError, RpcId,
    Timestamp, Version,
};
use serde::Deserialize;
use serde_json::{Value, json};
use uuid::Uuid;

use super::signing::Signing;
use crate::audit::StepFacts;
use crate::transport::{Reply, TransportError};
use crate::{Basis, Config, Failure, Permit};

/// An answer nests a few levels deeper than the arguments that it overrides.
const MAX_REPLY_DEPTH: usize = 300;

/// The time and the randomness that one request needs.
#[derive(Clone, Debug)]
pub struct Stamp {
    /// The present.
    pub timestamp: Timestamp,
    /// A new, random id. A retry has another.
    pub request_id: Id,
    /// 16 to 64 random characters.
    pub nonce: String,
}

impl Stamp {
    /// From the system's clock and random source.
    pub fn now() -> Self {
        Self {
            timestamp: jiff::Timestamp::now().into(),
            request_id: Uuid::new_v4().into(),
            nonce: Uuid::new_v4().simple().to_string(),
        }
    }
}

pub(super) struct Exchange {
    pub(super) method: Method,
    pub(super) session_id: Id,
    pub(super) stamp: Stamp,
    pub(super) facts: StepFacts,
    /// The ids of its payload's labels.
    pub(super) labels: Vec<String>,
    /// Of the request, once it is made.
    digest: Option<Hash>,
    /// The request, to send again.
    envelope: Value,
    /// The largest message that the Guardian takes.
    pub(super) max_bytes: Option<usize>,
}

/// A request that is ready to sign and send.
pub struct Outgoing {
    input: SignedInput,
    key: Arc<dyn OwnKey>,
    session_id: Id,
    max_bytes: Option<usize>,
}

impl Outgoing {
    /// Whether signing takes so long that it must stay off an async runtime's threads.
    pub fn is_slow(&self) -> bool {
        self.key.algorithm().is_slow()
    }

    /// The bytes to send. Pass an error on in the reply's place.
    pub fn sign(self) -> Result<Vec<u8>, TransportError> {
        let message = self
            .input
            .sign(self.key.as_ref(), self.session_id.as_str())
            .map_err(|cause| TransportError::Unsendable(cause.to_string()))?;
        match self.max_bytes.filter(|&limit| message.len() > limit) {
            // Sent, it might break the connection, and pass for an outage.
            Some(limit) => Err(TransportError::Unsendable(format!(
                "it is larger than the Guardian's limit of {limit} bytes"
            ))),
            None => Ok(message),
        }
    }
}

impl Exchange {
    pub(super) fn new(method: Method, session_id: Id, stamp: Stamp) -> Self {
        Self {
            method,
            session_id,
            stamp,
            facts: StepFacts::default(),
            labels: Vec::new(),
            digest: None,
            envelope: Value::Null,
            max_bytes: None,
        }
    }

    pub(super) fn request(
        &mut self,
        config: &Config,
        metadata: Metadata,
        mut payload: Value,
    ) -> Outgoing {
        quote_unsafe_integers(&mut payload);
        let Stamp { timestamp, request_id, nonce } = self.stamp.clone();
        let params = Params {
            acs_version: Version::CURRENT,
            request_id,
            timestamp,
            nonce: Some(nonce),
            tenant_id: None,
            metadata,
            // `json!` would copy it.
            payload: Value::Null,
            signature: None,
        };
        let id = RpcId::Text(self.stamp.request_id.to_string());
        self.envelope =
            json!(Request { jsonrpc: JsonRpc::V2, method: (&self.method).into(), id, params });
        self.set("/params/payload", payload);
        self.outgoing(config)
    }

    /// The same request under another stamp. Its labels stay, since later data derives from them.
    pub(super) fn again(&mut self, config: &Config, stamp: Stamp) -> Outgoing {
        self.set("/id", json!(stamp.request_id));
        self.set("/params/request_id", json!(stamp.request_id));
        self.set("/params/timestamp", json!(stamp.timestamp));
        self.set("/params/nonce", json!(stamp.nonce));
        self.stamp = stamp;
        self.outgoing(config)
    }

    fn set(&mut self, pointer: &str, value: Value) {
        if let Some(member) = self.envelope.pointer_mut(pointer) {
            *member = value;
        }
    }

    fn outgoing(&mut self, config: &Config) -> Outgoing {
        let input = SignedInput::of(&self.envelope);
        self.digest = Some(input.digest());
        self.facts.bytes = input.size().try_into().ok();
        Outgoing {
            input,
            key: Arc::clone(&config.key),
            session_id: self.session_id.clone(),
            max_bytes: self.max_bytes,
        }
    }

    /// A reply with a `result`, which a trusted key signed for this request.
    pub(super) fn verify(
        &self,
        config: &Config,
        signing: &mut Signing,
        reply: Result<Reply, TransportError>,
    ) -> Result<Value, Box<Failure>> {
        let envelope = envelope_of(reply)?;
        let error = envelope.get("error").and_then(|error| RpcError::deserialize(error).ok());
        let forged = |why: String| {
            // A request that cannot be read names no key to sign its refusal with.
            let is_unread = |error: &RpcError| {
                error.is(ErrorCode::Parse) || error.is(ErrorCode::InvalidRequest)
            };
            let failure = match error.as_ref().is_some_and(is_unread) {
                true => Failure::blocking(FailureClass::Other, "the request was refused unread"),
                false => Failure::blocking(
                    FailureClass::SignatureInvalid,
                    format!("the reply is not the Guardian's answer to this request ({why})"),
                ),
            };
            Box::new(Failure { error: error.clone(), ..*failure })
        };
        signing.check(config, self.session_id.as_str(), self.digest, &envelope).map_err(forged)?;
        if envelope.get("id").and_then(Value::as_str) != Some(self.stamp.request_id.as_str()) {
            return Err(forged("it has another id".to_owned()));
        }
        match (envelope.get("result"), error) {
            (Some(_), None) => Ok(envelope),
            (None, Some(error)) => Err(Box::new(Failure {
                class: FailureClass::GuardianError,
                detail: "the Guardian answered with an error".to_owned(),
                is_outage: error.is(ErrorCode::Internal),
                error: Some(error),
            })),
            _ => Err(Failure::blocking(
                FailureClass::MalformedResponse,
                "the Guardian's reply has no single result or error",
            )),
        }
    }

    pub(super) fn permit<P>(&self, action: P, basis: Basis) -> Permit<P> {
        Permit {
            action,
            request_id: self.stamp.request_id.clone(),
            labels: self.labels.clone(),
            basis,
        }
    }
}

/// A JSON-RPC body counts under any status. Without one, only some statuses mean an outage.
pub(super) fn envelope_of(reply: Result<Reply, TransportError>) -> Result<Value, Box<Failure>> {
    let Reply { status, body } = reply.map_err(|error| match error {
        TransportError::Timeout => Failure::outage(FailureClass::Timeout, error.to_string()),
        TransportError::Unreachable(_) => {
            Failure::outage(FailureClass::Unreachable, error.to_string())
        }
        TransportError::Unsendable(_) => {
            Failure::blocking(FailureClass::ObservedAgentError, error.to_string())
        }
        TransportError::Garbled(_) => {
            Failure::blocking(FailureClass::MalformedResponse, error.to_string())
        }
    })?;
    let envelope =
        json::parse(&body, MAX_REPLY_DEPTH).ok().filter(|body| body.get("jsonrpc").is_some());
    let describe = |status| format!("the Guardian's address answered with HTTP status {status}");
    match (status, envelope) {
        (Some(status @ 429), _) | (Some(status @ (400 | 413)), None) => {
            Err(Failure::blocking(FailureClass::Other, describe(status)))
        }
        (_, Some(envelope)) => Ok(envelope),
        (Some(status @ 300..), None) => {
            Err(Failure::outage(FailureClass::Unreachable, describe(status)))
        }
        (_, None) => Err(Failure::blocking(
            FailureClass::MalformedResponse,
            "the reply is not JSON-RPC: something other than a Guardian is answering",
        )),
    }
}
