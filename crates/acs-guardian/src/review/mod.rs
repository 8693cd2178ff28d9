//! The standard's agent layer: a model that policy hands steps to. It never sees a denied step.

#[cfg_attr(not(feature = "review"), path = "model/absent.rs")]
mod model;

use std::path::PathBuf;
use std::time::Instant;

use acs_core::intent::Intent;
use acs_core::wire::{Approver, Disposition, Evaluation, Evaluator, Method, Object};
use acs_policy::{Effect, Finding};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::model::Model;
use crate::BuildError;
use crate::approvals::Action;
use crate::story::Scene;

/// The `[guardian.review]` table.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The base of an OpenAI-compatible API, such as `http://127.0.0.1:8080/v1`.
    pub url: String,
    /// The model's name there.
    pub model: String,
    /// A file that holds the API's key.
    pub api_key_file: Option<PathBuf>,
    /// Or an environment variable that does.
    pub api_key_env: Option<String>,
    /// Which steps the model is handed.
    #[serde(default)]
    pub steps: Steps,
    /// An allow that is less sure than this counts as an ask.
    #[serde(default = "default_confidence")]
    pub min_confidence: f64,
    /// Members to add to each request, or to put in place of the usual ones.
    #[serde(default)]
    pub parameters: Object,
}

fn default_confidence() -> f64 {
    0.8
}

/// Which steps a model is handed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Steps {
    /// Those that match a `review` rule.
    #[default]
    Matched,
    /// Those too that would be put to the agent's user. The model answers in their place.
    Asks,
    /// Every step. The model can object to any, and clears only `review` rules.
    All,
}

pub(crate) struct Reviewer {
    settings: Settings,
    model: Model,
}

/// What the model is told. It is redacted, and holds no policy code.
#[derive(Serialize)]
pub(crate) struct Brief {
    pub(crate) intent: Option<Intent>,
    pub(crate) story: Vec<Scene>,
    /// Why the rules want the step looked at.
    pub(crate) concerns: Option<String>,
    pub(crate) action: Action,
}

/// What came of handing a step over.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Review {
    model: String,
    opinion: Result<Opinion, String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Opinion {
    decision: Disposition,
    reasoning: String,
    confidence: f64,
}

impl Reviewer {
    pub(crate) fn new(settings: &Settings) -> Result<Self, BuildError> {
        if !(0.0..=1.0).contains(&settings.min_confidence) {
            return Err(BuildError::Review("`min_confidence` must be from 0 to 1".to_owned()));
        }
        Ok(Self { model: Model::new(settings)?, settings: settings.clone() })
    }

    pub(crate) fn wants(&self, method: &Method, findings: &[Finding]) -> bool {
        method.admits(Disposition::Deny)
            && (self.settings.steps == Steps::All
                || findings.iter().any(|it| self.is_handed(method, it)))
    }

    fn is_handed(&self, method: &Method, finding: &Finding) -> bool {
        let Effect::Ask(details) = &finding.effect else { return false };
        // Where a hook has no ask, the rule's verdict is a deny.
        let is_users = details.approver.id == Approver::USER && method.admits(Disposition::Ask);
        // Only a verified approver may go beyond the session's intent.
        details.intent_extension.is_none()
            && (finding.is_for_review || (self.settings.steps == Steps::Asks && is_users))
    }

    pub(crate) async fn review(&self, brief: Result<Brief, &str>, deadline: Instant) -> Review {
        let opinion = match brief {
            Ok(brief) => self.model.ask(&brief, deadline).await,
            Err(cause) => Err(cause.to_owned()),
        };
        if let Err(cause) = &opinion {
            tracing::warn!("the model gave no review: {cause}");
        }
        Review { model: self.settings.model.clone(), opinion }
    }

    pub(crate) fn objects(&self, review: &Review) -> bool {
        review.opinion.as_ref().is_ok_and(|opinion| !self.is_convinced_by(opinion))
    }

    fn is_convinced_by(&self, opinion: &Opinion) -> bool {
        opinion.decision == Disposition::Allow && opinion.confidence >= self.settings.min_confidence
    }

    /// Adds the model's finding, and lifts those that were its to clear if it allows the step.
    pub(crate) fn apply(&self, review: &Review, method: &Method, findings: &mut Vec<Finding>) {
        let own = match &review.opinion {
            Err(cause) => Finding::ask(
                "model_review_failed",
                format!("The reviewing model gave no answer: {cause}."),
            ),
            Ok(opinion @ Opinion { decision, reasoning, .. }) => {
                let reason = format!("The reviewing model says: {reasoning}");
                match decision {
                    _ if self.is_convinced_by(opinion) => {
                        let handed = findings.iter_mut().filter(|it| self.is_handed(method, it));
                        handed.for_each(|finding| finding.lift("cleared", "Cleared"));
                        Finding::note("model_allowed", reason)
                    }
                    Disposition::Allow => Finding::ask("model_unsure", reason),
                    Disposition::Ask => Finding::ask("model_asked", reason),
                    _ => Finding::deny("model_denied", reason),
                }
            }
        };
        findings.push(own);
    }
}

impl Review {
    /// `input.session.review`, if the model answered.
    pub(crate) fn policy_input(&self) -> Option<Value> {
        let Opinion { decision, reasoning, confidence } = self.opinion.as_ref().ok()?;
        Some(
            json!({"model": self.model, "decision": decision, "reasoning": reasoning, "confidence": confidence}),
        )
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.opinion.is_err()
    }

    pub(crate) fn evaluation(&self) -> Evaluation {
        let opinion = self.opinion.as_ref().ok();
        Evaluation {
            evaluator: Some(opinion.map_or(Evaluator::Deterministic, |_| Evaluator::Composite)),
            model_id: Some(self.model.clone()),
            confidence: opinion.map(|opinion| opinion.confidence),
            ..Evaluation::default()
        }
    }
}
