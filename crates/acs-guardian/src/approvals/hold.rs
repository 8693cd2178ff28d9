//! What becomes of a step that policy holds, given the approval that its action already has.

use std::sync::Arc;
use std::time::Duration;

use acs_core::wire::{
    ApprovalState, ApprovalStatus, Approver, Decision, DeferDetails, DeferReason, DeferTimeout,
    Disposition, Hash, Resolution, Verdict,
};
use acs_facts::Catalogue;
use acs_policy::{Effect, Finding};
use serde_json::json;
use uuid::Uuid;

use super::{Approval, Held, Timeout, action, after};
use crate::guardian::Parts;
use crate::pipeline::{Signed, judgement};
use crate::review::Review;
use crate::session::Session;
use crate::store::{ApprovalQuery, StoreError};
use crate::{Keyring, redaction};

const APPROVED: &str = "approved";
const REFUSED: &str = "approval_refused";
const EXPIRED: &str = "approval_expired";
const TIMED_OUT: &str = "deferral_timed_out";
const SUBSTITUTED: &str = "ask_substituted";
const UNAVAILABLE: &str = "approver_unavailable";

/// A verdict that cites one of these is not the rules' alone.
pub(crate) const CODES: [&str; 6] =
    [APPROVED, REFUSED, EXPIRED, TIMED_OUT, SUBSTITUTED, UNAVAILABLE];

/// A step, and the approval that still bears on its action.
pub(crate) struct Hold<'a> {
    parts: &'a Parts,
    step: &'a Signed,
    session: &'a Session,
    keys: Arc<Keyring>,
    now: jiff::Timestamp,
    fingerprint: Hash,
    earlier: Option<Box<Held>>,
}

/// What a step's commit does to approvals.
#[derive(Default)]
pub(crate) struct Changes {
    /// The approval that the step waits for, or that settled it.
    pub(crate) state: Option<ApprovalState>,
    /// Who answered the approval that settled it.
    pub(crate) approver: Option<Approver>,
    /// The earlier approval, if the step closes it or is told of its expiry.
    pub(crate) closed: Option<Box<Held>>,
    /// That one was open until now.
    pub(crate) closes_open_one: bool,
    /// A new one. Its texts are filled in once the step has been redacted.
    pub(crate) opened: Option<Box<Held>>,
}

impl<'a> Hold<'a> {
    pub(crate) async fn look_up(
        parts: &'a Parts,
        catalogue: &Catalogue,
        step: &'a Signed,
        session: &'a Session,
    ) -> Result<Self, StoreError> {
        let (keys, now) = (parts.keys.get(), (parts.clock)());
        let fingerprint = action::fingerprint(&keys, catalogue, step);
        let latest = Held::find(parts.store.as_ref(), ApprovalQuery::LatestOf(fingerprint)).await?;
        let still_bears = |held: &Held| {
            let expires_at = held.approval.state.expires_at.instant();
            match held.approval.status_at(now) {
                ApprovalStatus::Pending | ApprovalStatus::Approved => true,
                ApprovalStatus::Refused => now < expires_at,
                ApprovalStatus::Expired => {
                    held.timeout != Timeout::Told
                        && now < parts.settings.approvals.answer_stands_until(expires_at)
                }
                ApprovalStatus::Spent | ApprovalStatus::Withdrawn => false,
            }
        };
        let earlier = latest.into_iter().find(still_bears).map(Box::new);
        Ok(Self { parts, step, session, keys, now, fingerprint, earlier })
    }

    /// What the model said of this action when it was first held.
    pub(crate) fn review(&self) -> Option<Review> {
        self.earlier.as_ref()?.review.clone()
    }

    pub(crate) fn settle(
        self,
        mut findings: Vec<Finding>,
        review: Option<Review>,
    ) -> (Verdict, Changes) {
        let is_escalated = self.escalate(&mut findings);
        let lifted = self.lift(&mut findings);
        let verdict = self.conclude(findings.clone());
        match (verdict.disposition(), self.status()) {
            // A grant is not used up on a step that it cannot help.
            (Disposition::Deny, _) => return (verdict, Changes::default()),
            (Disposition::Allow | Disposition::Modify, _) => return (verdict, self.close()),
            (_, Some(ApprovalStatus::Refused)) => return self.refused(findings),
            (_, Some(ApprovalStatus::Expired)) if !self.times_out_into_ask() => {
                return self.expired(findings);
            }
            _ => {}
        }
        let cannot_ask = verdict.disposition() == Disposition::Ask
            && self.parts.settings.agents_without_ask.contains(&self.session.terms.agent_id);
        let shown =
            || findings.iter().filter(|it| it.effect.disposition() == verdict.disposition());
        let concerns: Vec<_> = shown().map(|finding| self.concern(finding)).collect();
        let mut held = self.draft(&verdict, concerns, lifted);
        held.approval.rules =
            shown().filter_map(|it| it.codes.first()).map(|it| redaction::label(it)).collect();
        held.approval.rules.dedup();
        held.review = review;
        if is_escalated {
            held.timeout = Timeout::Escalated;
        }

        let asks_locally = self.step.params.metadata.x_asks_locally == Some(true)
            && verdict.disposition() == Disposition::Ask
            && held.approval.approver == Approver::USER;
        let verdict = match cannot_ask {
            true => self.substitute(findings, &verdict, &held.approval),
            false if asks_locally => return (verdict, Changes::default()),
            false => verdict,
        };
        if verdict.disposition() == Disposition::Deny {
            return (verdict, Changes::default());
        }
        (verdict, self.merge_or_open(held))
    }

    fn status(&self) -> Option<ApprovalStatus> {
        self.earlier.as_ref().map(|earlier| earlier.approval.status_at(self.now))
    }

    fn conclude(&self, findings: Vec<Finding>) -> Verdict {
        judgement::verdict_from(&self.parts.settings, self.step, self.session, findings)
    }

    /// What an approver consents to: this rule's objection to this thing, put to them.
    fn concern(&self, finding: &Finding) -> Hash {
        let approver = match &finding.effect {
            Effect::Ask(details) => details.approver.id.as_str(),
            _ => Approver::USER,
        };
        let policy = finding.reference.as_ref().map(|cited| &cited.policy_id);
        self.keys.keyed_hash(&json!([
            "concern",
            policy,
            finding.codes.first(),
            finding.action,
            approver
        ]))
    }

    fn times_out_into_ask(&self) -> bool {
        self.status() == Some(ApprovalStatus::Expired)
            && self.earlier.as_ref().is_some_and(|earlier| {
                earlier.timeout == Timeout::Ask && earlier.approval.answered_by.is_none()
            })
    }

    /// Turns deferrals into asks, once their time is up and their rule wants that.
    fn escalate(&self, findings: &mut Vec<Finding>) -> bool {
        let Some(earlier) = &self.earlier else { return false };
        if earlier.timeout != Timeout::Escalated && !self.times_out_into_ask() {
            return false;
        }
        for finding in findings.iter_mut().filter(|it| matches!(it.effect, Effect::Defer(_))) {
            finding.effect = Finding::ask(TIMED_OUT, &finding.reason).effect;
        }
        findings.push(Finding::note(TIMED_OUT, "The deferral ran out, and became an ask."));
        true
    }

    /// Lifts the findings that have been approved, and gives all that are.
    fn lift(&self, findings: &mut Vec<Finding>) -> Vec<Hash> {
        let Some(earlier) = &self.earlier else { return Vec::new() };
        let mut granted = earlier.carried.clone();
        let approver = earlier.approval.answered_by.as_ref().filter(|approver| {
            self.status() == Some(ApprovalStatus::Approved)
                && self.parts.approvers.accounts().any(|account| {
                    account.name == approver.id && account.may_answer(&earlier.approval.approver)
                })
        });
        if let Some(approver) = approver {
            granted.extend(&earlier.concerns);
            findings
                .push(Finding::note(APPROVED, format!("`{}` approved this action.", approver.id)));
        }
        for finding in findings.iter_mut().filter(|finding| finding.holds()) {
            if granted.contains(&self.concern(finding)) {
                finding.lift(APPROVED, "Approved");
            }
        }
        granted
    }

    fn refused(self, mut findings: Vec<Finding>) -> (Verdict, Changes) {
        let approval = self.earlier.as_ref().map(|earlier| &earlier.approval);
        let approver = approval.and_then(|approval| approval.answered_by.clone());
        let reason = format!(
            "`{}` refused this action. {}",
            approver.as_ref().map_or("", |approver| &approver.id),
            approval.and_then(|it| it.comment.as_deref()).unwrap_or("Do not try it another way."),
        );
        findings.push(Finding::deny(REFUSED, reason));
        let state = approval.map(|approval| approval.state.clone());
        (self.conclude(findings), Changes { state, approver, ..Changes::default() })
    }

    fn expired(self, mut findings: Vec<Finding>) -> (Verdict, Changes) {
        let approval = self.earlier.as_ref().map(|earlier| &earlier.approval);
        findings.push(match approval.map(|it| (it.answered_by.is_some(), it.decision)) {
            Some((true, _)) => {
                Finding::deny(EXPIRED, "The approval of this action was not used in time.")
            }
            Some((_, Disposition::Defer)) => {
                Finding::deny(TIMED_OUT, "Nothing settled the deferral in time.")
            }
            _ => Finding::deny(EXPIRED, "Nobody approved this action in time."),
        });
        (self.conclude(findings), self.close())
    }

    /// The standard's stand-ins for an ask: a deferral if somebody could still answer, or a deny.
    fn substitute(
        &self,
        mut findings: Vec<Finding>,
        ask: &Verdict,
        approval: &Approval,
    ) -> Verdict {
        let why = ask.decision.reasoning().unwrap_or_default();
        let wait = self.now.duration_until(approval.state.expires_at.instant()).unsigned_abs();
        let details = DeferDetails {
            reason: DeferReason::PendingDependency,
            resolution_method: Resolution::HumanApproval,
            resolution_timeout_ms: wait.as_millis().try_into().unwrap_or(u64::MAX),
            timeout_decision: Some(DeferTimeout::Deny),
            required_context: None,
        };
        findings.push(Finding::new(Effect::Defer(details), SUBSTITUTED, why));
        if !self.parts.approvers.accounts().any(|account| account.may_answer(&approval.approver)) {
            let reason =
                format!("{why} This client cannot ask, and no approver could answer elsewhere.");
            findings.push(Finding::deny(UNAVAILABLE, reason));
        }
        self.conclude(findings)
    }

    fn draft(&self, verdict: &Verdict, concerns: Vec<Hash>, carried: Vec<Hash>) -> Held {
        let (mut approver, mut intent_extension) = (Approver::USER, None);
        let (wait, timeout) = match &verdict.decision {
            Decision::Ask { ask_details, .. } => {
                approver = &ask_details.approver.id;
                intent_extension.clone_from(&ask_details.intent_extension);
                (Duration::from_secs(ask_details.timeout_seconds.get()), Timeout::Deny)
            }
            Decision::Defer { defer_details: details, .. } => (
                Duration::from_millis(details.resolution_timeout_ms),
                match details.timeout_decision {
                    Some(DeferTimeout::Ask) => Timeout::Ask,
                    Some(DeferTimeout::Deny) | None => Timeout::Deny,
                },
            ),
            _ => (Duration::ZERO, Timeout::Deny),
        };
        let terms = &self.session.terms;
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
            rules: Vec::new(),
            reason: String::new(),
            question: None,
            context: None,
            approver: redaction::label(approver),
            intent_extension,
            answered_by: None,
            comment: None,
        };
        let (fingerprint, request_hash) = (self.fingerprint, Hash::of(self.step.verified.body()));
        Held { approval, fingerprint, request_hash, concerns, carried, review: None, timeout }
    }

    /// The same question is put only once.
    fn merge_or_open(self, held: Held) -> Changes {
        let is_the_same = |earlier: &&Held| {
            self.status() == Some(ApprovalStatus::Pending)
                && held.concerns.iter().all(|concern| earlier.concerns.contains(concern))
        };
        match self.earlier.as_deref().filter(is_the_same) {
            Some(earlier) => {
                Changes { state: Some(earlier.approval.state.clone()), ..Changes::default() }
            }
            None => Changes {
                state: Some(held.approval.state.clone()),
                opened: Some(Box::new(held)),
                ..self.close()
            },
        }
    }

    /// Has the earlier approval bear on no later step.
    fn close(self) -> Changes {
        let Some(mut earlier) = self.earlier else { return Changes::default() };
        let closes_open_one = earlier.approval.state.status.is_open();
        earlier.approval.state.status = match earlier.approval.status_at(self.now) {
            ApprovalStatus::Approved => ApprovalStatus::Spent,
            ApprovalStatus::Pending => ApprovalStatus::Withdrawn,
            ApprovalStatus::Expired => ApprovalStatus::Expired,
            // A refusal stands, in case the rule fires again.
            _ => return Changes::default(),
        };
        earlier.timeout = Timeout::Told;
        Changes {
            state: Some(earlier.approval.state.clone()),
            approver: earlier.approval.answered_by.clone(),
            closed: Some(earlier),
            closes_open_one,
            opened: None,
        }
    }
}

impl Held {
    /// Fills in a new approval's texts, from its step's redacted verdict and action.
    pub(crate) fn describe(
        &mut self,
        verdict: &Verdict,
        action: &super::Action,
    ) -> serde_json::Result<()> {
        let approval = &mut self.approval;
        approval.subject = crate::story::subject(&action.payload);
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
