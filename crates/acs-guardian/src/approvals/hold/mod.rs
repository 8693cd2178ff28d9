//! What becomes of a step that policy holds, given the approval that its action already has.

mod changes;
mod grants;
mod opening;

use acs_core::wire::{
    ApprovalStatus, Approver, DeferDetails, DeferReason, DeferTimeout, Disposition, Hash,
    Resolution, Verdict,
};
use acs_policy::{Effect, Finding};

pub(crate) use self::changes::Changes;
use super::codes::{
    APPROVED, EXPIRED, REFUSED, SUBSTITUTED, TIMED_OUT, TOO_MANY, UNAVAILABLE, UNSHOWABLE,
};
use super::held::Timeout;
use super::{Approval, Held};
use crate::guardian::Parts;
use crate::pipeline::{Signed, judgement};
use crate::redaction;
use crate::session::Session;
use crate::store::{ApprovalQuery, StoreError};

/// A step, and the approval that still bears on its action.
pub(crate) struct Hold<'a> {
    parts: &'a Parts,
    step: &'a Signed,
    session: &'a Session,
    now: jiff::Timestamp,
    fingerprint: Hash,
    earlier: Option<Box<Held>>,
}

impl<'a> Hold<'a> {
    pub(crate) async fn look_up(
        parts: &'a Parts,
        step: &'a Signed,
        session: &'a Session,
        fingerprint: Hash,
    ) -> Result<Self, StoreError> {
        let now = (parts.clock)();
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
        Ok(Self { parts, step, session, now, fingerprint, earlier })
    }

    pub(crate) fn settle(self, mut findings: Vec<Finding>) -> (Verdict, Changes) {
        let is_escalated = self.escalate(&mut findings);
        let granted = self.lift(&mut findings);
        // The MCP proxy holds a person's answer, and needs only the rules and the edits of an ask.
        let is_settled = self.step.payload().pointer("/x_proxy/settled").is_some();
        if is_settled {
            as_asks(&mut findings);
        }
        let verdict = self.conclude(findings.clone());
        match (verdict.disposition(), self.status()) {
            // A grant is not used up on a step that it cannot help.
            (Disposition::Deny, _) => return (verdict, Changes::default()),
            (Disposition::Allow | Disposition::Modify, _) => return (verdict, self.close()),
            (_, Some(ApprovalStatus::Refused)) => return self.refused(findings),
            _ if is_settled => return (verdict, Changes::default()),
            (_, Some(ApprovalStatus::Expired)) if !self.times_out_into_ask() => {
                return self.expired(findings);
            }
            _ => {}
        }
        let mut held = self.draft(&verdict, &findings, granted);
        if is_escalated {
            held.timeout = Timeout::Escalated;
        }
        let is_ask = verdict.disposition() == Disposition::Ask;
        let asks_locally = self.step.params.metadata.x_asks_locally == Some(true);
        if is_ask && self.parts.settings.agents_without_ask.contains(&self.session.terms.agent_id) {
            findings.extend(self.substitute(&verdict, &held.approval));
        } else if is_ask && asks_locally && held.approval.approver == Approver::USER {
            return (verdict, Changes::default());
        }
        if redaction::hides_part_of_command(self.step.payload()) {
            let reason = "This needs approval, and part of the command cannot be shown to an approver: \
                a secret, or what it writes to a file of secrets. Put that in a file in a step of its \
                own, with a file tool.";
            findings.push(Finding::deny(UNSHOWABLE, reason));
        }
        if self.would_exceed_bound() {
            let reason = "Too many of this session's actions await approval. Wait for the answers.";
            findings.push(Finding::deny(TOO_MANY, reason));
        }
        let verdict = self.conclude(findings.clone());
        if verdict.disposition() == Disposition::Deny {
            return (verdict, Changes::default());
        }
        for finding in findings.iter_mut().filter(|finding| finding.holds()) {
            finding.lift(APPROVED, "Approved");
        }
        let if_granted = Some(Box::new(self.conclude(findings)));
        (verdict, Changes { if_granted, ..self.merge_or_open(held) })
    }

    fn status(&self) -> Option<ApprovalStatus> {
        self.earlier.as_ref().map(|earlier| earlier.approval.status_at(self.now))
    }

    /// An action that has an open approval keeps it, or has it replaced.
    fn would_exceed_bound(&self) -> bool {
        self.session.state.open_approvals >= self.parts.settings.limits.open_approvals
            && !self.earlier.as_ref().is_some_and(|it| it.approval.state.status.is_open())
    }

    fn conclude(&self, findings: Vec<Finding>) -> Verdict {
        let Self { parts, step, session, .. } = *self;
        let is_waiting = self.status() == Some(ApprovalStatus::Pending)
            && self.earlier.as_ref().is_some_and(|earlier| earlier.awaits_person);
        match is_waiting {
            true => judgement::verdict_beyond_bound(&parts.settings, step, session, findings),
            false => judgement::verdict_from(&parts.settings, step, session, findings),
        }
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
        as_asks(findings);
        findings.push(Finding::note(TIMED_OUT, "The deferral ran out, and became an ask."));
        true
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
    fn substitute(&self, ask: &Verdict, approval: &Approval) -> Vec<Finding> {
        let why = ask.decision.reasoning().unwrap_or_default();
        let wait = self.now.duration_until(approval.state.expires_at.instant()).unsigned_abs();
        let details = DeferDetails {
            reason: DeferReason::PendingDependency,
            resolution_method: Resolution::HumanApproval,
            resolution_timeout_ms: wait.as_millis().try_into().unwrap_or(u64::MAX),
            timeout_decision: Some(DeferTimeout::Deny),
            required_context: None,
        };
        let mut findings = vec![Finding::new(Effect::Defer(details), SUBSTITUTED, why)];
        if !self.parts.approvers.accounts().any(|account| account.may_answer(&approval.approver)) {
            let reason =
                format!("{why} This client cannot ask, and no approver could answer elsewhere.");
            findings.push(Finding::deny(UNAVAILABLE, reason));
        }
        findings
    }
}

/// Makes each deferral a question for the user.
fn as_asks(findings: &mut [Finding]) {
    for finding in findings.iter_mut().filter(|it| matches!(it.effect, Effect::Defer(_))) {
        finding.effect = Finding::ask(TIMED_OUT, &finding.reason).effect;
    }
}
