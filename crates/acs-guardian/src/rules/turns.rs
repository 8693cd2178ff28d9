//! Turns: every step between a turn's start and its end belongs to it.

use acs_core::wire::{Hook, HookKind, Method, TurnEnd, TurnOutcome, TurnStart};

use super::{Checked, Examination};
use crate::pipeline::{Body, Step};
use crate::session::{MemoKey, State, Turn};

const MAX_NESTING: usize = 64;

pub(super) fn any_step(exam: &mut Examination<'_>, body: &Body) {
    // Some hosts name turns without ever starting one. There is nothing to hold those against.
    let Some(innermost) = exam.state().turns.last() else { return };
    if matches!(body.hook(), Some(Hook::TurnStart(_) | Hook::TurnEnd(_) | Hook::SessionEnd(_))) {
        return;
    }
    let named = exam.metadata().turn_id.as_deref().and_then(|id| position(exam, id));
    if named.and_then(|at| exam.state().turns.get(at)).unwrap_or(innermost).denied {
        exam.deny("turn_denied", "The start of this turn was denied.");
    } else if named.is_none() {
        exam.note("turn_mismatch", "The step does not name the turn that is open.");
    }
}

pub(super) async fn start(exam: &mut Examination<'_>, start: &TurnStart) -> Checked {
    if exam.metadata().turn_id.as_ref().is_some_and(|id| *id != start.turn_id) {
        exam.note("turn_mismatch", "`metadata.turn_id` is not the turn that starts.");
    }
    // A parent that is not open here is a turn of the session that started this one.
    let parent = start.parent_turn_id.as_ref().or(exam.metadata().parent_turn_id.as_ref());
    let depth = parent.and_then(|id| position(exam, id)).map_or(0, |at| at + 1);
    if exam.state().turns.iter().take(depth).any(|turn| turn.denied) {
        exam.deny("turn_denied", "The start of the enclosing turn was denied.");
    }
    if depth >= MAX_NESTING {
        exam.deny("turns_too_deep", "Turns are nested too deeply.");
        return Ok(());
    }
    // Hosts report no end for a turn that the user interrupts, so the next one ends it.
    if exam.state().turns.len() > depth {
        exam.note("turn_not_ended", "The turn before this one was never ended.");
    }
    let first_step = exam.session.head.steps + 1;
    let starts =
        MemoKey::TurnStarts { session: exam.session.terms.id.uuid(), turn_id: &start.turn_id };
    let repeat: Option<u64> = exam.memos.get(&starts).await?;
    let starts = starts.set(&repeat.unwrap_or(0).saturating_add(1))?;
    for (draft, denied) in [(&mut exam.if_allowed, false), (&mut exam.if_stopped, true)] {
        draft.memos.push(starts.clone());
        let turns = &mut draft.state().turns;
        turns.truncate(depth);
        turns.push(Turn { id: start.turn_id.clone(), first_step, denied, repeat });
    }
    Ok(())
}

/// How many earlier turns had the id of the one that `step` starts, ends or falls in.
pub(crate) fn repeat_at(step: &Step, before: &State, after: &State) -> Option<u64> {
    let own = || step.payload().get("turn_id")?.as_str();
    let (state, id) = match step.method {
        Method::Hook(HookKind::TurnStart) => (after, own()),
        Method::Hook(HookKind::TurnEnd) => (before, own()),
        _ => (before, step.params.metadata.turn_id.as_deref()),
    };
    state.turns.iter().rfind(|turn| id.is_none_or(|id| id == turn.id))?.repeat
}

pub(super) fn end(exam: &mut Examination<'_>, end: &TurnEnd) {
    let turns = &exam.state().turns;
    if turns.last().is_none_or(|open| open.id != end.turn_id)
        || exam.metadata().turn_id.as_ref() != Some(&end.turn_id)
    {
        exam.note(
            "turn_mismatch",
            "The turn that ends is not both the open one and `metadata.turn_id`.",
        );
    }
    let Some(at) = position(exam, &end.turn_id) else { return };
    if turns.get(at).is_some_and(|turn| turn.denied != (end.outcome == TurnOutcome::DeniedAtStart))
    {
        exam.note(
            "turn_outcome_mismatch",
            "A turn ends as `denied_at_start` exactly when its start was denied.",
        );
    }
    exam.either_way(|state| state.turns.truncate(at));
}

fn position(exam: &Examination<'_>, id: &str) -> Option<usize> {
    exam.state().turns.iter().rposition(|turn| turn.id == id)
}
