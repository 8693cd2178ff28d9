//! What comes of guarding an action.

use acs_core::wire::{
    Answer, ApprovalState, ExitStatus, FailureClass, Id, Object, RpcError, ToolCallRequest,
    ToolCallResult,
};
use serde_json::Value;

/// Leave to go ahead, holding the action as it may be taken.
#[derive(Debug)]
#[must_use = "the action to take is the one in the permit, which the Guardian may have edited"]
pub struct Permit<P> {
    pub(crate) action: P,
    pub(crate) request_id: Id,
    pub(crate) labels: Vec<String>,
    pub(crate) basis: Basis,
}

/// Why an action may go ahead.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Basis {
    /// The Guardian allowed it as it was.
    Allowed(Box<Answer>),
    /// The Guardian allowed it with edits, which have been made.
    Modified(Box<Answer>),
    /// The Guardian said in its hello that it does not look at such steps.
    NotEvaluated,
    /// No decision arrived, and the client is configured to proceed. This has been recorded.
    Unguarded,
}

/// Why an action must not go ahead. Its text is fit to show to the model or the user.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    /// The Guardian denied it, or sent edits that cannot be made.
    #[error("denied: {}", reasoning(.0))]
    Denied(Box<Answer>),
    /// The Guardian wants an approver's consent, which nobody has given.
    #[error("needs approval: {}", reasoning(.0))]
    NeedsApproval(Box<Answer>),
    /// The Guardian cannot decide yet. The action may be guarded again later.
    #[error("deferred: {}", reasoning(.0))]
    Deferred(Box<Answer>),
    /// There is no decision.
    #[error("no decision: {0}")]
    Failed(Box<Failure>),
}

/// Why there is no decision.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{detail}{}", error.as_ref().map(|error| format!(": {:.600}", error.to_string())).unwrap_or_default())]
#[non_exhaustive]
pub struct Failure {
    /// The standard's class for it.
    pub class: FailureClass,
    /// The cause, in words that quote no message.
    pub detail: String,
    /// The error that came back, if one did. It is authentic only in the class `GuardianError`.
    pub error: Option<RpcError>,
    /// Whether the Guardian was merely absent, so that the client's posture decides.
    pub(crate) is_outage: bool,
}

impl<P> Permit<P> {
    /// The action, with any edits made.
    pub fn action(&self) -> &P {
        &self.action
    }

    /// The same, by value.
    pub fn into_action(self) -> P {
        self.action
    }

    /// The step's id, by which later steps cite it.
    pub fn request_id(&self) -> &Id {
        &self.request_id
    }

    /// The ids of its data's provenance labels, by which later data is said to derive from it.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// Why the action may go ahead.
    pub fn basis(&self) -> &Basis {
        &self.basis
    }

    /// The Guardian's answer, if it decided on the action.
    pub fn answer(&self) -> Option<&Answer> {
        match &self.basis {
            Basis::Allowed(answer) | Basis::Modified(answer) => Some(answer),
            Basis::NotEvaluated | Basis::Unguarded => None,
        }
    }
}

impl Permit<ToolCallRequest> {
    /// The arguments to run the tool with.
    pub fn arguments(&self) -> Object {
        self.action.clone().into_arguments()
    }

    /// The call's result, to guard before the model reads it.
    pub fn result(self, status: ExitStatus, output: Value) -> ToolCallResult {
        let operation = self.action.operation;
        ToolCallResult {
            operation,
            ..ToolCallResult::new(self.action.tool, Some(self.request_id), status, output)
        }
    }
}

impl Refusal {
    /// The Guardian's answer, if there was one.
    pub fn answer(&self) -> Option<&Answer> {
        match self {
            Self::Denied(answer) | Self::NeedsApproval(answer) | Self::Deferred(answer) => {
                Some(answer)
            }
            Self::Failed(_) => None,
        }
    }

    /// The approval that the action waits for. Once that is granted, guard the same action again.
    pub fn approval(&self) -> Option<&ApprovalState> {
        match self {
            Self::NeedsApproval(answer) | Self::Deferred(answer) => {
                answer.metadata.as_ref()?.x_approval.as_ref()
            }
            Self::Denied(_) | Self::Failed(_) => None,
        }
    }

    /// Whether the Guardian gave `code` as a reason, in a verdict or in a signed error.
    pub fn cites(&self, code: &str) -> bool {
        match self {
            Self::Failed(failure) => {
                failure.class == FailureClass::GuardianError
                    && failure.error.as_ref().and_then(RpcError::reason) == Some(code)
            }
            _ => self.answer().is_some_and(|answer| answer.verdict.cites(code)),
        }
    }
}

impl Failure {
    /// A failure that blocks under either posture.
    pub(crate) fn blocking(class: FailureClass, detail: impl Into<String>) -> Box<Self> {
        Box::new(Self { class, detail: detail.into(), error: None, is_outage: false })
    }

    pub(crate) fn outage(class: FailureClass, detail: impl Into<String>) -> Box<Self> {
        Box::new(Self { class, detail: detail.into(), error: None, is_outage: true })
    }
}

fn reasoning(answer: &Answer) -> &str {
    answer.verdict.decision.reasoning().unwrap_or_default()
}
