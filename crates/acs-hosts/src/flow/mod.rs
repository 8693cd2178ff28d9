//! The steps that each kind of event raises, the same for every host.

mod agent;
mod calls;
mod compaction;
mod skills;
mod subagents;
mod turns;

use std::sync::Arc;

use acs_client::audit::{Cause, INCIDENT_VERSION, Incident};
use acs_client::session::Stamp;
use acs_client::transport::BlockingTransport;
use acs_client::{Basis, Config, Permit, Refusal};
use acs_core::wire::{Answer, EndReason, Method, Payload, TurnOutcome};
use serde_json::Value;

use self::agent::Agent;
use crate::conversation::{Conversation, MAIN};
use crate::handover::Handover;
use crate::refusal::{explain, grounds};
use crate::{Event, Host, Occurrence, Places, Reply, Response, Subagent};

const UNENFORCED: &str = "verdict_unenforced";
const UNSUPPORTED: &str = "modify_unsupported";

/// One event, and all that is needed to judge it.
pub(crate) struct Flow<'a> {
    pub(crate) config: Config,
    pub(crate) transport: &'a Arc<dyn BlockingTransport>,
    pub(crate) handover: Handover,
    pub(crate) places: Places,
    pub(crate) host: &'a Host,
    pub(crate) event: &'a Event,
    pub(crate) conversation_id: &'a str,
}

/// What the host is told, or why the event must not go ahead.
type Outcome = Result<Reply, Refusal>;

impl Flow<'_> {
    pub(crate) fn run(
        &self,
        conversation: &mut Conversation,
        subagent: Option<&Subagent>,
    ) -> Reply {
        let outcome = match (subagent, &self.event.occurrence) {
            (Some(subagent), _) => self.of_subagent(conversation, subagent),
            (None, Occurrence::Ended(reason)) => self.end(conversation, *reason),
            (None, _) => self.act(conversation, MAIN),
        };
        outcome.unwrap_or_else(|refusal| match refusal {
            Refusal::Failed(_) => Reply::undecided(self.event, &explain(&refusal)),
            _ => self.object(explain(&refusal)),
        })
    }

    /// Raises the event's steps in the session of the thread `key`.
    fn act(&self, conversation: &mut Conversation, key: &str) -> Outcome {
        self.as_agent(conversation, key, |agent| match &self.event.occurrence {
            Occurrence::Started
            | Occurrence::Resumed
            | Occurrence::Forked
            | Occurrence::Ended(_) => proceed(),
            Occurrence::Prompt { turn, typed, added } => {
                agent.prompt(turn.as_deref(), typed.as_deref(), added.as_deref())
            }
            Occurrence::SkillInvoked(name) => agent.load_skill(name, None),
            Occurrence::Call(call) => agent.call(call),
            Occurrence::Result { call, status, output } => agent.result(call, *status, output),
            Occurrence::Said(text) => agent.say(text),
            Occurrence::Stopped { answer, outcome } => agent.stop(answer.as_deref(), *outcome),
            Occurrence::Compacting(trigger) => agent.announce_compaction(*trigger),
            Occurrence::Compacted(summary) => agent.report_compaction(summary),
        })
    }

    fn end(&self, conversation: &mut Conversation, reason: EndReason) -> Outcome {
        let subagents = self.end_subagents(conversation);
        // Some hosts report an end twice.
        if conversation.threads.get(MAIN).is_some_and(|thread| thread.session.is_some()) {
            self.as_agent(conversation, MAIN, |agent| agent.end(TurnOutcome::Interrupted, reason))?;
        }
        subagents.and(proceed())
    }

    /// Blocks the event, or where the host cannot, warns its user.
    fn object(&self, reason: String) -> Reply {
        match self.event.powers.block {
            true => Response::Block(reason).into(),
            false => {
                Reply::warning(format!("This host gives acs no way to enforce it, but {reason}"))
            }
        }
    }
}

impl Agent<'_> {
    /// Guards the step that an event is about, and does with the verdict what the host allows.
    fn decide<P: Payload>(&mut self, step: P, content: impl FnOnce(P) -> Value) -> Outcome {
        let method = step.method();
        let outcome = self.guard(step);
        self.enforce(&method, outcome, content)
    }

    fn enforce<P>(
        &self,
        method: &Method,
        outcome: Result<Permit<P>, Refusal>,
        content: impl FnOnce(P) -> Value,
    ) -> Outcome {
        let powers = self.flow.event.powers;
        let permit = outcome.inspect_err(|refusal| {
            // A step that the session would not take has not been judged at all.
            let judged = refusal.answer().filter(|answer| answer.chain_hash.is_some());
            if let Some(answer) = judged.filter(|_| !powers.block) {
                self.record(method, answer, UNENFORCED);
            }
        })?;
        match permit.basis() {
            Basis::Modified(answer) if !powers.edit => Ok(self.cannot_edit(method, answer)),
            Basis::Modified(_) => Ok(Response::Replace(content(permit.into_action())).into()),
            _ => proceed(),
        }
    }

    fn cannot_edit(&self, method: &Method, answer: &Answer) -> Reply {
        let code = if self.flow.event.powers.block { UNSUPPORTED } else { UNENFORCED };
        self.record(method, answer, code);
        self.flow.object(format!("acs would edit this, and the host cannot {}", grounds(answer)))
    }

    fn record(&self, method: &Method, answer: &Answer, code: &str) {
        let incident = Incident {
            version: INCIDENT_VERSION,
            timestamp: Stamp::now().timestamp,
            session_id: self.client.session().id().clone(),
            request_id: answer.request_id.clone(),
            method: method.to_string(),
            cause: Cause::ReasonCode(code.to_owned()),
            proceeded: code == UNENFORCED,
            detail: format!("the host cannot apply a {} here", answer.verdict.disposition()),
            step: Default::default(),
        };
        // The caller blocks or warns either way, and can do no more if this fails.
        self.flow.config.audit.record(&incident).ok();
    }
}

fn proceed() -> Outcome {
    Ok(Response::Proceed.into())
}
