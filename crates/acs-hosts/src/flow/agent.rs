//! Finding or opening the session of the main agent or of a subagent.

use std::sync::Arc;

use acs_client::{Basis, Permit, Refusal};
use acs_core::wire::{EndReason, Hash, Id, Object, Payload, SessionStart, TurnOutcome};
use serde_json::json;
use uuid::Uuid;

use super::Flow;
use crate::conversation::{Conversation, MAIN, Thread};
use crate::hook::Client;
use crate::parts::Part;
use crate::refusal::{is_only, is_session_lost};
use crate::{Occurrence, inventory};

/// A thread with its session open.
pub(super) struct Agent<'a> {
    pub(super) flow: &'a Flow<'a>,
    pub(super) client: Client,
    pub(super) key: &'a str,
    pub(super) thread: &'a mut Thread,
    /// Without this thread.
    pub(super) conversation: &'a mut Conversation,
    has_ended: bool,
}

impl Flow<'_> {
    /// Does `work` in the session of the thread `key`, and again in a new one if that is lost.
    pub(super) fn as_agent<T>(
        &self,
        conversation: &mut Conversation,
        key: &str,
        work: impl Fn(&mut Agent<'_>) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let mut thread = conversation.threads.remove(key).unwrap_or_default();
        let mut outcome = self.attempt(conversation, key, &mut thread, &work);
        if outcome.as_ref().is_err_and(is_session_lost) {
            thread.leave_session();
            thread.previous.get_or_insert_with(|| self.first_session_id(key));
            outcome = self.attempt(conversation, key, &mut thread, &work);
        }
        conversation.threads.insert(key.to_owned(), thread);
        outcome
    }

    fn attempt<T>(
        &self,
        conversation: &mut Conversation,
        key: &str,
        thread: &mut Thread,
        work: &impl Fn(&mut Agent<'_>) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let (config, transport) = (self.config.clone(), Arc::clone(self.transport));
        let is_new = thread.session.is_none();
        let client = match thread.session.take() {
            Some(session) => Client::resume(config, transport, session),
            None => {
                let known = Part::configured(self.host, &self.places);
                let known = known.into_iter().chain(Part::in_setting(&self.event.setting));
                *thread = Thread::continuing(thread.previous.take(), known);
                let id = match thread.previous {
                    Some(_) => Uuid::new_v4().into(),
                    None => self.first_session_id(key),
                };
                Client::open(inventory::declare(config, &thread.parts), transport, id)?
            }
        };
        let mut agent = Agent { flow: self, client, key, thread, conversation, has_ended: false };
        if is_new {
            agent.start()?;
        }
        let outcome = work(&mut agent);
        // A session that started unguarded is not kept, so the next event tries the Guardian again.
        agent.thread.session = Some(agent.client.session()).filter(|it| it.terms().is_some());
        if agent.has_ended {
            agent.thread.leave_session();
        }
        outcome
    }

    /// The host's own id where it is a UUID, so that the record can be found from the transcript.
    fn first_session_id(&self, key: &str) -> Id {
        let name = if key == MAIN { self.conversation_id } else { key };
        name.parse().unwrap_or_else(|_| {
            let hash = Hash::of(name.as_bytes());
            uuid::Builder::from_custom_bytes(hash.0.first_chunk().copied().unwrap_or_default())
                .into_uuid()
                .into()
        })
    }
}

impl Agent<'_> {
    /// Guards a step, and notes what the answer says of the session and of the Guardian.
    pub(super) fn guard<P: Payload>(&mut self, step: P) -> Result<Permit<P>, Refusal> {
        let outcome = self.client.guard(step);
        let answer = match outcome.as_ref().map(Permit::basis) {
            Ok(Basis::Allowed(answer) | Basis::Modified(answer)) => Some(&**answer),
            Ok(_) => None,
            Err(refusal) => refusal.answer(),
        };
        if let Some(answer) = answer {
            self.conversation.is_policy_stale =
                answer.metadata.as_ref().and_then(|it| it.x_policy_stale) == Some(true);
            if let Some(head) = answer.chain_hash {
                self.thread.head = Some(head);
                self.thread.step_taken(&answer.request_id);
            }
        }
        outcome
    }

    /// Guards the use of any of these parts, or of the event's own, that the inventory lacks.
    pub(super) fn uses(&mut self, parts: impl IntoIterator<Item = Part>) -> Result<(), Refusal> {
        let parts = Part::in_setting(&self.flow.event.setting).chain(parts);
        if let Some(grown) = self.thread.parts.with(parts) {
            inventory::tell(&mut self.client, &self.flow.config, &grown)?;
            self.thread.parts = grown;
        }
        Ok(())
    }

    /// Ends the session, and gives the head of its chain.
    pub(super) fn end(
        &mut self,
        turn: TurnOutcome,
        reason: EndReason,
    ) -> Result<Option<Hash>, Refusal> {
        self.has_ended = true;
        let turn = self.end_turn(turn);
        self.guard(self.client.session().ending(reason)).and(turn).map(|()| self.thread.head)
    }

    fn start(&mut self) -> Result<(), Refusal> {
        let past = match &self.thread.previous {
            Some(id) => Some(("x_continues", json!(id))),
            None if self.flow.event.occurrence == Occurrence::Forked => {
                Some(("x_forked", json!(true)))
            }
            None => None,
        };
        let platform_context = past.map(|(name, value)| Object::from_iter([(name.into(), value)]));
        match self.guard(SessionStart { platform_context, ..SessionStart::default() }) {
            // An earlier hook started it, and then lost the answer or its state.
            Err(refusal) if !is_only(&refusal, "session_already_started") => Err(refusal),
            // The session keeps it from here on, for the events that follow.
            _ => inventory::tell(&mut self.client, &self.flow.config, &self.thread.parts),
        }
    }
}
