//! From all findings to the one verdict that this hook and this client can take.

mod edits;

use std::collections::HashSet;

use acs_core::wire::{
    AskDetails, Decision, Disposition, IntentExtension, Method, Modifications, Verdict,
};
use serde_json::Value;

use crate::{Effect, Finding};

/// More reasons than this help nobody; the rest still show as codes and references.
const MAX_REASONS: usize = 8;

/// The step that findings are about.
#[derive(Clone, Copy, Debug)]
pub struct Question<'a> {
    /// Its method.
    pub method: &'a Method,
    /// Its payload.
    pub payload: &'a Value,
    /// Whether the client can apply edits.
    pub client_modifies: bool,
}

/// The strictest finding wins, edits merge, and every finding is cited.
///
/// A finding that the hook does not admit becomes a deny. Where deny is not admitted either, it
/// is only recorded.
pub fn conclude(question: &Question<'_>, mut findings: Vec<Finding>) -> Verdict {
    let edits = edits::merge(question, &findings).unwrap_or_else(|objection| {
        let is_edit = |finding: &&mut Finding| matches!(finding.effect, Effect::Modify(_));
        findings.iter_mut().filter(is_edit).for_each(|finding| finding.effect = Effect::Deny);
        findings.push(*objection);
        None
    });
    findings.extend(rival_approvers(&findings));
    // Only a request can be sent again. Waiting on a response would have its call run twice.
    let can_wait = !matches!(question.method, Method::Mcp(_))
        || ["method", "id"].iter().all(|member| question.payload.get(member).is_some());
    for finding in &mut findings {
        if !question.method.admits(finding.effect.disposition()) || (finding.holds() && !can_wait) {
            let can_deny = question.method.admits(Disposition::Deny);
            finding.effect = if can_deny { Effect::Deny } else { Effect::Note };
        }
    }
    let mut verdict = Verdict::from(decide(&findings, edits));
    let mut cited = HashSet::new();
    for finding in findings {
        let reference =
            finding.reference.filter(|r| cited.insert((r.policy_id.clone(), r.rule_id.clone())));
        verdict.policy_references.extend(reference);
        verdict.reason_codes.extend(finding.codes);
        verdict.policy_data.extend(finding.policy_data);
        verdict.cited_provenance_ids.extend(finding.cited_provenance_ids);
    }
    drop_repeats(&mut verdict.reason_codes);
    drop_repeats(&mut verdict.cited_provenance_ids);
    verdict
}

fn decide(findings: &[Finding], edits: Option<Modifications>) -> Decision {
    let strictest = findings.iter().map(|finding| finding.effect.disposition()).max();
    let winners =
        || findings.iter().filter(|finding| Some(finding.effect.disposition()) == strictest);
    let mut reasons: Vec<_> = winners().map(|finding| finding.reason.clone()).collect();
    drop_repeats(&mut reasons);
    reasons.truncate(MAX_REASONS);
    let reasoning = reasons.join(" ");
    // An ask that names its approver outranks one that anybody may answer.
    let leader =
        winners().find(|finding| named_approver(finding).is_some()).or_else(|| winners().next());
    match (leader.map(|finding| &finding.effect), edits) {
        (None, _) => Decision::Allow { reasoning: None },
        (Some(Effect::Note), _) => Decision::Allow { reasoning: Some(reasoning) },
        (Some(Effect::Modify(_)), Some(modifications)) => {
            Decision::Modify { reasoning, modifications }
        }
        (Some(Effect::Ask(details)), modifications) => {
            let mut ask_details = details.clone();
            ask_details.intent_extension = extension(findings);
            if reasons.len() > 1 {
                // One answer settles every ask, so the approver must see them all.
                ask_details = Box::new(AskDetails { question: reasoning.clone(), ..*ask_details });
            }
            Decision::Ask { reasoning, ask_details, modifications }
        }
        (Some(Effect::Defer(details)), _) => {
            Decision::Defer { reasoning, defer_details: details.clone() }
        }
        (Some(Effect::Deny | Effect::Modify(_)), _) => Decision::Deny { reasoning },
    }
}

/// All that the asks would add to the session's intent, for as long as every one of them proposes.
fn extension(findings: &[Finding]) -> Option<IntentExtension> {
    let proposed = findings.iter().filter_map(|finding| match &finding.effect {
        Effect::Ask(details) => details.intent_extension.clone(),
        _ => None,
    });
    proposed.reduce(|mut all, next| {
        all.capabilities.extend(next.capabilities);
        IntentExtension { scope: all.scope.min(next.scope), ..all }
    })
}

fn named_approver(finding: &Finding) -> Option<&str> {
    match &finding.effect {
        Effect::Ask(details) => details.approver.named(),
        _ => None,
    }
}

/// An ask has one approver, whose consent must not stand in for another's.
fn rival_approvers(findings: &[Finding]) -> Option<Finding> {
    let mut named = findings.iter().filter_map(named_approver);
    let first = named.next()?;
    let other = named.find(|&other| other != first)?;
    Some(Finding::deny(
        "approvers_conflict",
        format!(
            "Both `{first}` and `{other}` would have to approve, and a step can have only one approver."
        ),
    ))
}

fn drop_repeats(items: &mut Vec<String>) {
    if items.len() > 1 {
        let mut seen = HashSet::new();
        items.retain(|item| seen.insert(item.clone()));
    }
}
