//! The details of decisions that leave a step waiting.

use std::num::NonZeroU64;

use super::{Provenance, messages, vocabularies};
use crate::intent::Capability;

messages! {
    /// Whom to ask, and what.
    pub struct AskDetails {
        /// Who may answer.
        pub approver: Approver,
        /// What to ask them.
        pub question: String,
        /// What they should know.
        pub context: Option<String>,
        /// The answers to offer.
        pub options: Option<Vec<String>>,
        /// How long the question stands.
        pub timeout_seconds: NonZeroU64,
        /// What silence is said to mean. This implementation always takes it for a deny.
        pub timeout_disposition: Option<AskTimeout>,
        /// What an approval would add to the session's intent.
        pub intent_extension: Option<IntentExtension>,
    }

    /// Who may answer an ask.
    pub struct Approver {
        /// What they are.
        #[serde(rename = "type")]
        pub kind: ApproverType,
        /// Their name.
        pub id: String,
        /// Where to reach them.
        #[schemars(url)]
        pub endpoint: Option<String>,
        /// How to authenticate there.
        pub auth: Option<ApproverAuth>,
    }

    /// How to authenticate to an approver.
    pub struct ApproverAuth {
        /// The mechanism.
        pub method: Option<AuthMethod>,
    }

    /// What an approval would add to a session's intent.
    pub struct IntentExtension {
        /// The additions.
        #[schemars(length(min = 1))]
        pub capabilities: Vec<Capability>,
        /// How long they last.
        pub scope: ExtensionScope,
        /// Where they came from.
        pub provenance: Option<Provenance>,
    }

    /// What would settle a deferred step.
    pub struct DeferDetails {
        /// Why there is no decision yet.
        pub reason: DeferReason,
        /// What would bring one.
        pub resolution_method: Resolution,
        /// How long to wait for it.
        pub resolution_timeout_ms: u64,
        /// What happens after that. Absent means deny.
        pub timeout_decision: Option<DeferTimeout>,
        /// What the Guardian would need to know.
        pub required_context: Option<Vec<String>>,
    }
}

impl Approver {
    /// The id that stands for whoever is using the agent, when a rule names nobody.
    pub const USER: &str = "user";

    /// An approver who is known by name alone.
    pub fn new(kind: ApproverType, id: impl Into<String>) -> Self {
        Self { kind, id: id.into(), endpoint: None, auth: None }
    }

    /// The id, unless it is [`USER`](Self::USER).
    pub fn named(&self) -> Option<&str> {
        (self.id != Self::USER).then_some(&self.id)
    }
}

vocabularies! {
    /// What an approver is.
    pub enum ApproverType {
        /// A person.
        Human,
        /// Another agent.
        Agent,
        /// A program.
        Service,
    }

    /// A way to authenticate to an approver.
    pub enum AuthMethod {
        /// A bearer token.
        Bearer,
        /// Mutual TLS.
        Mtls,
    }

    /// What silence after an ask is said to mean.
    pub enum AskTimeout {
        /// Yes.
        Allow,
        /// No.
        Deny,
    }

    /// How long an extension of intent lasts.
    pub enum ExtensionScope {
        /// For the step that was asked about.
        ThisRequest,
        /// Until the session ends.
        Session,
    }

    /// Why a step has no decision yet.
    pub enum DeferReason {
        /// The Guardian knows too little.
        InsufficientContext,
        /// Its policies disagree.
        ConflictingPolicies,
        /// Its model is unsure.
        LowConfidence,
        /// It waits for something else.
        PendingDependency,
    }

    /// What would settle a deferred step.
    pub enum Resolution {
        /// More information.
        AdditionalContext,
        /// A person.
        HumanApproval,
        /// Time.
        Timeout,
    }

    /// What an unsettled deferral turns into.
    pub enum DeferTimeout {
        /// A deny.
        Deny,
        /// An ask.
        Ask,
    }
}
