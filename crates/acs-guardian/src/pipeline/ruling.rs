//! A step before those who rule on it: policy, then a model, then whoever answered for its action.

use std::sync::Arc;

use acs_core::facts::Workspace;
use acs_core::wire::{Disposition, Evaluation, Hash, Object, Verdict};
use acs_policy::{Effect, EvaluationError, Finding};

use super::evaluation::{Evaluated, evaluate, failure};
use super::judgement::verdict_from;
use super::{Deadlines, Signed, copies};
use crate::approvals::action;
use crate::approvals::hold::{Changes, Hold};
use crate::guardian::Parts;
use crate::policy::Fitted;
use crate::review::{Brief, Review, Reviewer};
use crate::session::{MemoKey, Memos, Session};
use crate::store::{Memo, StoreError};
use crate::{redaction, story};

pub(super) struct Ruling {
    pub(super) verdict: Verdict,
    /// The verdict is a deny only because the policy reached no result.
    pub(super) is_failure: bool,
    /// The call may print a secret, whatever the policy makes of that.
    pub(super) reads_secret: bool,
    pub(super) is_objected_to_by_policy: bool,
    /// The model's part, if it was handed the step.
    pub(super) evaluation: Option<Evaluation>,
    /// Its objection, to be remembered.
    pub(super) objection: Option<Memo>,
    pub(super) approvals: Changes,
}

pub(super) struct Hearing<'a> {
    pub(super) parts: &'a Arc<Parts>,
    pub(super) fitted: Arc<Fitted>,
    pub(super) step: &'a Signed,
    pub(super) session: &'a Session,
    pub(super) touches_secret_file: bool,
    pub(super) deadlines: Deadlines,
}

impl Hearing<'_> {
    pub(super) async fn rule(
        &self,
        mut findings: Vec<Finding>,
        workspace: Workspace,
        known: Object,
    ) -> Result<Ruling, StoreError> {
        let Self { parts, step, session, .. } = *self;
        let reads_review =
            parts.reviewer.is_some() && self.fitted.policy.may_read(&["session", "review"]);
        let again = reads_review.then(|| (workspace.clone(), known.clone()));
        let Evaluated { fired, reads_secret } = match self.evaluate(workspace, known).await {
            Ok(evaluated) => evaluated,
            Err(error) => return Ok(Ruling::failed(&error)),
        };
        let protocols = findings.len();
        findings.extend(fired);
        let is_denied = |findings: &[Finding]| findings.iter().any(|it| it.effect == Effect::Deny);

        let (mut review, mut objection) = (None, None);
        if let Some(reviewer) = &parts.reviewer
            && !is_denied(&findings)
            && reviewer.wants(&step.method, &findings)
        {
            let given;
            (given, objection) = Box::pin(self.review(reviewer, &findings)).await?;
            if let Some(((workspace, mut known), opinion)) = again.zip(given.policy_input()) {
                known.insert("review".to_owned(), opinion);
                findings.truncate(protocols);
                match Box::pin(self.evaluate(workspace, known)).await {
                    Ok(evaluated) => findings.extend(evaluated.fired),
                    Err(error) => return Ok(Ruling::failed(&error)),
                }
            }
            reviewer.apply(&given, &step.method, &mut findings);
            review = Some(given);
        }
        let is_objected_to_by_policy = !review.as_ref().is_some_and(Review::has_failed)
            && findings.iter().skip(protocols).any(|fired| fired.effect != Effect::Note);

        let may_have_approval =
            session.state.open_approvals > 0 || findings.iter().any(Finding::holds);
        let (verdict, approvals) =
            if may_have_approval && step.method.admits(Disposition::Ask) && !is_denied(&findings) {
                Box::pin(Hold::look_up(parts, step, session, self.fingerprint()))
                    .await?
                    .settle(findings)
            } else {
                (verdict_from(&parts.settings, step, session, findings), Changes::default())
            };
        Ok(Ruling {
            verdict,
            is_failure: false,
            reads_secret,
            is_objected_to_by_policy,
            evaluation: review.as_ref().map(Review::evaluation),
            objection,
            approvals,
        })
    }

    async fn evaluate(
        &self,
        workspace: Workspace,
        known: Object,
    ) -> Result<Evaluated, EvaluationError> {
        evaluate(
            Arc::clone(&self.fitted),
            self.step,
            workspace,
            known.into(),
            self.deadlines.policy,
        )
        .await
    }

    fn fingerprint(&self) -> Hash {
        action::fingerprint(&self.parts.keys.get(), self.fitted.policy.catalogue(), self.step)
    }

    /// An objection stands for a while, as a person's refusal does, so that retries cannot wear the
    /// model down.
    async fn review(
        &self,
        reviewer: &Reviewer,
        findings: &[Finding],
    ) -> Result<(Review, Option<Memo>), StoreError> {
        let (parts, key) = (self.parts, MemoKey::Objection { action: self.fingerprint() });
        let earlier: Option<(Review, jiff::Timestamp)> =
            Memos::new(parts.store.as_ref()).get(&key).await?;
        if let Some((review, _)) = earlier.filter(|&(_, until)| (parts.clock)() < until) {
            return Ok((review, None));
        }
        let review = reviewer.review(self.brief(findings).await?, self.deadlines.review).await;
        let until = parts.settings.approvals.answer_stands_until((parts.clock)());
        let objection =
            reviewer.objects(&review).then(|| key.set(&(&review, until))).transpose()?;
        Ok((review, objection))
    }

    /// What the model is told, or why it cannot be told all of the step.
    async fn brief(&self, findings: &[Finding]) -> Result<Result<Brief, &'static str>, StoreError> {
        let Self { parts, step, session, touches_secret_file, deadlines, .. } = *self;
        if redaction::hides_part_of_command(step.payload()) {
            return Ok(Err("it cannot be shown a part of the command that is kept secret"));
        }
        let so_far = verdict_from(&parts.settings, step, session, findings.to_vec());
        let copies = copies::whole(step, &so_far, touches_secret_file, deadlines.review).await?;
        let Some((action, so_far)) = copies else { return Ok(Err("the step is too large")) };
        Ok(Ok(Brief {
            intent: session.state.intent_in_force(),
            story: story::of(parts.store.as_ref(), session.terms.id.uuid()).await?,
            concerns: so_far.decision.reasoning().map(str::to_owned),
            action,
        }))
    }
}

impl Ruling {
    fn failed(error: &EvaluationError) -> Self {
        Self {
            verdict: failure(error),
            is_failure: true,
            reads_secret: true,
            is_objected_to_by_policy: false,
            evaluation: None,
            objection: None,
            approvals: Changes::default(),
        }
    }
}
