//! What a Guardian answers to a step.

use super::{
    ApprovalState, AskDetails, DeferDetails, Hash, Id, Modifications, Object, Signature, Version,
    messages, vocabularies,
};

vocabularies! {
    /// The five kinds of decision, from the mildest to the strictest.
    pub enum Disposition {
        /// Go on.
        Allow,
        /// Go on, with edits.
        Modify,
        /// Wait for an approver.
        Ask,
        /// Wait until the Guardian can decide.
        Defer,
        /// Stop.
        Deny,
    }

    /// The kind of a result. This version has no partial ones.
    pub enum AnswerType {
        /// Nothing more will follow.
        Final,
    }

    /// Which of a Guardian's layers decided.
    pub enum Evaluator {
        /// Rules alone.
        Deterministic,
        /// A model.
        Agent,
        /// Both.
        Composite,
    }
}

messages! {
    /// A disposition, with what it cannot do without.
    #[serde(tag = "decision", rename_all = "snake_case")]
    pub enum Decision {
        /// Go on.
        Allow {
            /// What the Guardian noticed, if anything.
            reasoning: Option<String>,
        },
        /// Go on, with edits.
        Modify {
            /// Why.
            reasoning: String,
            /// The edits.
            modifications: Modifications,
        },
        /// Wait for an approver.
        Ask {
            /// Why.
            reasoning: String,
            /// Whom to ask, and what.
            ask_details: Box<AskDetails>,
            /// Edits that apply if the approver agrees.
            modifications: Option<Modifications>,
        },
        /// Wait until the Guardian can decide.
        Defer {
            /// Why.
            reasoning: String,
            /// What would settle it.
            defer_details: DeferDetails,
        },
        /// Stop.
        Deny {
            /// Why.
            reasoning: String,
        },
    }

    /// A decision and its grounds.
    pub struct Verdict {
        /// The decision.
        #[serde(flatten)]
        pub decision: Decision,
        /// The grounds, for programs.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        #[schemars(extend("uniqueItems" = true))]
        pub reason_codes: Vec<String>,
        /// Every rule that fired.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub policy_references: Vec<PolicyReference>,
        /// Whatever else those rules reported.
        #[serde(default, skip_serializing_if = "Object::is_empty")]
        pub policy_data: Object,
        /// The labels that the decision rests on.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        #[schemars(extend("uniqueItems" = true))]
        pub cited_provenance_ids: Vec<String>,
    }

    /// A rule that fired.
    #[derive(Default)]
    pub struct PolicyReference {
        /// The policy that holds it.
        #[schemars(length(min = 1))]
        pub policy_id: Option<String>,
        /// That policy's exact revision.
        #[schemars(length(min = 1))]
        pub policy_version: Option<String>,
        /// That policy's name, for people.
        #[schemars(length(min = 1))]
        pub policy_name: Option<String>,
        /// The rule.
        #[schemars(length(min = 1))]
        pub rule_id: Option<String>,
    }

    /// The `result` of a step or a ping.
    pub struct Answer {
        /// The kind of result.
        #[serde(rename = "type")]
        pub kind: AnswerType,
        /// The specification version that the Guardian speaks.
        pub acs_version: Version,
        /// The step that is answered.
        pub request_id: Id,
        /// The decision and its grounds.
        #[serde(flatten)]
        pub verdict: Verdict,
        /// A ping's reply.
        pub payload: Option<Object>,
        /// The session chain's head, if the step wrote an entry.
        pub chain_hash: Option<Hash>,
        /// How the decision was reached.
        pub metadata: Option<Evaluation>,
        /// Covers the whole envelope.
        pub signature: Option<Signature>,
    }

    /// How a decision was reached.
    #[derive(Default)]
    pub struct Evaluation {
        /// Which layer decided.
        pub evaluator: Option<Evaluator>,
        /// The Guardian's version.
        pub evaluator_version: Option<String>,
        /// How long it took.
        pub evaluation_duration_ms: Option<u64>,
        /// The model, if one took part.
        pub model_id: Option<String>,
        /// How sure that model was.
        #[schemars(range(min = 0, max = 1))]
        pub confidence: Option<f64>,
        /// True if the policy has been changed, and the change could not be put in force.
        pub x_policy_stale: Option<bool>,
        /// The approval that the step waits for, or that settled it.
        pub x_approval: Option<ApprovalState>,
    }
}

impl Decision {
    /// Which of the five this is.
    pub fn disposition(&self) -> Disposition {
        match self {
            Self::Allow { .. } => Disposition::Allow,
            Self::Modify { .. } => Disposition::Modify,
            Self::Ask { .. } => Disposition::Ask,
            Self::Defer { .. } => Disposition::Defer,
            Self::Deny { .. } => Disposition::Deny,
        }
    }

    /// The explanation for people. Only an allow may have none.
    pub fn reasoning(&self) -> Option<&str> {
        match self {
            Self::Allow { reasoning } => reasoning.as_deref(),
            Self::Modify { reasoning, .. }
            | Self::Ask { reasoning, .. }
            | Self::Defer { reasoning, .. }
            | Self::Deny { reasoning } => Some(reasoning),
        }
    }
}

impl Verdict {
    /// An allow that rests on no policy rule.
    pub fn allow(reason_code: &str, reasoning: impl Into<String>) -> Self {
        Self {
            reason_codes: vec![reason_code.to_owned()],
            ..Decision::Allow { reasoning: Some(reasoning.into()) }.into()
        }
    }

    /// A denial that rests on no policy rule.
    pub fn deny(reason_code: &str, reasoning: impl Into<String>) -> Self {
        Self {
            reason_codes: vec![reason_code.to_owned()],
            ..Decision::Deny { reasoning: reasoning.into() }.into()
        }
    }

    /// Which of the five dispositions this is.
    pub fn disposition(&self) -> Disposition {
        self.decision.disposition()
    }

    /// Whether `code` is among the grounds.
    pub fn cites(&self, code: &str) -> bool {
        self.reason_codes.iter().any(|cited| cited == code)
    }
}

impl From<Decision> for Verdict {
    fn from(decision: Decision) -> Self {
        Self {
            decision,
            reason_codes: Vec::new(),
            policy_references: Vec::new(),
            policy_data: Object::new(),
            cited_provenance_ids: Vec::new(),
        }
    }
}

impl Answer {
    /// The bare answer to the step `request_id`.
    pub fn new(request_id: Id, verdict: Verdict) -> Self {
        Self {
            kind: AnswerType::Final,
            acs_version: Version::CURRENT,
            request_id,
            verdict,
            payload: None,
            chain_hash: None,
            metadata: None,
            signature: None,
        }
    }
}
