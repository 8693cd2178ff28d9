//! Subagents: each has a new session, and at most its parent's intent.

use acs_core::intent::{Intent, ScopeMode};
use acs_core::wire::{Id, IntentDerivation, SubagentOutcome, SubagentStart, SubagentStop};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Checked, Examination};
use crate::redaction;
use crate::session::{Forebear, MemoKey, State};

/// A halt reaches a session through its list of forebears, which must stay short.
pub(super) const MAX_FOREBEARS: usize = 256;

/// What a subagent's session will begin with, kept until its handshake.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Spawn {
    pub(crate) parent: Id,
    pub(crate) allowed: bool,
    intent: Option<Intent>,
    policy_mode: Option<ScopeMode>,
    forebears: Vec<Forebear>,
    conversation: Uuid,
}

impl Spawn {
    pub(crate) fn into_state(self) -> State {
        let Self { intent, policy_mode, forebears, conversation, .. } = self;
        State {
            intent,
            policy_mode,
            forebears,
            conversation: Some(conversation),
            ..State::default()
        }
    }
}

pub(super) async fn start(exam: &mut Examination<'_>, start: &SubagentStart) -> Checked {
    let (own, child) = (&exam.session.terms.id, &start.subagent_session_id);
    let key = MemoKey::Subagent { principal: &exam.session.terms.principal, session: child };
    let is_anothers =
        exam.memos.get::<Spawn>(&key).await?.is_some_and(|spawn| spawn.parent != *own);
    if is_anothers || exam.store.session(child.uuid()).await?.is_some() {
        exam.deny("subagent_session_reused", "A subagent needs a new session id.");
        return Ok(());
    }
    if start.parent_session_id != *own {
        exam.deny("subagent_parent_mismatch", "`parent_session_id` is not this session.");
    }
    if exam.past_step(&start.parent_step_id).await?.is_none() {
        exam.note("parent_step_unresolved", "`parent_step_id` is no step of this session.");
    }
    let intent = derive_intent(exam, start, redaction::without_secrets(&start.subagent_intent)?);
    let (policy_mode, forebears) = (exam.state().policy_mode, exam.session.line());
    if forebears.len() > MAX_FOREBEARS {
        exam.deny("subagent_too_deep", "Subagents are nested too deeply.");
    }
    let (parent, conversation) = (own.clone(), exam.session.conversation());
    let mut spawn = Spawn { parent, allowed: true, intent, policy_mode, forebears, conversation };
    exam.if_allowed.memos.push(key.set(&spawn)?);
    spawn.allowed = false;
    exam.if_stopped.memos.push(key.set(&spawn)?);
    Ok(())
}

pub(super) async fn stop(exam: &mut Examination<'_>, stop: &SubagentStop) -> Checked {
    let terms = &exam.session.terms;
    let key = MemoKey::Subagent { principal: &terms.principal, session: &stop.subagent_session_id };
    let Some(spawn) = exam.memos.get::<Spawn>(&key).await?.filter(|spawn| spawn.parent == terms.id)
    else {
        exam.note("subagent_unknown", "This session did not start that subagent.");
        return Ok(());
    };
    if spawn.allowed == (stop.outcome == SubagentOutcome::DeniedAtSpawn) {
        exam.note(
            "subagent_outcome_mismatch",
            "A subagent ends as `denied_at_spawn` exactly when its start was denied.",
        );
    }
    if stop.final_chain_hash.is_some()
        && let Some(child) = exam.store.session(stop.subagent_session_id.uuid()).await?
        && child.head.hash != stop.final_chain_hash
    {
        exam.note("chain_mismatch", "`final_chain_hash` is not the head of the subagent's chain.");
    }
    Ok(())
}

/// The intent that will govern the subagent. Without one of its own, it has its parent's.
fn derive_intent(
    exam: &mut Examination<'_>,
    start: &SubagentStart,
    declared: Option<Intent>,
) -> Option<Intent> {
    let parent = exam.state().intent_in_force();
    let Some(mut child) = declared else { return parent };
    let fault = match (start.intent_derivation, &child.parsed) {
        (IntentDerivation::InheritFull, Some(_))
            // The client need not know what approvers have added.
            if exam.state().intent.as_ref().is_some_and(|parent| {
                !parent.narrows(&Intent { scope_mode: None, ..child.clone() })
            }) =>
        {
            Some("`inherit_full` needs the same capabilities as the parent's intent.")
        }
        (IntentDerivation::DerivedFromParent, Some(parsed))
            if !parsed
                .provenance
                .derived_from
                .iter()
                .flatten()
                .any(|id| *id == start.parent_step_id) =>
        {
            Some(
                "`derived_from_parent` needs `parser_provenance.derived_from` to include `parent_step_id`.",
            )
        }
        (IntentDerivation::Fresh, _) if !child.is_from_user() => {
            Some("A `fresh` intent must be parsed from the user's own input.")
        }
        _ => None,
    };
    if let Some(fault) = fault {
        exam.deny("subagent_intent_invalid", fault);
    }
    if let Some(mut parent) = parent {
        // A parent that names no mode still has one, and its subagent cannot be looser.
        parent.scope_mode =
            parent.scope_mode.or(parent.parsed.as_ref().map(|_| exam.state().scope_mode()));
        child.scope_mode = child.scope_mode.or(parent.scope_mode);
        child.parsed = child.parsed.or_else(|| parent.parsed.clone());
        if !child.narrows(&parent) {
            exam.deny("subagent_intent_widened", "A subagent may only narrow its parent's intent.");
        }
    }
    Some(child)
}
