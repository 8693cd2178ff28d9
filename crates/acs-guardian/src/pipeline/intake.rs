//! The checks that need no session. A request that fails one changes nothing.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use acs_core::json::member;
use acs_core::signing::{SignatureError, SignedInput, Verified};
use acs_core::wire::{
    self, Algorithm, ErrorCode, Hook, HookKind, Method, Params, RpcError, WrappedMcp,
};
use acs_core::{negotiation, replay};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::lapses::Refused;
use super::ping;
use super::reply::{Asker, Reply};
use crate::guardian::Parts;
use crate::keyring::Wish;
use crate::quota::{RequestKey, Share};
use crate::session::Terms;
use crate::validation::{self, Validators, check_payload, read_payload};

pub(super) enum Request {
    /// A ping, with its answer.
    Ping(Value),
    Step(Signed),
}

/// A well-formed request: all that rules and policy see of it.
pub(crate) struct Step {
    pub(crate) envelope: Value,
    pub(crate) method: Method,
    pub(crate) params: Params<IgnoredAny>,
    pub(crate) principal: Arc<str>,
}

/// A step that is also authentic and fresh.
pub(crate) struct Signed {
    pub(super) step: Arc<Step>,
    pub(super) asker: Arc<Asker>,
    pub(crate) verified: Arc<Verified>,
    pub(super) received: Instant,
    pub(super) share: Arc<Share>,
    /// The terms of its session, once that has been found.
    pub(super) terms: OnceLock<Arc<Terms>>,
}

/// A step's payload, validated and typed.
pub(crate) enum Body {
    /// A tool call. Rules read it where it lies, so its schema is checked and no copy is made.
    Call,
    /// Any other hook.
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
    let id = member(&envelope, "id")
        .filter(|id| id.is_string() || id.is_number())
        .cloned()
        .unwrap_or_default();
    let session_id = member(&envelope, "params")
        .and_then(|params| member(member(params, "metadata")?, "session_id")?.as_str());
    let (input, keys) = (SignedInput::of(&envelope), parts.keys.get());
    let credential = input
        .signature()
        .and_then(|claimed| keys.get(&claimed.key_id).cloned().ok_or(SignatureError::UnknownKey));
    let verified = credential.clone().and_then(|credential| {
        input.verify(credential.verifier.as_ref(), session_id.unwrap_or_default()).map(Arc::new)
    });
    // Whoever names a known key gets a signed answer, even if that is only "wrong signature".
    let asker = credential.ok().zip(session_id).map(|(credential, session_id)| {
        let wish = Wish::of(&envelope, &credential, parts.settings.response_signing);
        Arc::new(Asker {
            credential,
            keys,
            wish,
            session_id: session_id.to_owned(),
            // Few answers need the digest, so only a forgery pays for it here.
            request: verified.clone().map_err(|_| SignedInput::of(&envelope).digest()),
        })
    });
    let authentic = verified
        .and_then(|verified| Ok((asker.clone().ok_or(SignatureError::Mismatch)?, verified)));
    (Reply { id, asker }, check(parts, envelope, authentic, received))
}

fn check(
    parts: &Parts,
    mut envelope: Value,
    authentic: Result<(Arc<Asker>, Arc<Verified>), SignatureError>,
    received: Instant,
) -> Result<Request, RpcError> {
    parts.validators.check_envelope(&envelope)?;
    if authentic.is_err()
        && let Some(Value::Object(params)) = envelope.get_mut("params")
    {
        // It may be malformed, and a ping goes on without it.
        params.remove("signature");
    }
    let wire::Request::<IgnoredAny> { method: name, params, .. } =
        Deserialize::deserialize(&envelope)
            .map_err(|error| validation::invalid(ErrorCode::InvalidRequest, "/params", error))?;
    let method = name.method();
    if method == Some(Method::Ping) {
        return ping::answer(parts, params.request_id, payload_of(&envelope)).map(Request::Ping);
    }
    let (asker, verified) = authentic.map_err(signature_invalid)?;
    let report = |error: &RpcError| {
        let method = &name.to_string();
        Refused { params: &params, method, tool: None, received }.with_error(parts, error);
    };
    negotiation::check_version(params.acs_version).inspect_err(report)?;
    replay::check_clock(&params.timestamp, (parts.clock)(), parts.settings.skew_window_ms)?;
    let method = method
        .ok_or_else(|| {
            RpcError::new(
                ErrorCode::MethodNotFound,
                "method_not_found",
                "the standard defines no such method",
            )
        })
        .inspect_err(report)?;
    let principal = Arc::clone(&asker.credential.principal);
    let step = Arc::new(Step { envelope, method, params, principal });
    let share = parts.quotas.share(step.principal());
    Ok(Request::Step(Signed { step, asker, verified, received, share, terms: OnceLock::new() }))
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
    member(envelope, "params").and_then(|params| member(params, "payload")).unwrap_or(&Value::Null)
}

impl Step {
    pub(crate) fn payload(&self) -> &Value {
        payload_of(&self.envelope)
    }

    pub(crate) fn principal(&self) -> &str {
        &self.principal
    }

    pub(crate) fn body(&self, validators: &Validators) -> Result<Body, RpcError> {
        let payload = self.payload();
        Ok(match &self.method {
            Method::Hook(kind @ HookKind::ToolCallRequest) => {
                check_payload(validators.of_hook(*kind), payload).map(|()| Body::Call)?
            }
            Method::Hook(kind) => {
                Body::Hook(Box::new(read_payload(validators.of_hook(*kind), payload, || {
                    kind.read(payload)
                })?))
            }
            Method::Mcp(method) => Body::Mcp(read_payload(None, payload, || {
                WrappedMcp::new(method.clone(), payload.clone())
            })?),
            _ => Body::OfProfile,
        })
    }
}

impl Signed {
    /// Whether work that grows with its size is sure to be quick.
    pub(super) fn is_small(&self) -> bool {
        self.verified.body().len() <= super::INLINE_BYTES
    }

    pub(super) fn request_key(&self) -> RequestKey {
        [self.params.metadata.session_id.uuid(), self.params.request_id.uuid()]
    }

    pub(super) fn algorithm(&self) -> Algorithm {
        self.asker.credential.verifier.algorithm()
    }
}

impl Deref for Signed {
    type Target = Step;

    fn deref(&self) -> &Step {
        &self.step
    }
}

impl Body {
    pub(crate) fn hook(&self) -> Option<&Hook> {
        match self {
            Self::Hook(hook) => Some(hook),
            Self::Call | Self::Mcp(_) | Self::OfProfile => None,
        }
    }
}
