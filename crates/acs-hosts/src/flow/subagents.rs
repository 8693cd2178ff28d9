//! Subagents, each in a session of its own.
//!
//! One is announced at the call that asks for it, which a host can still stop. No host says which
//! call a running subagent came from, so it takes the oldest announcement of its kind.

use acs_client::Refusal;
use acs_core::wire::{
    EndReason, Hash, Id, IntentDerivation, SubagentDescriptor, SubagentOutcome, SubagentStart,
    SubagentStop, TurnOutcome,
};
use uuid::Uuid;

use super::{Agent, Flow, Outcome, proceed};
use crate::conversation::{Conversation, MAIN, Spawn};
use crate::refusal::{explain, is_by_policy};
use crate::{Occurrence, Subagent};

/// Subagents that the user turns down never start, and never end.
const MAX_SPAWNS: usize = 256;
const LOST: &str = "acs has lost its record of this subagent. Start another in its place.";

impl Flow<'_> {
    pub(super) fn of_subagent(&self, conversation: &mut Conversation, named: &Subagent) -> Outcome {
        let is_start = self.event.occurrence == Occurrence::Started;
        let is_it = |spawn: &Spawn| match named.id {
            Some(_) => spawn.host_id == named.id,
            None => !is_start && spawn.is_running && spawn.kind == named.kind,
        };
        let known = conversation.spawns.iter().position(is_it);
        let ending = match &self.event.occurrence {
            Occurrence::Stopped { outcome: TurnOutcome::Error, .. } => {
                Some(SubagentOutcome::Failed)
            }
            Occurrence::Stopped { outcome: TurnOutcome::Completed, .. } => {
                Some(SubagentOutcome::Completed)
            }
            Occurrence::Stopped { .. } | Occurrence::Ended(_) => Some(SubagentOutcome::Cancelled),
            _ => None,
        };
        let at = match (known, ending) {
            (Some(at), _) => at,
            // Claude Code reports the end of a compaction as that of a subagent.
            (None, Some(_)) => return proceed(),
            (None, None) => self.claim(conversation, named)?,
        };
        let Some(spawn) = conversation.spawns.get(at) else { return proceed() };
        let outcome = match (spawn.denied.clone(), spawn.session.to_string()) {
            (Some(reason), _) => Ok(self.object(reason)),
            (None, key) => self.act(conversation, &key),
        };
        if let Some(ending) = ending {
            let spawn = conversation.spawns.remove(at);
            self.end_subagent(conversation, &spawn, ending)?;
        }
        outcome
    }

    pub(super) fn end_subagents(&self, conversation: &mut Conversation) -> Result<(), Refusal> {
        let ended = std::mem::take(&mut conversation.spawns).iter().rev().try_for_each(|spawn| {
            self.end_subagent(conversation, spawn, SubagentOutcome::Cancelled)
        });
        conversation.threads.retain(|key, _| key == MAIN);
        ended
    }

    /// Finds the announcement of a subagent that now runs, or makes it late.
    fn claim(&self, conversation: &mut Conversation, named: &Subagent) -> Result<usize, Refusal> {
        let is_waiting = |spawn: &Spawn| {
            !spawn.is_running && (spawn.kind == named.kind || named.kind.is_empty())
        };
        let at = match conversation.spawns.iter().position(is_waiting) {
            Some(at) => at,
            // Its own session may be halted, and nothing is left to say which that was.
            None if conversation.was_lost && !self.event.occurrence.is_start() => {
                conversation.spawns.push(Spawn::denied(&named.kind, LOST.to_owned()));
                conversation.spawns.len().saturating_sub(1)
            }
            None => {
                let announce = |agent: &mut Agent<'_>| agent.announce_subagent(&named.kind, None);
                match self.as_agent(conversation, MAIN, announce) {
                    // The host runs it anyway, so each of its events must be refused.
                    Err(refusal) if is_by_policy(&refusal) && !self.event.powers.block => {
                        conversation.spawns.push(Spawn::denied(&named.kind, explain(&refusal)));
                    }
                    announced => announced?,
                }
                conversation.spawns.len().saturating_sub(1)
            }
        };
        if let Some(spawn) = conversation.spawns.get_mut(at) {
            (spawn.is_running, spawn.host_id) = (true, named.id.clone());
        }
        Ok(at)
    }

    fn end_subagent(
        &self,
        conversation: &mut Conversation,
        spawn: &Spawn,
        outcome: SubagentOutcome,
    ) -> Result<(), Refusal> {
        if spawn.denied.is_some() {
            return Ok(());
        }
        let head = self.end_own_session(conversation, spawn, outcome)?;
        // One that outlives its parent has nobody left to report it.
        if conversation.threads.contains_key(&spawn.parent) {
            self.as_agent(conversation, &spawn.parent, |parent| {
                parent.report_stop(&spawn.session, outcome, head)
            })?;
        }
        Ok(())
    }

    /// One whose steps looked like its parent's has an empty session, which shows just that.
    fn end_own_session(
        &self,
        conversation: &mut Conversation,
        spawn: &Spawn,
        outcome: SubagentOutcome,
    ) -> Result<Option<Hash>, Refusal> {
        let reason = match outcome {
            SubagentOutcome::Completed => EndReason::Completed,
            SubagentOutcome::Failed => EndReason::Error,
            _ => EndReason::Cancelled,
        };
        let key = spawn.session.to_string();
        let head = self.as_agent(conversation, &key, |it| it.end(TurnOutcome::Interrupted, reason));
        conversation.threads.remove(&key);
        head
    }
}

impl Agent<'_> {
    pub(super) fn announce_subagent(
        &mut self,
        kind: &str,
        call: Option<&Id>,
    ) -> Result<(), Refusal> {
        let session: Id = Uuid::new_v4().into();
        let start = SubagentStart {
            subagent_session_id: session.clone(),
            parent_session_id: self.client.session().id().clone(),
            parent_step_id: call
                .map_or_else(|| self.context().pop().unwrap_or_default(), ToString::to_string),
            intent_derivation: IntentDerivation::InheritFull,
            subagent_intent: None,
            subagent_descriptor: Some(SubagentDescriptor {
                agent_id: None,
                agent_name: Some(kind.to_owned()),
                model_id: None,
            }),
        };
        if let Err(refusal) = self.guard(start) {
            if is_by_policy(&refusal) {
                self.report_stop(&session, SubagentOutcome::DeniedAtSpawn, None)?;
            }
            return Err(refusal);
        }
        let spawns = &mut self.conversation.spawns;
        if spawns.len() >= MAX_SPAWNS
            && let Some(stale) = spawns.iter().position(|spawn| !spawn.is_running)
        {
            spawns.remove(stale);
        }
        spawns.push(Spawn::new(session, self.key, kind, call));
        Ok(())
    }

    /// Ends the subagent that the step `call` asked for, if it has not ended.
    pub(super) fn end_subagent_of(
        &mut self,
        call: &Id,
        outcome: SubagentOutcome,
    ) -> Result<(), Refusal> {
        let spawns = &mut self.conversation.spawns;
        let is_its = |spawn: &Spawn| spawn.call.as_ref() == Some(call) && spawn.host_id.is_none();
        let Some(at) = spawns.iter().position(is_its) else { return Ok(()) };
        let spawn = spawns.remove(at);
        let head = self.flow.end_own_session(self.conversation, &spawn, outcome)?;
        self.report_stop(&spawn.session, outcome, head)
    }

    fn report_stop(
        &mut self,
        session: &Id,
        outcome: SubagentOutcome,
        final_chain_hash: Option<Hash>,
    ) -> Result<(), Refusal> {
        let stop = SubagentStop {
            subagent_session_id: session.clone(),
            outcome,
            final_chain_hash,
            summary: None,
            subagent_step_count: None,
        };
        self.guard(stop).map(drop)
    }
}

impl Spawn {
    fn new(session: Id, parent: &str, kind: &str, call: Option<&Id>) -> Self {
        let (parent, kind, call) = (parent.to_owned(), kind.to_owned(), call.cloned());
        Self { session, parent, kind, call, is_running: false, host_id: None, denied: None }
    }

    fn denied(kind: &str, reason: String) -> Self {
        Self { denied: Some(reason), ..Self::new(Uuid::new_v4().into(), MAIN, kind, None) }
    }
}
