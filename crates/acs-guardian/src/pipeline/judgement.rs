//! Adding the profiles', the policy's and a model's findings to the rules', and reaching a verdict.

use std::sync::Arc;

use acs_core::facts::Workspace;
use acs_core::wire::{
    Decision, Disposition, Evaluation, HookKind, Method, Modifications, Object, ProvenanceSummary,
    Verdict,
};
use acs_policy::{Effect, EvaluationError, Finding, Question, conclude};

use super::evaluation::{Evaluated, evaluate, failure};
use super::{Body, Deadlines, Signed, Step, copies, documents, session_input};
use crate::approvals::hold::{Changes, Hold};
use crate::guardian::Parts;
use crate::policy::Fitted;
use crate::profiles::provenance;
use crate::review::{Brief, Review};
use crate::rules::{self, Draft, Examination};
use crate::session::Session;
use crate::store::{Memo, StoreError};
use crate::{Settings, story};

pub(super) struct Judgement {
    pub(super) ruling: Ruling,
    pub(super) draft: Draft,
    pub(super) memos_read: Vec<Memo>,
    pub(super) provenance_summary: Option<ProvenanceSummary>,
}

/// What policy, a model and approvers make of a step.
pub(super) struct Ruling {
    pub(super) verdict: Verdict,
    /// The verdict is a deny only because the policy reached no result.
    pub(super) is_failure: bool,
    /// The call may print a secret, whatever the policy makes of that.
    pub(super) reads_secret: bool,
    /// The model's part, if it was handed the step.
    pub(super) evaluation: Option<Evaluation>,
    pub(super) approvals: Changes,
    is_objected_to_by_policy: bool,
}

pub(super) async fn judge(
    parts: &Arc<Parts>,
    step: &Signed,
    session: &Session,
    body: &Body,
    mut exam: Examination<'_>,
    deadlines: Deadlines,
) -> Result<Judgement, StoreError> {
    let fitted = parts.policy.get();
    let mut known =
        documents::examine(parts, &fitted, step, session, &mut exam, deadlines.policy).await?;
    let provenance_summary =
        provenance::follow(parts, &fitted.policy, body, &mut exam, &mut known).await?;
    let Examination {
        mut findings,
        mut if_allowed,
        mut if_stopped,
        if_policy_denies,
        memos,
        touches_secret_file,
        ..
    } = exam;
    for profile in parts.profiles.among(&session.terms.hello.profiles_accepted) {
        let added = profile.examine(
            &step.method,
            step.payload(),
            session.state.profiles.get(&profile.profile()),
        );
        findings.extend(added.findings);
        known.extend(profile.policy_member().map(str::to_owned).zip(added.policy_input));
        if let Some(state) = added.state {
            if_allowed.state().profiles.insert(profile.profile(), state);
        }
    }
    findings.extend(missing_profile(&fitted, session));
    let (halts, mut memos_read) = (parts.halts.get(), memos.read);
    findings.extend(halts.finding(&session.terms, &if_allowed.state));
    memos_read.push(halts.revision.clone());
    let workspace = rules::workspace(session, step);
    session_input::describe(&mut known, &fitted.policy, step, session, &workspace, &findings);

    let bench = Bench { parts, fitted, step, session, touches_secret_file, deadlines };
    let ruling = bench.rule(findings, workspace, known).await?;
    let mut draft = match ruling.verdict.disposition() {
        Disposition::Allow | Disposition::Modify => if_allowed,
        Disposition::Defer => {
            if_stopped.state().deferrals += 1;
            if_stopped
        }
        Disposition::Ask | Disposition::Deny => {
            if_stopped.memos.extend(if_policy_denies.filter(|_| ruling.is_objected_to_by_policy));
            if_stopped
        }
    };
    let (opened, closed) = (ruling.approvals.opened.is_some(), ruling.approvals.closes_open_one);
    if opened != closed {
        let open = &mut draft.state().open_approvals;
        *open = open.saturating_add_signed(if opened { 1 } else { -1 });
    }
    Ok(Judgement { ruling, draft, memos_read, provenance_summary })
}

/// A session can be older than a policy that needs a profile, whose rules would then never fire.
fn missing_profile(fitted: &Fitted, session: &Session) -> Option<Finding> {
    let accepted = &session.terms.hello.profiles_accepted;
    let missing = fitted.required_profiles.iter().find(|profile| !accepted.contains(profile))?;
    let reason =
        format!("The policy now needs the profile {missing}. Start a session that has it.");
    Some(Finding::deny("profile_required", reason))
}

/// A step before those who rule on it: policy, then a model, then whoever answered for its action.
struct Bench<'a> {
    parts: &'a Arc<Parts>,
    fitted: Arc<Fitted>,
    step: &'a Signed,
    session: &'a Session,
    touches_secret_file: bool,
    deadlines: Deadlines,
}

impl Bench<'_> {
    async fn rule(
        &self,
        mut findings: Vec<Finding>,
        workspace: Workspace,
        known: Object,
    ) -> Result<Ruling, StoreError> {
        let Self { parts, step, session, .. } = *self;
        let policy = &self.fitted.policy;
        let reads_review = parts.reviewer.is_some() && policy.may_read(&["session", "review"]);
        let again = reads_review.then(|| (workspace.clone(), known.clone()));
        let Evaluated { fired, reads_secret } = match self.evaluate(workspace, known).await {
            Ok(evaluated) => evaluated,
            Err(error) => return Ok(Ruling::failed(&error)),
        };
        let protocols = findings.len();
        findings.extend(fired);

        let is_denied = findings.iter().any(|finding| finding.effect == Effect::Deny);
        let reviewer =
            parts.reviewer.as_ref().filter(|it| !is_denied && it.wants(&step.method, &findings));
        let may_be_held = reviewer.is_some()
            || session.state.open_approvals > 0
            || findings.iter().any(Finding::holds);
        let mut hold = None;
        if may_be_held && !is_denied && step.method.admits(Disposition::Ask) {
            hold = Some(Box::pin(Hold::look_up(parts, policy.catalogue(), step, session)).await?);
        }
        let mut review = None;
        if let Some(reviewer) = reviewer {
            let review: &Review = review.insert(match hold.as_ref().and_then(Hold::review) {
                Some(earlier) => earlier,
                None => {
                    Box::pin(
                        reviewer
                            .review(Box::pin(self.brief(&findings)).await?, self.deadlines.review),
                    )
                    .await
                }
            });
            if let Some(((workspace, mut known), opinion)) = again.zip(review.policy_input()) {
                known.insert("review".to_owned(), opinion);
                findings.truncate(protocols);
                match Box::pin(self.evaluate(workspace, known)).await {
                    Ok(evaluated) => findings.extend(evaluated.fired),
                    Err(error) => return Ok(Ruling::failed(&error)),
                }
            }
            reviewer.apply(review, &step.method, &mut findings);
        }

        let is_objected_to_by_policy = !review.as_ref().is_some_and(Review::has_failed)
            && findings.iter().skip(protocols).any(|fired| fired.effect != Effect::Note);
        let evaluation = review.as_ref().map(Review::evaluation);
        let (verdict, approvals) = match hold {
            Some(hold) => hold.settle(findings, review),
            None => (verdict_from(&parts.settings, step, session, findings), Changes::default()),
        };
        Ok(Ruling {
            verdict,
            is_failure: false,
            reads_secret,
            evaluation,
            approvals,
            is_objected_to_by_policy,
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

    async fn brief(&self, findings: &[Finding]) -> Result<Option<Brief>, StoreError> {
        let Self { parts, step, session, touches_secret_file, deadlines, .. } = *self;
        let so_far = verdict_from(&parts.settings, step, session, findings.to_vec());
        let Some((action, so_far)) =
            copies::whole(step, &so_far, touches_secret_file, deadlines.review).await?
        else {
            return Ok(None);
        };
        Ok(Some(Brief {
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
            evaluation: None,
            approvals: Changes::default(),
            is_objected_to_by_policy: false,
        }
    }
}

pub(crate) fn verdict_from(
    settings: &Settings,
    step: &Step,
    session: &Session,
    mut findings: Vec<Finding>,
) -> Verdict {
    if session.state.deferrals >= settings.limits.deferrals
        && findings.iter().any(|finding| matches!(finding.effect, Effect::Defer(_)))
    {
        findings.push(Finding::deny(
            "deferral_bound_exceeded",
            "This session has been deferred too often.",
        ));
    }
    let client_modifies = !settings.agents_without_modify.contains(&session.terms.agent_id);
    let mut verdict = conclude(
        &Question { method: &step.method, payload: step.payload(), client_modifies },
        findings,
    );
    if let Decision::Modify { modifications, .. } = &mut verdict.decision
        && let Some(text) = as_whole_output(step, modifications)
    {
        *modifications = Modifications::Replace(text);
    }
    verdict
}

/// The standard's own Claude Code and Cursor adapters can replace a result, but not redact one.
fn as_whole_output(step: &Step, modifications: &Modifications) -> Option<String> {
    let is_such_adapter =
        matches!(step.params.metadata.platform.as_deref(), Some("claude-code" | "cursor"))
            && step.envelope.pointer("/params/metadata/adapter_version").is_some();
    if !is_such_adapter || step.method != Method::Hook(HookKind::ToolCallResult) {
        return None;
    }
    let edited = acs_core::edits::apply(&step.method, step.payload(), modifications).ok()?;
    match edited.get("outputs")?.as_array()?.as_slice() {
        [output] => output
            .get("value")
            .map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned)),
        _ => None,
    }
}
