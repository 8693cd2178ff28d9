//! Asks and deferrals that wait for an answer.
//!
//! ```text
//! a step is held → pending ─ approved ─ the action is sent again → spent
//!                     ├──── refused  ─ the action is sent again → denied
//!                     └──── expired  ─ the action is sent again → denied
//! ```
//!
//! Every change to an approval is a commit that moves its session's version on. So of two approvers,
//! or two steps that would spend one grant, one wins and the other is decided again.

pub(crate) mod action;
pub(crate) mod announce;
pub(crate) mod closing;
pub(crate) mod codes;
mod extension;
mod held;
pub(crate) mod hold;
pub(crate) mod upkeep;
pub(crate) mod waiting;

use std::num::NonZeroU64;
use std::time::Duration;

use acs_core::intent::Intent;
use acs_core::wire::{
    ApprovalState, ApprovalStatus, Approver, Decision, Disposition, Id, IntentExtension,
    Resolution, Timestamp, Verdict,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::action::Action;
pub(crate) use self::held::Held;
use crate::story::Scene;

/// A rule may name any timeout, and nothing waits longer than this.
const LONGEST_WAIT: Duration = Duration::from_secs(30 * 86_400);

/// The `[guardian.approvals]` table.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// How long a grant can be spent, and a refusal stands.
    pub answer_seconds: NonZeroU64,
    /// Where new asks are announced, as to a Slack incoming webhook.
    pub webhook_url: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { answer_seconds: NonZeroU64::MIN.saturating_add(599), webhook_url: None }
    }
}

impl Settings {
    pub(crate) fn answer_stands_until(&self, answered: jiff::Timestamp) -> jiff::Timestamp {
        after(answered, Duration::from_secs(self.answer_seconds.get()))
    }
}

/// A held action's question. An agent or a rule wrote its texts, so show them as text.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Approval {
    /// Its id, and how it stands.
    #[serde(flatten)]
    pub state: ApprovalState,
    /// Whether policy asked, or deferred.
    pub decision: Disposition,
    /// When.
    pub asked_at: Timestamp,
    /// The session.
    pub session_id: Id,
    /// Its agent.
    pub agent_id: String,
    /// The owner of that agent's key.
    pub principal: String,
    /// The step's method.
    pub method: String,
    /// The start of the action, for a list. It is kept while the approval is open.
    pub subject: String,
    /// The rules that hold it.
    pub rules: Vec<String>,
    /// Why they do.
    pub reason: String,
    /// What they ask, if that says more.
    pub question: Option<String>,
    /// What they want the approver to know.
    pub context: Option<String>,
    /// Who may answer: an approver, a group, or `user` for any person.
    pub approver: String,
    /// What a grant would add to the session's intent, or has added.
    pub intent_extension: Option<IntentExtension>,
    /// Who answered, as the Guardian verified them.
    pub answered_by: Option<Approver>,
    /// What they said.
    pub comment: Option<String>,
}

/// An approval, with all that an approver needs to answer it.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Dossier {
    /// The question.
    #[serde(flatten)]
    pub approval: Approval,
    /// What would run. It is kept while the approval is pending.
    pub action: Option<Action>,
    /// What the session is for.
    pub intent: Option<Intent>,
    /// The session so far.
    pub story: Vec<Scene>,
}

impl Approval {
    /// How it stands by the clock, whether or not its expiry has been recorded yet.
    pub(crate) fn status_at(&self, now: jiff::Timestamp) -> ApprovalStatus {
        let is_over = self.state.status.is_open() && self.state.expires_at.instant() <= now;
        if is_over { ApprovalStatus::Expired } else { self.state.status }
    }

    pub(crate) fn at(mut self, now: jiff::Timestamp) -> Self {
        self.state.status = self.status_at(now);
        self
    }
}

/// Whether a deferred step counts towards its session's bound. To retry while a person is being
/// asked is only to wait.
pub(crate) fn is_new_deferral(
    verdict: &Verdict,
    approval: Option<&ApprovalState>,
    step: &Id,
) -> bool {
    let Decision::Defer { defer_details, .. } = &verdict.decision else { return false };
    defer_details.resolution_method != Resolution::HumanApproval
        || approval.is_none_or(|approval| approval.step_id == *step)
}

fn after(start: jiff::Timestamp, wait: Duration) -> jiff::Timestamp {
    start.checked_add(wait.min(LONGEST_WAIT)).unwrap_or(start)
}
