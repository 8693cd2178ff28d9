//! The checks that need no session. A request that fails one changes nothing.

use std::sync::Arc;
use std::time::Instant;

use acs_core::signing::{SignatureError, SignedInput, Verified};
use acs_core::wire::{self, ErrorCode, Hook, Method, Params, RpcError, WrappedMcp};
use acs_core::{negotiation, replay};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::ping;
use super::reply::Reply;
use crate::guardian::Parts;
use crate::keyring::Credential;
use crate::validation::{self, read_payload};

pub(super) enum Request {
    /// A ping, with its answer.
    Ping(Value),
    Step(Arc<Step>),
}

/// A well-formed, authentic and fresh request.
pub(crate) struct Step {
    pub(crate) envelope: Value,
    pub(crate) method: Method,
    pub(crate) params: Params<IgnoredAny>,
    pub(crate) credential: Arc<Credential>,
    pub(crate) verified: Verified,
    pub(crate) received: Instant,
}

/// A step's payload, validated and typed.
pub(crate) enum Body {
    Hook(Box<Hook>),
    Mcp(WrappedMcp),
    /// A method that only a profile understands.
    OfProfile,
}

pub(super) fn read(
    parts: &Parts,
    envelope: Value,
    received: Instant,
) -> (Reply, Result<Request, RpcError>) {
    let id = envelope
        .get("id")
        .filter(|id| id.is_string() || id.is_number())
        .cloned()
        .unwrap_or_default();
    let session_id = || envelope.get("params")?.get("metadata")?.get("session_id")?.as_str();
    let input = SignedInput::of(&envelope);
    let credential = input
        .signature()
        .and_then(|claimed| parts.keys.get(&claimed.key_id).ok_or(SignatureError::UnknownKey));
    // Whoever names a known key gets a signed answer, even if that is only "wrong signature".
    let mut reply =
        Reply { id, signer: credential.ok().cloned().zip(session_id().map(str::to_owned)) };
    let authentic = credential.and_then(|credential| {
        Ok((
            Arc::clone(credential),
            input.verify(&credential.key, session_id().unwrap_or_default())?,
        ))
    });
    let is_authentic = authentic.is_ok();
    let request = check(parts, envelope, authentic, received);
    if matches!(request, Ok(Request::Ping(_))) && !is_authentic {
        // A signed allow for a `request_id` of anybody's choosing would pass for a step's answer.
        reply.signer = None;
    }
    (reply, request)
}

fn check(
    parts: &Parts,
    mut envelope: Value,
    authentic: Result<(Arc<Credential>, Verified), SignatureError>,
    received: Instant,
) -> Result<Request, RpcError> {
    parts.validators.check_envelope(&envelope)?;
    if authentic.is_err()
        && let Some(Value::Object(params)) = envelope.get_mut("params")
    {
        // It may be malformed, and a ping goes on without it.
        params.remove("signature");
    }
    let wire::Request::<IgnoredAny> { method, params, .. } = Deserialize::deserialize(&envelope)
        .map_err(|error| validation::invalid(ErrorCode::InvalidRequest, "/params", error))?;
    let method = method.method();
    if method == Some(Method::Ping) {
        return ping::answer(parts, params.request_id, payload_of(&envelope)).map(Request::Ping);
    }
    let (credential, verified) = authentic.map_err(signature_invalid)?;
    negotiation::check_version(params.acs_version)?;
    replay::check_clock(&params.timestamp, (parts.clock)(), parts.settings.skew_window_ms)?;
    let method = method.ok_or_else(|| {
        RpcError::new(
            ErrorCode::MethodNotFound,
            "method_not_found",
            "the standard defines no such method",
        )
    })?;
    Ok(Request::Step(Arc::new(Step { envelope, method, params, credential, verified, received })))
}

fn signature_invalid(error: SignatureError) -> RpcError {
    let reason = match error {
        SignatureError::Missing => "signature_missing",
        SignatureError::UnknownKey => "unknown_key_id",
        _ => "signature_invalid",
    };
    RpcError::new(ErrorCode::SignatureInvalid, reason, error.to_string())
}

fn payload_of(envelope: &Value) -> &Value {
    envelope.get("params").and_then(|params| params.get("payload")).unwrap_or(&Value::Null)
}

impl Step {
    pub(crate) fn payload(&self) -> &Value {
        payload_of(&self.envelope)
    }

    pub(super) fn body(&self, parts: &Parts) -> Result<Body, RpcError> {
        let payload = self.payload();
        Ok(match &self.method {
            Method::Hook(kind) => Body::Hook(Box::new(read_payload(
                parts.validators.hooks.get(kind),
                payload,
                || kind.read(payload),
            )?)),
            Method::Mcp(method) => Body::Mcp(read_payload(None, payload, || {
                WrappedMcp::new(method.clone(), payload.clone())
            })?),
            _ => Body::OfProfile,
        })
    }
}

impl Body {
    pub(crate) fn hook(&self) -> Option<&Hook> {
        match self {
            Self::Hook(hook) => Some(hook),
            Self::Mcp(_) | Self::OfProfile => None,
        }
    }
}
