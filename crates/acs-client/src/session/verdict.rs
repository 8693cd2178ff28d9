//! Applying an authentic answer to the action that it is about.

use std::borrow::Cow;

use acs_core::edits::{self, EditError};
use acs_core::record::{RECORD_VERSION, ReceivedHead};
use acs_core::wire::{
    Answer, Decision, Disposition, FailureClass, Hash, HookKind, Id, Method, Modifications,
    Payload, Verdict,
};
use serde::Deserialize;
use serde_json::Value;

use super::Settled;
use super::exchange::Exchange;
use crate::audit::Cause;
use crate::{Basis, Failure, Permit, Refusal};

const CONFLICT: &str = "modify_conflict";
const UNSUPPORTED: &str = "modify_unsupported";

/// An answer to this very step.
pub(super) enum Received {
    Sound(Box<Answer>),
    /// A modify whose edits have no legal shape, without them.
    BrokenEdits(Box<Answer>),
}

impl Received {
    pub(super) fn chain_hash(&self) -> Option<Hash> {
        let (Self::Sound(answer) | Self::BrokenEdits(answer)) = self;
        answer.chain_hash
    }

    /// What to keep of it. A signed response cannot be redacted, so one with any words is left out.
    pub(super) fn head(&self, session_id: &Id, response: Value) -> Option<ReceivedHead> {
        let (answer, decision) = match self {
            Self::Sound(answer) => (answer, answer.verdict.disposition()),
            Self::BrokenEdits(answer) => (answer, Disposition::Modify),
        };
        let is_wordless = answer.verdict == Decision::Allow { reasoning: None }.into()
            && answer.payload.is_none();
        Some(ReceivedHead {
            version: RECORD_VERSION,
            session_id: session_id.clone(),
            request_id: answer.request_id.clone(),
            decision,
            chain_hash: answer.chain_hash?,
            answer: is_wordless.then_some(response),
        })
    }
}

pub(super) fn read(exchange: &Exchange, response: &Value) -> Result<Received, Box<Failure>> {
    let mut result = Cow::Borrowed(response.get("result").unwrap_or(&Value::Null));
    let has_sound_edits = |result: &Value| {
        result.get("modifications").is_some_and(|edits| Modifications::deserialize(edits).is_ok())
    };
    let is_broken = result.get("decision").is_some_and(|decision| decision == "modify")
        && !has_sound_edits(&result);
    if is_broken && let Some(decision) = result.to_mut().get_mut("decision") {
        *decision = "deny".into();
    }
    // The Guardian did decide, and it may have been to deny, so this never counts as an outage.
    let answer = Box::<Answer>::deserialize(&*result).map_err(|_| {
        Failure::blocking(
            FailureClass::MalformedResponse,
            "the Guardian's answer is not a valid decision",
        )
    })?;
    if answer.request_id != exchange.stamp.request_id {
        return Err(Failure::blocking(
            FailureClass::SignatureInvalid,
            "the reply answers another request",
        ));
    }
    Ok(if is_broken { Received::BrokenEdits(answer) } else { Received::Sound(answer) })
}

pub(super) fn apply<P: Payload>(
    exchange: Exchange,
    action: P,
    received: Received,
) -> Settled<Permit<P>> {
    let answer = match received {
        Received::Sound(answer) => answer,
        Received::BrokenEdits(answer) => {
            return without_edits(
                &exchange,
                action,
                answer,
                CONFLICT,
                "they are malformed or mix both shapes",
            );
        }
    };
    let diverged = answer.verdict.cites("chain_mismatch");
    let outcome = match &answer.verdict.decision {
        Decision::Allow { .. } => Ok(exchange.permit(action, Basis::Allowed(answer))),
        Decision::Modify { modifications, .. } => match edit(&action, modifications) {
            Ok(edited) => Ok(exchange.permit(edited, Basis::Modified(answer))),
            Err((code, why)) => return without_edits(&exchange, action, answer, code, why),
        },
        Decision::Ask { .. } => Err(Refusal::NeedsApproval(answer)),
        Decision::Defer { .. } => Err(Refusal::Deferred(answer)),
        Decision::Deny { .. } => Err(Refusal::Denied(answer)),
    };
    if diverged {
        let detail =
            "the Guardian's chain does not hold the head that it gave this client".to_owned();
        return Settled::noting(
            &exchange,
            Cause::ReasonCode("chain_mismatch".to_owned()),
            detail,
            outcome,
        );
    }
    Settled::quietly(outcome)
}

fn edit<P: Payload>(
    action: &P,
    modifications: &Modifications,
) -> Result<P, (&'static str, &'static str)> {
    let method = action.method();
    if !method.admits(Disposition::Modify) {
        return Err((UNSUPPORTED, "this step cannot be modified"));
    }
    let edited =
        edits::apply(&method, &action.to_json(), modifications).map_err(|error| match error {
            EditError::Overlap(..) => (CONFLICT, "they overlap"),
            _ => (UNSUPPORTED, "they do not fit this step"),
        })?;
    action.with_json(edited).map_err(|_| (UNSUPPORTED, "they would leave a malformed step"))
}

/// Edits that cannot be made deny the step, except that a compaction has happened already.
fn without_edits<P>(
    exchange: &Exchange,
    action: P,
    mut answer: Box<Answer>,
    code: &str,
    why: &str,
) -> Settled<Permit<P>> {
    let detail = format!("The Guardian's edits cannot be made: {why}.");
    let outcome = if exchange.method == Method::Hook(HookKind::PostCompact) {
        answer.verdict.decision = Decision::Allow { reasoning: Some(detail.clone()) };
        Ok(exchange.permit(action, Basis::Allowed(answer)))
    } else {
        answer.verdict = Verdict {
            policy_references: answer.verdict.policy_references,
            ..Verdict::deny(code, &detail)
        };
        Err(Refusal::Denied(answer))
    };
    Settled::noting(exchange, Cause::ReasonCode(code.to_owned()), detail, outcome)
}
