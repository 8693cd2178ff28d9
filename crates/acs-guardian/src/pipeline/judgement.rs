//! Adding the profiles' and the policy's findings to the rules', and reaching a verdict.

use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use acs_core::facts::Workspace;
use acs_core::wire::{
    Decision, Disposition, HookKind, Method, Modifications, Object, ProvenanceSummary, Verdict,
};
use acs_policy::{Effect, EvaluationError, Finding, Input, Policy, Question, call_in, conclude};
use serde_json::{Value, json};

use super::{Signed, Step, background, documents};
use crate::Settings;
use crate::guardian::Parts;
use crate::policy::Fitted;
use crate::rules::{self, Draft, Examination};
use crate::session::{POLICY_MEMBERS, Session};
use crate::store::{Memo, StoreError};

/// A policy that needs longer is started again on a thread of its own, where no other session
/// waits for it.
const INLINE_POLICY_TIME: Duration = Duration::from_millis(2);

pub(crate) const POLICY_ERROR: &str = "policy_error";
pub(crate) const POLICY_TIMEOUT: &str = "policy_timeout";

pub(super) struct Judgement {
    pub(super) verdict: Verdict,
    /// The verdict is a deny only because the policy reached no result.
    pub(super) is_failure: bool,
    /// The call may print a secret, whatever the policy makes of that.
    pub(super) reads_secret: bool,
    pub(super) draft: Draft,
    pub(super) memos_read: Vec<Memo>,
    pub(super) provenance_summary: Option<ProvenanceSummary>,
}

pub(super) async fn judge(
    parts: &Arc<Parts>,
    step: &Signed,
    session: &Session,
    mut exam: Examination<'_>,
    deadline: Instant,
) -> Result<Judgement, StoreError> {
    let fitted = parts.policy.get();
    let mut known = documents::examine(parts, &fitted, step, session, &mut exam, deadline).await?;
    let Examination {
        mut findings, mut if_allowed, mut if_stopped, if_policy_denies, memos, ..
    } = exam;
    let mut provenance_summary = None;
    for profile in parts.profiles.among(&session.terms.hello.profiles_accepted) {
        let added = profile.examine(
            &step.method,
            step.payload(),
            session.state.profiles.get(&profile.profile()),
        );
        findings.extend(added.findings);
        known.extend(profile.policy_member().map(str::to_owned).zip(added.policy_input));
        provenance_summary = provenance_summary.or(added.provenance_summary);
        if let Some(state) = added.state {
            if_allowed.state().profiles.insert(profile.profile(), state);
        }
    }
    findings.extend(missing_profile(&fitted, session));
    let workspace = rules::workspace(session, step);
    describe_session(&mut known, &fitted.policy, step, session, &workspace, &findings);

    let evaluated = evaluate(fitted, step, workspace, known.into(), deadline).await;
    let is_failure = evaluated.is_err();
    let reads_secret = !matches!(evaluated, Ok(Evaluated { reads_secret: false, .. }));
    let evaluated = evaluated.map(|evaluated| evaluated.fired);
    let is_denied_by_policy = evaluated.iter().flatten().any(|fired| fired.effect != Effect::Note);
    let verdict = match evaluated {
        Ok(fired) => verdict_from(
            &parts.settings,
            step,
            session,
            findings.into_iter().chain(fired).collect(),
        ),
        Err(error) => failure(&error),
    };
    let draft = match verdict.disposition() {
        Disposition::Allow | Disposition::Modify => if_allowed,
        Disposition::Defer => {
            if_stopped.state().deferrals += 1;
            if_stopped
        }
        Disposition::Ask | Disposition::Deny => {
            if_stopped.memos.extend(if_policy_denies.filter(|_| is_denied_by_policy));
            if_stopped
        }
    };
    Ok(Judgement {
        verdict,
        is_failure,
        reads_secret,
        draft,
        memos_read: memos.read,
        provenance_summary,
    })
}

/// A session can be older than a policy that needs a profile, whose rules would then never fire.
fn missing_profile(fitted: &Fitted, session: &Session) -> Option<Finding> {
    let accepted = &session.terms.hello.profiles_accepted;
    let missing = fitted.required_profiles.iter().find(|profile| !accepted.contains(profile))?;
    let reason =
        format!("The policy now needs the profile {missing}. Start a session that has it.");
    Some(Finding::deny("profile_required", reason))
}

/// Fills `input.session` with the members that the policy reads.
pub(crate) fn describe_session(
    known: &mut Object,
    policy: &Policy,
    step: &Step,
    session: &Session,
    workspace: &Workspace,
    findings: &[Finding],
) {
    for &name in POLICY_MEMBERS.iter().filter(|name| policy.may_read(&["session", name])) {
        let value = match name {
            "workspace" => json!(workspace),
            "findings" => {
                findings.iter().flat_map(|finding| finding.codes.iter().cloned()).collect()
            }
            "repeats" => json!(
                call_in(&step.method, step.payload()).map_or(0, |call| session
                    .head
                    .repeats
                    .after(&call)
                    .count)
            ),
            "call_in_intent" => json!(call_in_intent(policy, step, session)),
            _ => session.policy_member(name),
        };
        if !value.is_null() {
            known.insert(name.to_owned(), value);
        }
    }
}

fn call_in_intent(policy: &Policy, step: &Step, session: &Session) -> Option<bool> {
    let intent = session.state.intent.as_ref().filter(|intent| intent.parsed.is_some())?;
    let tool = policy.catalogue().describe(&call_in(&step.method, step.payload())?);
    let resources: Vec<_> =
        tool.destinations.iter().chain(&tool.targets).map(String::as_str).collect();
    Some(intent.covers_call(
        &tool.name,
        step.payload().get("operation").and_then(Value::as_str),
        &resources,
    ))
}

struct Evaluated {
    fired: Vec<Finding>,
    reads_secret: bool,
}

impl Evaluated {
    fn new(fired: Vec<Finding>, facts: &Value) -> Self {
        let mut actions = facts.get("actions").and_then(Value::as_array).into_iter().flatten();
        Self { fired, reads_secret: actions.any(|action| action["capability"] == "secret.read") }
    }
}

async fn evaluate(
    fitted: Arc<Fitted>,
    step: &Signed,
    workspace: Workspace,
    session: Value,
    deadline: Instant,
) -> Result<Evaluated, EvaluationError> {
    let (is_small, step) = (step.is_small(), Arc::clone(&step.step));
    let facts = OnceCell::new();
    let until = move |deadline| {
        contain_panic(|| {
            let policy = &fitted.policy;
            let facts =
                facts.get_or_init(|| policy.facts(&step.method, step.payload(), &workspace));
            let input = Input { request: &step.envelope, facts, session: &session };
            Ok(Evaluated::new(policy.evaluate(&input, &workspace, deadline)?, facts))
        })
    };
    // Nothing can stop the facts midway, and only a small step's are sure to be quick.
    if is_small {
        match until(deadline.min(Instant::now() + INLINE_POLICY_TIME)) {
            Err(EvaluationError::Deadline) => {}
            quick => return quick,
        }
    }
    background::until(deadline, move || until(deadline))
        .await
        .unwrap_or(Err(EvaluationError::Deadline))
}

/// A fault in a parser or an engine must come out as a deny, not as a dropped connection.
pub(crate) fn contain_panic<T>(
    work: impl FnOnce() -> Result<T, EvaluationError>,
) -> Result<T, EvaluationError> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(EvaluationError::Failed("its engine crashed".to_owned())))
}

pub(crate) fn failure(error: &EvaluationError) -> Verdict {
    let code = match error {
        EvaluationError::Deadline => POLICY_TIMEOUT,
        EvaluationError::Failed(_) => POLICY_ERROR,
    };
    tracing::error!(code, "the policy reached no result; `acs log` has the cause");
    Verdict::deny(code, format!("The step is denied because {error}."))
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
