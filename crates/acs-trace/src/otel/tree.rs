//! Where a span stands: session, then turn, then step.
//!
//! Every id is derived, so a span can name a parent that another process emitted.

use acs_core::wire::{Disposition, HookKind, Id, Method, Posture};
use opentelemetry::trace::{Link, SpanContext, SpanId, TraceFlags, TraceId, TraceState};

use crate::event::{Event, derive_id, step_id};
use crate::steps::{REQUEST_ID_REF, SUBAGENT_SESSION_ID, TURN_ID};

/// The span's own ids, and its parent's.
pub(super) fn place(event: &Event<'_>) -> (SpanContext, SpanId) {
    let is = |method| is(event, &method);
    let session = session_span(event.session_id);
    let turn = turn_span(event);

    let (own, parent) = if is(Method::Hello) || is(Method::Hook(HookKind::SessionStart)) {
        (if opens_session(event) { session } else { event.id }, None)
    } else if is(Method::Hook(HookKind::TurnStart)) {
        // Even a denied start opens its turn, but not one that the session never took.
        (turn.filter(|_| event.entry.is_some()).unwrap_or(event.id), Some(session))
    } else if is(Method::Hook(HookKind::SessionEnd)) {
        (event.id, Some(session))
    } else if event.session_id.uuid().is_nil() && event.evaluator.is_none() {
        // A halt of many sessions belongs to none.
        (event.id, None)
    } else {
        (event.id, turn.or(Some(session)))
    };
    (context(event.session_id, own), parent.map_or(SpanId::INVALID, SpanId::from_bytes))
}

/// Whether the event's span is that of a session or a turn, which a later step may end.
pub(super) fn opens(event: &Event<'_>) -> bool {
    let is = |hook| event.entry.is_some() && is(event, &Method::Hook(hook));
    (is(HookKind::SessionStart) && opens_session(event))
        || (is(HookKind::TurnStart) && event.text(TURN_ID).is_some())
}

/// The span that the event ends, and the hook that opens such spans.
pub(super) fn ends(event: &Event<'_>) -> Option<(SpanId, HookKind)> {
    let is = |hook| event.entry.is_some() && is(event, &Method::Hook(hook));
    if is(HookKind::SessionEnd) {
        return Some((root(event), HookKind::SessionStart));
    }
    let turn = is(HookKind::TurnEnd).then(|| turn_span(event)).flatten()?;
    Some((SpanId::from_bytes(turn), HookKind::TurnStart))
}

/// The span of the event's session.
pub(super) fn root(event: &Event<'_>) -> SpanId {
    SpanId::from_bytes(session_span(event.session_id))
}

/// From a result to its call, or from a subagent's start or stop to the subagent's own trace.
pub(super) fn link(event: &Event<'_>) -> Option<Link> {
    let (session, id) = (event.session_id, |name| event.text(name)?.parse::<Id>().ok());
    let call = id(REQUEST_ID_REF).map(|call| context(session, step_id(session, &call)));
    let subagent = id(SUBAGENT_SESSION_ID).map(|child| context(&child, session_span(&child)));
    call.or(subagent).map(Link::with_context)
}

/// A start can be tried many times, but only one is allowed. An unguarded session has none.
fn opens_session(event: &Event<'_>) -> bool {
    match (event.verdict, &event.fault) {
        (Some(verdict), _) => verdict.disposition() == Disposition::Allow,
        (None, Some(fault)) => {
            event.method == Method::Hello.as_str() && fault.posture == Posture::Proceed
        }
        (None, None) => false,
    }
}

fn is(event: &Event<'_>, method: &Method) -> bool {
    event.method == method.as_str()
}

fn turn_span(event: &Event<'_>) -> Option<[u8; 8]> {
    let turn = event.text(TURN_ID)?.as_bytes();
    Some(match event.turn_repeat {
        None => derive_id(event.session_id, "turn", turn),
        Some(repeat) => derive_id(event.session_id, &format!("turn-{repeat}"), turn),
    })
}

fn session_span(session: &Id) -> [u8; 8] {
    derive_id(session, "session", &[])
}

fn context(session: &Id, span: [u8; 8]) -> SpanContext {
    // The nil UUID is a valid session, and zero is no valid trace.
    let trace = TraceId::from(session.uuid().as_u128().max(1));
    SpanContext::new(trace, SpanId::from_bytes(span), TraceFlags::SAMPLED, false, TraceState::NONE)
}
