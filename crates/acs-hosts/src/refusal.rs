//! Reading a refusal, and putting it into words.

use acs_client::Refusal;
use acs_core::wire::{Answer, Decision, ErrorCode, FailureClass};

/// Reasons that say the session is gone or is no longer this client's, as when the Guardian's
/// store or the key was replaced. None of them is a policy's verdict.
const SESSION_LOST: [&str; 7] = [
    "no_session",
    "session_closed",
    "session_refused",
    "key_not_bound",
    "agent_id_not_bound",
    "session_taken",
    "renegotiation_unsupported",
];

pub(crate) fn is_session_lost(refusal: &Refusal) -> bool {
    SESSION_LOST.iter().any(|code| is_only(refusal, code))
}

/// Whether the protocol gave this reason, and no policy rule had a say.
pub(crate) fn is_only(refusal: &Refusal, code: &str) -> bool {
    refusal.cites(code) && !is_by_policy(refusal)
}

pub(crate) fn is_by_policy(refusal: &Refusal) -> bool {
    refusal.answer().is_some_and(|answer| !answer.verdict.policy_references.is_empty())
}

/// The approver that an ask names, whom the user must not stand in for.
pub(crate) fn named_approver(answer: &Answer) -> Option<&str> {
    match &answer.verdict.decision {
        Decision::Ask { ask_details, .. } => ask_details.approver.named(),
        _ => None,
    }
}

/// An answer's codes, and its reasoning.
pub(crate) fn grounds(answer: &Answer) -> String {
    let reasoning = answer.verdict.decision.reasoning().unwrap_or_default();
    format!("({}). {reasoning}", answer.verdict.reason_codes.join(", "))
}

/// For the model and the user: what happened, and what to do about it.
pub(crate) fn explain(refusal: &Refusal) -> String {
    let way_on = |answer: &Answer| {
        let only = named_approver(answer).map(|name| format!(" Only `{name}` may approve it."));
        let how = refusal.approval().map(|approval| {
            format!(" An approver can run `acs approvals approve {:.8} --as NAME`, or without `--as` if they have a token. Then make the very same call again.", approval.id)
        });
        format!("{}{}{}", grounds(answer), how.unwrap_or_default(), only.unwrap_or_default())
    };
    match refusal {
        Refusal::Denied(answer) => format!("acs denied this {}", grounds(answer)),
        Refusal::NeedsApproval(answer) => format!("acs needs approval for this {}", way_on(answer)),
        Refusal::Deferred(answer) => format!("acs cannot decide this yet {}", way_on(answer)),
        Refusal::Failed(failure) => {
            let advice = match failure.class {
                _ if failure.error.as_ref().is_some_and(|error| error.is(ErrorCode::Stale)) => {
                    "set this machine's clock"
                }
                FailureClass::SignatureInvalid => {
                    "check that the hook and the Guardian have the same key"
                }
                _ => "run `acs doctor` to see how to mend that",
            };
            format!("acs got no decision: {failure}. The user should {advice}.")
        }
    }
}
