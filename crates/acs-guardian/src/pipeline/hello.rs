//! Opening a session.

use std::sync::Arc;

use acs_core::json::canonical;
use acs_core::negotiation::Capabilities;
use acs_core::replay::Marks;
use acs_core::wire::{
    ClientHello, ErrorCode, Hash, ProvenanceProducer, RpcError, ServerHello, Transport,
};
use serde::Deserialize;
use serde_json::json;

use super::Signed;
use super::lapses::Refused;
use super::reply::{Asker, Success};
use super::transaction::{self, Deadlines, Decide, Proposal};
use super::unrecorded::Unrecorded;
use crate::guardian::Parts;
use crate::quota::Exceeded;
use crate::rules::{self, Spawn};
use crate::session::{AnsweringKey, MemoKey, Memos, Session, State, Terms};
use crate::store::{Change, Commit, Head, StoreError};
use crate::validation::read_payload;

pub(super) async fn greet(
    parts: &Arc<Parts>,
    step: &Signed,
    transports: &[Transport],
) -> Result<Success, RpcError> {
    let offer = read_payload(Some(&*parts.validators.hello), step.payload(), || {
        ClientHello::deserialize(step.payload())
    })
    .inspect_err(|error| Refused::step(step).with_error(parts, error))?;
    let greeting = Greeting {
        parts,
        step,
        transports,
        offer_hash: Hash::of(&canonical(&json!(offer))),
        offer,
    };
    transaction::run(parts, step, &greeting).await.unwrap_or_else(|cause| Err(cause.as_error(step)))
}

struct Greeting<'a> {
    parts: &'a Parts,
    step: &'a Signed,
    transports: &'a [Transport],
    offer: ClientHello,
    offer_hash: Hash,
}

impl Decide for Greeting<'_> {
    async fn propose(
        &self,
        session: Option<Session>,
        _: Deadlines,
    ) -> Result<Proposal, StoreError> {
        if let Some(session) = session {
            return Ok(self.repeat(session));
        }
        let (hello, answering_key) = match self.negotiate() {
            Ok(agreed) => agreed,
            Err(error) => return Ok(Proposal::refuse(error)),
        };
        let (metadata, principal) = (&self.step.params.metadata, self.step.principal());
        let mut memos = Memos::new(self.parts.store.as_ref());
        let spawn: Option<Spawn> =
            memos.get(&MemoKey::Subagent { principal, session: &metadata.session_id }).await?;
        let (parent, mut state) = match spawn {
            Some(Spawn { allowed: false, .. }) => {
                return Ok(Proposal::refuse(refused(
                    "subagent_denied",
                    "the start of this subagent was denied",
                )));
            }
            Some(spawn) => (Some(spawn.parent.clone()), spawn.into_state()),
            None => (None, State::default()),
        };
        if !self.step.share.sessions.has_room(self.parts.store.as_ref(), self.step.received).await?
        {
            let cause = Unrecorded::Quota(Exceeded::OpenSessions);
            cause.count(self.parts, self.step);
            return Ok(Proposal::refuse(cause.as_error(self.step)));
        }
        let answer = Ok(Success::Other(json!(hello)));
        let terms = Terms {
            id: metadata.session_id.clone(),
            principal: principal.to_owned(),
            agent_id: metadata.agent_id.clone(),
            offer: self.offer_hash,
            promises_labels: self.offer.provenance_producer == ProvenanceProducer::Deterministic,
            hello,
            parent,
            algorithm: self.step.algorithm(),
            answering_key,
        };
        // The session's start says the same, but may never come.
        if let Some(id) = &metadata.x_continues
            && let Some(earlier) = rules::continued(self.parts.store.as_ref(), &terms, id).await?
        {
            rules::follow(&mut state, &earlier);
        }
        let session =
            Session { terms: Arc::new(terms), state: Arc::new(state), head: Head::default() };
        let commit = Commit {
            marks: Some(Marks::of(&self.step.params)),
            change: Change::Open(session.to_stored()?),
            memos_read: memos.read,
            ..Commit::to(metadata.session_id.uuid())
        };
        Ok(Proposal::after(commit, session, answer))
    }
}

impl Greeting<'_> {
    fn negotiate(&self) -> Result<(ServerHello, Option<AnsweringKey>), RpcError> {
        let agent_id = &self.step.params.metadata.agent_id;
        if self
            .parts
            .settings
            .allowed_agents
            .as_ref()
            .is_some_and(|allowed| !allowed.contains(agent_id))
        {
            return Err(refused(
                "agent_not_allowed",
                "this agent is not among the Guardian's `allowed_agents`",
            ));
        }
        let required_profiles = self.parts.policy.get().required_profiles.clone();
        let capabilities = Capabilities { required_profiles, ..self.parts.capabilities.clone() };
        let mut hello = capabilities.negotiate(&self.offer, self.transports)?;
        let accepted = hello.profiles_accepted.clone();
        self.parts
            .profiles
            .among(&accepted)
            .try_for_each(|profile| profile.greet(&self.offer, &mut hello))?;
        let answering_key = self.answering_key()?;
        hello.x_acs_lab_response_algorithm = answering_key.as_ref().map(|key| key.algorithm);
        Ok((hello, answering_key))
    }

    fn answering_key(&self) -> Result<Option<AnsweringKey>, RpcError> {
        let Asker { keys, wish, credential, .. } = self.step.asker.as_ref();
        let key = keys.answering(wish, None);
        if wish.excludes(key.as_deref()) {
            return Err(refused(
                "unknown_guardian_key",
                "none of the keys that the client trusts is one that this Guardian signs with",
            ));
        }
        if let Some(required) = self.parts.settings.response_signing {
            let is_offered = self
                .offer
                .x_acs_lab_response_algorithms
                .iter()
                .flatten()
                .any(|name| *name == required.to_string());
            if !is_offered || key.as_ref().is_none_or(|key| key.algorithm() != required) {
                return Err(refused(
                    "unsupported_signature_algorithm",
                    &format!("this Guardian answers only in {required}"),
                ));
            }
        }
        if key.is_none() && credential.shared.is_none() {
            return Err(refused(
                "unsupported_signature_algorithm",
                "this Guardian has no key of its own to answer with",
            ));
        }
        Ok(key.map(|key| AnsweringKey { id: key.id().to_owned(), algorithm: key.algorithm() }))
    }

    /// A client that lost the first answer may ask again. Nothing can be renegotiated.
    fn repeat(&self, session: Session) -> Proposal {
        let terms = &session.terms;
        if terms.principal != self.step.principal()
            || terms.agent_id != self.step.params.metadata.agent_id
        {
            return Proposal::refuse(refused(
                "session_taken",
                "this session id belongs to another agent",
            ));
        }
        let answer = match terms.offer == self.offer_hash {
            true => Ok(Success::Other(json!(terms.hello))),
            false => Err(refused(
                "renegotiation_unsupported",
                "this session is already open on other terms",
            )),
        };
        Proposal::using_up(self.step, session, answer)
    }
}

fn refused(reason: &str, message: &str) -> RpcError {
    RpcError::new(ErrorCode::SessionRefused, reason, message)
}
