//! A turn's beginning and end.

use crate::wire::{Summary, messages, vocabularies};

messages! {
    /// A turn begins.
    pub struct TurnStart {
        /// Marks every step until the turn ends.
        pub turn_id: String,
        /// What began it.
        pub triggered_by: TurnTrigger,
        /// The turn that it runs inside.
        pub parent_turn_id: Option<String>,
        /// The hooks that it is likely to raise.
        pub expected_inputs: Option<Vec<String>>,
    }

    /// A turn has ended.
    pub struct TurnEnd {
        /// Which.
        pub turn_id: String,
        /// How.
        pub outcome: TurnOutcome,
        /// How many steps it had.
        pub step_count: Option<u64>,
        /// What happened in it.
        pub summary: Option<Summary>,
        /// How many tools it called.
        pub tool_call_count: Option<u64>,
    }
}

impl TurnStart {
    /// A turn that runs inside no other.
    pub fn new(turn_id: impl Into<String>, triggered_by: TurnTrigger) -> Self {
        Self { turn_id: turn_id.into(), triggered_by, parent_turn_id: None, expected_inputs: None }
    }
}

impl TurnEnd {
    /// The end of a turn, with no summary.
    pub fn new(turn_id: impl Into<String>, outcome: TurnOutcome) -> Self {
        Self {
            turn_id: turn_id.into(),
            outcome,
            step_count: None,
            summary: None,
            tool_call_count: None,
        }
    }
}

vocabularies! {
    /// What began a turn.
    pub enum TurnTrigger {
        /// A person.
        UserMessage,
        /// The host, carrying on.
        AutoContinuation,
        /// The agent itself.
        AgentLoop,
        /// A subagent finishing.
        SubagentReturn,
        /// A timer.
        Scheduled,
        /// Something in another system.
        ExternalEvent,
    }

    /// How a turn ended.
    pub enum TurnOutcome {
        /// Normally.
        Completed,
        /// Waiting on a deferred step.
        Deferred,
        /// In failure.
        Error,
        /// Cut short.
        Interrupted,
        /// Before it began.
        DeniedAtStart,
    }
}
