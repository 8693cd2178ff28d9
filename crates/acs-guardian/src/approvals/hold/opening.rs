//! Drawing up a new approval.

use std::time::Duration;

use acs_core::wire::{
    ApprovalState, ApprovalStatus, Approver, Decision, DeferTimeout, Hash, Resolution, Verdict,
};
use acs_policy::{Effect, Finding};
use uuid::Uuid;

use super::Hold;
use super::grants::asked_of;
use crate::approvals::held::{Grant, Timeout};
use crate::approvals::{Action, Approval, Held, after};
use crate::{redaction, story};

impl Hold<'_> {
    /// The approval for an ask or a deferral, without its texts.
    pub(super) fn draft(
        &self,
        verdict: &Verdict,
        findings: &[Finding],
        carried: Vec<Grant>,
    ) -> Held {
        let shown =
            || findings.iter().filter(|it| it.effect.disposition() == verdict.disposition());
        let (mut approver, mut intent_extension) = (Approver::USER, None);
        let (mut wait, mut timeout, mut awaits_person) = (Duration::ZERO, Timeout::Deny, true);
        if let Decision::Ask { ask_details, .. } = &verdict.decision {
            approver = &ask_details.approver.id;
            intent_extension.clone_from(&ask_details.intent_extension);
            wait = Duration::from_secs(ask_details.timeout_seconds.get());
        } else if let Decision::Defer { defer_details, .. } = &verdict.decision {
            wait = Duration::from_millis(defer_details.resolution_timeout_ms);
            awaits_person = defer_details.resolution_method == Resolution::HumanApproval;
            if defer_details.timeout_decision == Some(DeferTimeout::Ask) {
                timeout = Timeout::Ask;
            }
        }
        let mut rules: Vec<_> =
            shown().filter_map(|it| it.codes.first()).map(|it| redaction::label(it)).collect();
        rules.dedup();
        let extends = |it: &&Finding| matches!(&it.effect, Effect::Ask(ask) if ask.intent_extension.is_some());
        let (terms, edits) = (&self.session.terms, self.edits(findings));
        let approval = Approval {
            state: ApprovalState {
                id: Uuid::new_v4().into(),
                step_id: self.step.params.request_id.clone(),
                status: ApprovalStatus::Pending,
                expires_at: after(self.now, wait).into(),
            },
            decision: verdict.disposition(),
            asked_at: self.now.into(),
            session_id: terms.id.clone(),
            agent_id: redaction::label(&terms.agent_id),
            principal: terms.principal.clone(),
            method: redaction::label(self.step.method.as_str()),
            subject: String::new(),
            rules,
            reason: String::new(),
            question: None,
            context: None,
            approver: redaction::label(approver),
            intent_extension,
            answered_by: None,
            comment: None,
        };
        Held {
            approval,
            fingerprint: self.fingerprint,
            request_hash: Hash::of(self.step.verified.body()),
            concerns: shown().map(|finding| self.concern(finding, edits)).collect(),
            carried,
            extension_is_for: shown()
                .filter(extends)
                .map(|it| redaction::label(asked_of(it)))
                .collect(),
            awaits_person,
            timeout,
        }
    }
}

impl Held {
    /// Fills in a new approval's texts, from its step's redacted verdict and action.
    pub(crate) fn describe(
        &mut self,
        verdict: &Verdict,
        action: &Action,
    ) -> serde_json::Result<()> {
        let approval = &mut self.approval;
        approval.subject = story::subject(&action.payload);
        approval.reason = verdict.decision.reasoning().unwrap_or_default().to_owned();
        if let Decision::Ask { ask_details, .. } = &verdict.decision {
            approval.question =
                Some(ask_details.question.clone()).filter(|it| *it != approval.reason);
            approval.context.clone_from(&ask_details.context);
        }
        approval.intent_extension = redaction::without_secrets(&approval.intent_extension)?;
        Ok(())
    }
}
