//! Finding or opening the session of the main agent or of a subagent.

use std::sync::Arc;

use acs_client::{Permit, Refusal};
use acs_core::wire::{EndReason, Hash, Id, Object, Payload, SessionStart, TurnOutcome};
use serde_json::json;

use super::Flow;
use crate::conversation::{Conversation, MAIN, Past, Thread};
use crate::hook::Client;
use crate::inventory;
use crate::parts::Part;
use crate::refusal::{is_only, is_session_lost};

/// How many ended sessions one event looks past. The next event goes on from there.
const MAX_SESSIONS_PASSED: usize = 128;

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
    /// Does `work` in the session of the thread `key`, or else in the first after it that is not lost.
    pub(super) fn as_agent<T>(
        &self,
        conversation: &mut Conversation,
        key: &str,
        work: impl Fn(&mut Agent<'_>) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let mut thread = conversation.threads.remove(key).unwrap_or_default();
        let mut outcome = self.attempt(conversation, key, &mut thread, &work);
        for _ in 0..MAX_SESSIONS_PASSED {
            if !outcome.as_ref().is_err_and(is_session_lost) {
                break;
            }
            thread = Thread::continuing(Some(self.session_id(key, &thread)), []);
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
        let (mut config, transport) = (self.config.clone(), Arc::clone(self.transport));
        let is_new = thread.session.is_none();
        let client = match thread.session.take() {
            Some(session) => Client::resume(config, transport, session),
            None => {
                let known = Part::configured(self.host, &self.places);
                let known = known.into_iter().chain(Part::in_setting(&self.event.setting));
                *thread = Thread::continuing(thread.previous.take(), known);
                let id = self.session_id(key, thread);
                config.continues.clone_from(&thread.previous);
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

    /// The thread's open session, or else its next. The first has the host's own id where that is a
    /// UUID, so that the record can be found from the transcript.
    fn session_id(&self, key: &str, thread: &Thread) -> Id {
        let name = if key == MAIN { self.conversation_id } else { key };
        match (&thread.session, &thread.previous) {
            (Some(session), _) => session.id().clone(),
            (None, Some(previous)) => id_from(&format!("after {}", previous.uuid())),
            (None, None) => name.parse().unwrap_or_else(|_| id_from(name)),
        }
    }
}

fn id_from(name: &str) -> Id {
    let bytes = Hash::of(name.as_bytes()).0.first_chunk().copied().unwrap_or_default();
    uuid::Builder::from_custom_bytes(bytes).into_uuid().into()
}

impl Agent<'_> {
    /// Guards a step, and notes what the answer says of the session and of the Guardian.
    pub(super) fn guard<P: Payload>(&mut self, step: P) -> Result<Permit<P>, Refusal> {
        let outcome = self.client.guard(step);
        if let Some(answer) = outcome.as_ref().map_or_else(Refusal::answer, Permit::answer) {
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
        let turn = self.end_turn(turn);
        let before = self.thread.head;
        let ending = self.guard(self.client.session().ending(reason));
        // One that the Guardian still has open must stay the latest, or lost state would lead to it.
        self.has_ended = ending.is_ok() || self.thread.head != before;
        ending.and(turn).map(|()| self.thread.head)
    }

    fn start(&mut self) -> Result<(), Refusal> {
        let is_copy = self.key == MAIN
            && match self.conversation.past {
                Past::Copied => true,
                Past::Unseen => self.thread.previous.is_none(),
                Past::Empty | Past::Declared => false,
            };
        let continues = self.thread.previous.as_ref().map(|id| ("x_continues".into(), json!(id)));
        let past = continues.into_iter().chain(is_copy.then(|| ("x_forked".into(), json!(true))));
        let platform_context = Some(Object::from_iter(past)).filter(|past| !past.is_empty());
        if let Err(refusal) = self.guard(SessionStart { platform_context, ..SessionStart::default() })
            // An earlier hook started it, and then lost the answer or its state.
            && !is_only(&refusal, "session_already_started")
        {
            return Err(refusal);
        }
        if is_copy && self.thread.head.is_some() {
            self.conversation.past = Past::Declared;
        }
        // The session keeps it from here on, for the events that follow.
        inventory::tell(&mut self.client, &self.flow.config, &self.thread.parts)
    }
}
