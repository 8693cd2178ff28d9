//! What becomes of a step that policy holds, given the approval that its action already has.

use acs_core::wire::{
    ApprovalState, ApprovalStatus, Approver, DeferDetails, DeferReason, DeferTimeout, Disposition,
    Hash, Resolution, Verdict,
};
use acs_policy::{Effect, Finding};
use serde_json::{Value, json};

use super::{Approval, Grant, Held, Timeout};
use crate::guardian::Parts;
use crate::pipeline::{Signed, judgement};
use crate::redaction;
use crate::session::Session;
use crate::store::{ApprovalQuery, StoreError};

const APPROVED: &str = "approved";
const REFUSED: &str = "approval_refused";
const EXPIRED: &str = "approval_expired";
const TIMED_OUT: &str = "deferral_timed_out";
const SUBSTITUTED: &str = "ask_substituted";
const UNAVAILABLE: &str = "approver_unavailable";
const UNSHOWABLE: &str = "command_not_showable";
const TOO_MANY: &str = "approval_bound_exceeded";

/// A verdict that cites one of these is not the rules' alone.
pub(crate) const CODES: [&str; 8] =
    [APPROVED, REFUSED, EXPIRED, TIMED_OUT, SUBSTITUTED, UNAVAILABLE, UNSHOWABLE, TOO_MANY];

/// A step, and the approval that still bears on its action.
pub(crate) struct Hold<'a> {
    pub(super) parts: &'a Parts,
    pub(super) step: &'a Signed,
    pub(super) session: &'a Session,
    pub(super) now: jiff::Timestamp,
    pub(super) fingerprint: Hash,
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
    /// The verdict that a grant would lead to, if the step is held.
    pub(crate) if_granted: Option<Box<Verdict>>,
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

    /// Lifts each finding that was granted by somebody who may still answer for it, and gives those
    /// grants.
    fn lift(&self, findings: &mut Vec<Finding>) -> Vec<Grant> {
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

    /// The same question is put only once.
    fn merge_or_open(self, held: Held) -> Changes {
        let is_the_same = |earlier: &&Held| {
            self.status() == Some(ApprovalStatus::Pending)
                && earlier.approval.approver == held.approval.approver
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
            ..Changes::default()
        }
    }
}

/// Makes each deferral a question for the user.
fn as_asks(findings: &mut [Finding]) {
    for finding in findings.iter_mut().filter(|it| matches!(it.effect, Effect::Defer(_))) {
        finding.effect = Finding::ask(TIMED_OUT, &finding.reason).effect;
    }
}

/// Who may answer for a finding.
pub(super) fn asked_of(finding: &Finding) -> &str {
    match &finding.effect {
        Effect::Ask(details) => &details.approver.id,
        _ => Approver::USER,
    }
}
