//! Canonical form for verdicts and answers. Each is taken apart, so that a new member cannot be
//! forgotten.

use super::Members;
use crate::wire::{Answer, Decision, Evaluation, Verdict};

pub(crate) fn write_verdict(out: &mut Vec<u8>, verdict: &Verdict) {
    with_verdict(Members::begin(out), verdict, None).end();
}

pub(crate) fn write_answer(out: &mut Vec<u8>, answer: &Answer) {
    let Answer {
        kind,
        acs_version,
        request_id,
        verdict,
        payload: _,
        chain_hash: _,
        metadata: _,
        signature,
    } = answer;
    let members = Members::begin(out).text("acs_version", Some(acs_version));
    with_verdict(members, verdict, Some(answer))
        .text("request_id", Some(request_id))
        .any("signature", signature.as_ref())
        .text("type", Some(kind))
        .end();
}

/// Adds the members of `verdict`, and those of its answer that sort among them.
fn with_verdict<'a>(
    members: Members<'a>,
    verdict: &Verdict,
    answer: Option<&Answer>,
) -> Members<'a> {
    let Verdict { decision, reason_codes, policy_references, policy_data, cited_provenance_ids } =
        verdict;
    let (ask_details, defer_details, modifications) = match decision {
        Decision::Allow { reasoning: _ } | Decision::Deny { reasoning: _ } => (None, None, None),
        Decision::Modify { reasoning: _, modifications } => (None, None, Some(modifications)),
        Decision::Ask { reasoning: _, ask_details, modifications } => {
            (Some(ask_details), None, modifications.as_ref())
        }
        Decision::Defer { reasoning: _, defer_details } => (None, Some(defer_details), None),
    };
    members
        .any("ask_details", ask_details)
        .text("chain_hash", answer.and_then(|answer| answer.chain_hash))
        .any("cited_provenance_ids", unless_empty(cited_provenance_ids))
        .text("decision", Some(decision.disposition()))
        .any("defer_details", defer_details)
        .with("metadata", answer.and_then(|answer| answer.metadata.as_ref()), write_evaluation)
        .any("modifications", modifications)
        .any("payload", answer.and_then(|answer| answer.payload.as_ref()))
        .any("policy_data", (!policy_data.is_empty()).then_some(policy_data))
        .any("policy_references", unless_empty(policy_references))
        .any("reason_codes", unless_empty(reason_codes))
        .text("reasoning", decision.reasoning())
}

fn write_evaluation(out: &mut Vec<u8>, evaluation: &Evaluation) {
    let Evaluation {
        evaluator,
        evaluator_version,
        evaluation_duration_ms,
        model_id,
        confidence,
        x_policy_stale,
        x_approval,
    } = evaluation;
    Members::begin(out)
        .any("confidence", *confidence)
        .any("evaluation_duration_ms", *evaluation_duration_ms)
        .text("evaluator", *evaluator)
        .text("evaluator_version", evaluator_version.as_ref())
        .text("model_id", model_id.as_ref())
        .any("x_approval", x_approval.as_ref())
        .any("x_policy_stale", *x_policy_stale)
        .end();
}

fn unless_empty<T>(items: &[T]) -> Option<&[T]> {
    (!items.is_empty()).then_some(items)
}
