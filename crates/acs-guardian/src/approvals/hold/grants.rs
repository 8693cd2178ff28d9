//! What an approver's yes covers.

use acs_core::wire::{ApprovalStatus, Approver, Hash};
use acs_policy::{Effect, Finding};
use serde_json::{Value, json};

use super::Hold;
use crate::approvals::codes::APPROVED;
use crate::approvals::held::Grant;

impl Hold<'_> {
    /// What an approver consents to: this rule's objection to this thing, put to them, when
    /// policy makes these `edits` in it.
    pub(super) fn concern(&self, finding: &Finding, edits: Hash) -> Hash {
        let policy = finding.reference.as_ref().map(|cited| &cited.policy_id);
        let (rule, asked) = (finding.codes.first(), asked_of(finding));
        let concern = json!(["concern", policy, rule, finding.action, asked, edits]);
        self.parts.keys.get().keyed_hash(&concern)
    }

    /// Stands for all that policy would change in the action.
    pub(super) fn edits(&self, findings: &[Finding]) -> Hash {
        let edits = findings.iter().filter_map(|finding| match &finding.effect {
            Effect::Modify(edits) => Some(json!(edits)),
            _ => None,
        });
        self.parts.keys.get().keyed_hash(&json!(["edits", Value::from_iter(edits)]))
    }

    /// Lifts each finding that was granted by somebody who may still answer for it, and gives those
    /// grants.
    pub(super) fn lift(&self, findings: &mut Vec<Finding>) -> Vec<Grant> {
        let is_open = self.status().is_some_and(ApprovalStatus::is_open);
        let Some(earlier) = self.earlier.as_ref().filter(|_| is_open) else { return Vec::new() };
        let answered_by = earlier.approval.answered_by.as_ref();
        let own = answered_by.into_iter().flat_map(|by| {
            earlier.concerns.iter().map(|&concern| Grant { concern, by: by.id.clone() })
        });
        let grants: Vec<_> = earlier.carried.iter().cloned().chain(own).collect();
        if grants.is_empty() {
            return grants;
        }
        let (accounts, mut used) = (Vec::from_iter(self.parts.approvers.accounts()), Vec::new());
        let edits = self.edits(findings);
        for finding in findings.iter_mut().filter(|finding| finding.holds()) {
            let concern = self.concern(finding, edits);
            let is_valid = |grant: &&Grant| {
                grant.concern == concern
                    && accounts
                        .iter()
                        .any(|it| it.name == grant.by && it.may_answer(asked_of(finding)))
            };
            if let Some(grant) = grants.iter().find(is_valid) {
                finding.lift(APPROVED, "Approved");
                used.push(grant.clone());
            }
        }
        let thanks =
            |by: &Approver| Finding::note(APPROVED, format!("`{}` approved this action.", by.id));
        findings.extend(
            answered_by.filter(|by| accounts.iter().any(|it| it.name == by.id)).map(thanks),
        );
        used
    }
}

/// Who may answer for a finding.
pub(super) fn asked_of(finding: &Finding) -> &str {
    match &finding.effect {
        Effect::Ask(details) => &details.approver.id,
        _ => Approver::USER,
    }
}
