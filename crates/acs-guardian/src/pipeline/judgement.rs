//! Adding the profiles' findings to the rules', and drafting what follows from the ruling.

use std::sync::Arc;

use acs_core::wire::{
    Decision, Disposition, HookKind, Method, Modifications, ProvenanceSummary, Verdict,
};
use acs_policy::{Effect, Finding, Question, conclude};

use super::ruling::{Hearing, Ruling};
use super::{Body, Deadlines, Signed, Step, documents, session_input};
use crate::guardian::Parts;
use crate::policy::Fitted;
use crate::profiles::provenance;
use crate::rules::{self, Draft, Examination};
use crate::session::Session;
use crate::store::{Memo, StoreError};
use crate::{Settings, approvals};

pub(super) struct Judgement {
    pub(super) ruling: Ruling,
    pub(super) draft: Draft,
    pub(super) memos_read: Vec<Memo>,
    pub(super) provenance_summary: Option<ProvenanceSummary>,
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

    let hearing = Hearing { parts, fitted, step, session, touches_secret_file, deadlines };
    let mut ruling = hearing.rule(findings, workspace, known).await?;
    let mut draft = match ruling.verdict.disposition() {
        Disposition::Allow | Disposition::Modify => if_allowed,
        Disposition::Defer => {
            let approval = ruling.approvals.state.as_ref();
            if approvals::is_new_deferral(&ruling.verdict, approval, &step.params.request_id) {
                if_stopped.state().deferrals += 1;
            }
            if_stopped
        }
        Disposition::Ask | Disposition::Deny => {
            if_stopped.memos.extend(if_policy_denies.filter(|_| ruling.is_objected_to_by_policy));
            if_stopped
        }
    };
    draft.memos.extend(ruling.objection.take());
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
    verdict_beyond_bound(settings, step, session, findings)
}

/// The same, however often the session has been deferred.
pub(crate) fn verdict_beyond_bound(
    settings: &Settings,
    step: &Step,
    session: &Session,
    findings: Vec<Finding>,
) -> Verdict {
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
