//! What one rule says of a step.

use std::num::NonZeroU64;

use acs_core::facts::Action;
use acs_core::wire::{
    Approver, ApproverType, AskDetails, AskTimeout, DeferDetails, Disposition, Modifications,
    Object, PolicyReference,
};

const DEFAULT_ASK_SECONDS: NonZeroU64 = NonZeroU64::MIN.saturating_add(299);

/// A rule that fired, whether it is policy's or one of the protocol's own.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// What the rule wants.
    pub effect: Effect,
    /// Why, for people.
    pub reason: String,
    /// Why, for programs. The rule's id comes first.
    pub codes: Vec<String>,
    /// The policy and rule, unless the protocol itself objects.
    pub reference: Option<PolicyReference>,
    /// What the rule objects to, which is what an exception is matched against.
    pub action: Option<Box<Action>>,
    /// Whatever else the rule reports.
    pub policy_data: Object,
    /// The labels that it rests on.
    pub cited_provenance_ids: Vec<String>,
    /// It is an ask of the `review` set, which a Guardian's model may answer in a person's place.
    pub is_for_review: bool,
}

/// What a rule wants.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Only that the record says so.
    Note,
    /// Edits.
    Modify(Modifications),
    /// An approver's consent.
    Ask(Box<AskDetails>),
    /// To wait.
    Defer(DeferDetails),
    /// To stop.
    Deny,
}

impl Finding {
    /// A finding that cites no policy.
    pub fn new(effect: Effect, code: &str, reason: impl Into<String>) -> Self {
        Self {
            effect,
            reason: reason.into(),
            codes: vec![code.to_owned()],
            reference: None,
            action: None,
            policy_data: Object::new(),
            cited_provenance_ids: Vec::new(),
            is_for_review: false,
        }
    }

    /// Something to record, which stops nothing.
    pub fn note(code: &str, reason: impl Into<String>) -> Self {
        Self::new(Effect::Note, code, reason)
    }

    /// A question for the agent's user.
    pub fn ask(code: &str, reason: impl Into<String>) -> Self {
        let reason = reason.into();
        Self::new(Effect::Ask(Box::new(ask_user(&reason))), code, reason)
    }

    /// A reason to stop.
    pub fn deny(code: &str, reason: impl Into<String>) -> Self {
        Self::new(Effect::Deny, code, reason)
    }

    /// The id of the policy's rule. The protocol's own findings have none.
    pub fn rule(&self) -> Option<&str> {
        self.reference.as_ref()?.rule_id.as_deref()
    }

    /// A note of what would have happened. Its one code is such as `would_deny:RULE`, so that no
    /// program takes it for the rule being enforced.
    pub(crate) fn waived(self, why: &str) -> Self {
        let mut waived = self;
        waived.lift(&format!("would_{}", waived.effect.disposition()), why);
        waived
    }

    /// Makes it a note that the finding no longer holds the step. Its one code is then `how:RULE`.
    pub fn lift(&mut self, how: &str, why: &str) {
        self.codes = vec![format!("{how}:{}", self.codes.first().map_or("", String::as_str))];
        self.reason = format!("{why}: {}", self.reason);
        self.effect = Effect::Note;
    }

    /// Whether it leaves the step waiting.
    pub fn holds(&self) -> bool {
        matches!(self.effect, Effect::Ask(_) | Effect::Defer(_))
    }
}

impl Effect {
    /// The disposition that this effect alone would bring.
    pub fn disposition(&self) -> Disposition {
        match self {
            Self::Note => Disposition::Allow,
            Self::Modify(_) => Disposition::Modify,
            Self::Ask(_) => Disposition::Ask,
            Self::Defer(_) => Disposition::Defer,
            Self::Deny => Disposition::Deny,
        }
    }
}

/// An ask that the agent's user may answer.
pub(crate) fn ask_user(question: &str) -> AskDetails {
    AskDetails {
        approver: Approver::new(ApproverType::Human, Approver::USER),
        question: question.to_owned(),
        context: None,
        options: None,
        timeout_seconds: DEFAULT_ASK_SECONDS,
        timeout_disposition: Some(AskTimeout::Deny),
        intent_extension: None,
    }
}
