//! Agents that an agent starts.

use serde_json::Value;

use crate::intent::Intent;
use crate::wire::{Hash, Id, Summary, messages, vocabularies};

messages! {
    /// A subagent is about to start, in a session of its own.
    pub struct SubagentStart {
        /// That session.
        pub subagent_session_id: Id,
        /// This one.
        pub parent_session_id: Id,
        /// The step that called for it.
        pub parent_step_id: String,
        /// How its intent follows from this session's.
        pub intent_derivation: IntentDerivation,
        /// That intent.
        pub subagent_intent: Option<Intent>,
        /// What it is.
        pub subagent_descriptor: Option<SubagentDescriptor>,
    }

    /// What a subagent is.
    pub struct SubagentDescriptor {
        /// Its id.
        pub agent_id: Option<String>,
        /// Its name, for people.
        pub agent_name: Option<String>,
        /// Its model.
        pub model_id: Option<String>,
    }

    /// A subagent has ended.
    pub struct SubagentStop {
        /// Its session.
        pub subagent_session_id: Id,
        /// How.
        pub outcome: SubagentOutcome,
        /// The head of its chain.
        pub final_chain_hash: Option<Hash>,
        /// What it handed back.
        pub summary: Option<Summary<Value>>,
        /// How many steps it took.
        pub subagent_step_count: Option<u64>,
    }
}

vocabularies! {
    /// How a subagent's intent follows from its parent's.
    pub enum IntentDerivation {
        /// It is the same.
        InheritFull,
        /// It is a part of it.
        InheritSubset,
        /// It was parsed from the parent's instruction.
        DerivedFromParent,
        /// It comes from the user.
        Fresh,
    }

    /// How a subagent ended.
    pub enum SubagentOutcome {
        /// Normally.
        Completed,
        /// In failure.
        Failed,
        /// Cut short.
        Cancelled,
        /// Out of time.
        Timeout,
        /// Before it began.
        DeniedAtSpawn,
    }
}
