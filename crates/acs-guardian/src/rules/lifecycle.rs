//! Whose a session is, when it is open, and what it is for.

use acs_core::facts::Workspace;
use acs_core::intent::{Intent, ScopeMode};
use acs_core::wire::{AgentTrigger, Hook, HookKind, Id, Method, SessionEnd, SessionStart, Verdict};

use super::subagents::MAX_FOREBEARS;
use super::{Checked, Examination, chain};
use crate::pipeline::{Body, Step};
use crate::redaction;
use crate::session::{Phase, Session, State, Terms};
use crate::store::{Store, StoreError};

/// Why a session will not take a step at all. Such a step writes no chain entry.
pub(crate) fn admission(session: &Session, step: &Step) -> Result<(), Box<Verdict>> {
    let (code, reason) = match session.state.phase {
        _ if step.principal() != session.terms.principal => {
            ("key_not_bound", "This session was opened with another principal's key.")
        }
        _ if step.params.metadata.agent_id != session.terms.agent_id => {
            ("agent_id_not_bound", "This session was opened by another agent.")
        }
        Phase::Ended => ("session_closed", "This session has ended. Start a new one."),
        // It may ask again, since the denial may have been the Guardian's own failure.
        Phase::Refused
            if !matches!(
                step.method,
                Method::Hook(HookKind::SessionStart | HookKind::SessionEnd)
            ) =>
        {
            ("session_refused", "The start of this session was denied. Send it again.")
        }
        Phase::InventoryRefused
            if !matches!(
                step.method,
                Method::AgbomSnapshot | Method::Hook(HookKind::SessionEnd)
            ) =>
        {
            ("session_refused", "This session's inventory was denied.")
        }
        Phase::Greeted | Phase::Active | Phase::Refused | Phase::InventoryRefused => return Ok(()),
    };
    Err(Box::new(Verdict::deny(code, reason)))
}

/// Where a step works: its own current folder, within the project that the session began in.
pub(crate) fn workspace(session: &Session, step: &Step) -> Workspace {
    let mut reported = step.params.metadata.x_workspace.clone().unwrap_or_default();
    let plain_cwd =
        || Some(step.envelope.get("params")?.get("metadata")?.get("cwd")?.as_str()?.to_owned());
    if step.params.metadata.x_workspace.is_none() {
        reported.project_root = plain_cwd();
    }
    let (cwd, branch) = (reported.cwd.take().or_else(plain_cwd), reported.branch.take());
    let (links, entries) =
        (std::mem::take(&mut reported.links), std::mem::take(&mut reported.entries));
    let pinned = session.state.workspace.clone().unwrap_or(reported);
    Workspace { cwd: cwd.or_else(|| pinned.project_root.clone()), branch, links, entries, ..pinned }
}

pub(super) fn any_step(exam: &mut Examination<'_>, body: &Body) {
    // The standard tolerates a session that starts without saying so.
    if exam.state().phase == Phase::Greeted && !matches!(body.hook(), Some(Hook::SessionStart(_))) {
        exam.either_way(|state| state.phase = Phase::Active);
    }
    if exam.step.method == Method::AgbomSnapshot {
        exam.if_allowed.state().phase = Phase::Active;
        exam.if_stopped.state().phase = Phase::InventoryRefused;
    }
    if exam.state().workspace.is_none() {
        let first = workspace(exam.session, exam.step);
        if first != Workspace::default() {
            exam.either_way(|state| state.workspace = Some(first.clone()));
        }
    }
}

pub(super) async fn start(exam: &mut Examination<'_>, start: &SessionStart) -> Checked {
    if exam.state().phase == Phase::Active {
        exam.deny("session_already_started", "This session has already started.");
        return Ok(());
    }
    exam.if_allowed.state().phase = Phase::Active;
    exam.if_stopped.state().phase = Phase::Refused;
    // A subagent's session has its mode and intent from its parent already.
    let inherited = exam.state().policy_mode;
    if inherited.zip(start.policy_mode).is_some_and(|(inherited, own)| own > inherited) {
        exam.deny(
            "scope_mode_mismatch",
            "A subagent's `policy_mode` cannot be looser than its parent's.",
        );
    }
    let policy_mode = start.policy_mode.or(inherited);
    exam.if_allowed.state().policy_mode = policy_mode;
    start.intent.as_ref().map_or(Ok(()), |intent| pin_intent(exam, intent, policy_mode))?;
    continue_conversation(exam, start).await
}

/// Halts and taint follow a conversation into its next session, and so does intent unless that has its own.
async fn continue_conversation(exam: &mut Examination<'_>, start: &SessionStart) -> Checked {
    let named = start.platform_context.as_ref().and_then(|context| context.get("x_continues"));
    let Some(id) = named.and_then(|id| id.as_str()?.parse::<Id>().ok()) else { return Ok(()) };
    let terms = &exam.session.terms;
    let Some(earlier) = continued(exam.store, terms, &id).await? else { return Ok(()) };
    // A session whose start is denied may be continued in its turn. Retries add nothing to it.
    if exam.state().phase == Phase::Greeted {
        follow(exam.if_stopped.state(), &earlier);
    }
    let state = exam.if_allowed.state();
    follow(state, &earlier);
    if state.intent.is_none() {
        state.intent.clone_from(&earlier.state.intent);
        state.policy_mode = state.policy_mode.into_iter().chain(earlier.state.policy_mode).min();
    }
    Ok(())
}

/// The session `id`, if the one with these terms may continue it.
pub(crate) async fn continued(
    store: &dyn Store,
    terms: &Terms,
    id: &Id,
) -> Result<Option<Session>, StoreError> {
    let is_own = |earlier: &Session| earlier.terms.principal == terms.principal && *id != terms.id;
    Ok(Session::load(store, id.uuid()).await?.filter(is_own))
}

/// Puts a session in the line of an earlier one.
pub(crate) fn follow(state: &mut State, earlier: &Session) {
    let line = earlier.line();
    // The rest of the room is for subagents.
    let forgotten = line.len().saturating_sub(MAX_FOREBEARS / 2);
    let forebears = line.into_iter().skip(forgotten).filter(|it| !state.forebears.contains(it));
    let forebears = Vec::from_iter(forebears);
    state.forebears.extend(forebears);
    let conversation = match earlier.state.phase {
        // Only its start would have said whether it has a past, so that stays unknown.
        Phase::Greeted | Phase::Refused => earlier.state.conversation,
        _ => Some(earlier.conversation()),
    };
    state.conversation = state.conversation.or(conversation);
}

pub(super) fn trigger(exam: &mut Examination<'_>, trigger: &AgentTrigger) -> Checked {
    exam.if_allowed.state().triggered = true;
    trigger
        .intent
        .as_ref()
        .map_or(Ok(()), |intent| pin_intent(exam, intent, exam.state().policy_mode))
}

pub(super) async fn end(exam: &mut Examination<'_>, end: &SessionEnd) -> Checked {
    // An extension of intent moves the head on, and the client is not told.
    let lag = if exam.state().intent_extensions.is_empty() { 0 } else { chain::TOLERATED_LAG };
    if let Some(claim) = &end.final_chain_hash
        && !chain::was_head(exam, claim, lag).await?
    {
        exam.note("chain_mismatch", "The client's final chain hash is not the chain's head.");
    }
    exam.either_way(|state| state.phase = Phase::Ended);
    Ok(())
}

/// The first intent wins.
fn pin_intent(
    exam: &mut Examination<'_>,
    intent: &Intent,
    policy_mode: Option<ScopeMode>,
) -> Checked {
    let intent: Intent = redaction::without_secrets(intent)?;
    match &exam.state().intent {
        Some(pinned) if pinned.same_as(&intent) => {}
        Some(_) => exam.deny("intent_immutable", "This session already has a different intent."),
        None if exam.state().triggered => exam.deny(
            "intent_immutable",
            "Only a session's start or first trigger can set its intent.",
        ),
        None if !intent.is_from_user() => {
            exam.deny("intent_not_from_user", "An intent must be parsed from the user's own input.")
        }
        None if policy_mode
            .zip(intent.scope_mode)
            .is_some_and(|(policy, scope)| policy != scope) =>
        {
            exam.deny(
                "scope_mode_mismatch",
                "The intent's `scope_mode` differs from the session's `policy_mode`.",
            );
        }
        None => exam.if_allowed.state().intent = Some(intent),
    }
    Ok(())
}
