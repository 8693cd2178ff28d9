//! A step, with what was known of its session.

use std::collections::BTreeMap;
use std::sync::Arc;

use acs_core::wire::{Algorithm, ErrorCode, Hash, Method, Profile, Request, RpcError, Version};
use acs_policy::Finding;
use serde::{Deserialize as _, Serialize};
use serde_json::{Value, json};

use super::settled::Settled;
use crate::pipeline::Step;
use crate::profiles::{self, Revision};
use crate::session::{Session, Terms};
use crate::store::Head;
use crate::validation::{Validators, invalid};
use crate::{Keyring, Settings};

/// The profiles' documents, by their members of `input.session`.
pub(super) type Documents = BTreeMap<&'static str, Arc<Value>>;

/// A step to judge.
pub struct Case {
    pub(super) step: Step,
    pub(super) session: Session,
    pub(super) documents: Documents,
    /// What the protocol's own rules found.
    pub(super) findings: Vec<Finding>,
    pub(super) settled: Option<Settled>,
    /// Why a recorded step may not be just what was judged at the time.
    pub doubt: Option<Doubt>,
}

/// What the record has lost of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Doubt {
    /// Secrets or long content were taken out of the stored request.
    AlteredCopy,
    /// Earlier requests of its session were pruned, so `input.session` may differ.
    SessionGap,
    /// It was denied, and the record does not show whether a protocol finding was the cause.
    ProtocolFinding,
    /// The policy ran out of time.
    TimedOut,
}

impl Case {
    /// A request as the first step of a new session, for policy alone to judge. It needs no
    /// signature, and is otherwise refused where a Guardian would refuse it as malformed.
    pub fn first_step(principal: &str, request: Value) -> Result<Self, RpcError> {
        let internal = |cause| RpcError::new(ErrorCode::Internal, "internal", cause);
        let validators = Validators::new();
        validators.check_envelope(&request)?;
        let step = read(principal, request)?;
        step.body(&validators)?;

        let hello = serde_json::from_value(json!({
            "negotiated_version": Version::CURRENT,
            "methods_evaluated": [step.method.as_str()],
            "selected_transport": "stdio",
            "timeout_config": Settings::default().timeouts(),
            "profiles_accepted": [Profile::Core],
        }));
        let terms = Terms {
            id: step.params.metadata.session_id.clone(),
            principal: principal.to_owned(),
            agent_id: step.params.metadata.agent_id.clone(),
            offer: Hash::of(&[]),
            hello: hello.map_err(|error| internal(error.to_string()))?,
            promises_labels: false,
            parent: None,
            algorithm: Algorithm::HmacSha256,
            answering_key: None,
        };
        let session =
            Session { terms: Arc::new(terms), state: Arc::default(), head: Head::default() };
        let (mut documents, mut findings) = (Documents::new(), Vec::new());
        for module in profiles::standalone().iter().filter(|module| module.revises(&step.method)) {
            let (method, payload) = (&step.method, step.payload());
            module.validate(method, payload)?;
            let agent_id = &session.terms.agent_id;
            let (first, current, keys) = (None, None, &Keyring::default());
            match module.revise(&Revision { agent_id, method, payload, first, current, keys }) {
                Ok(document) => {
                    documents.extend(module.policy_member().zip(Some(Arc::new(document))))
                }
                Err(objection) => findings.push(*objection),
            }
        }
        Ok(Self { step, session, documents, findings, settled: None, doubt: None })
    }
}

pub(super) fn read(principal: &str, envelope: Value) -> Result<Step, RpcError> {
    let Request { method, params, .. } = Request::deserialize(&envelope)
        .map_err(|error| invalid(ErrorCode::InvalidRequest, "/params", error))?;
    match method.method() {
        None | Some(Method::Hello | Method::Ping | Method::Await) => {
            Err(invalid(ErrorCode::MethodNotFound, "/method", "policy judges no such method"))
        }
        Some(method) => Ok(Step { envelope, method, params, principal: principal.into() }),
    }
}

impl Doubt {
    /// What was lost, as a clause for people.
    pub fn describe(self) -> &'static str {
        match self {
            Self::AlteredCopy => "its stored request is redacted or shortened",
            Self::SessionGap => "earlier requests of its session are pruned",
            Self::ProtocolFinding => "the protocol's own rules may have denied it",
            Self::TimedOut => "the policy ran out of time on it",
        }
    }
}
