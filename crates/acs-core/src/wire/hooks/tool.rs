//! Tool calls and their results.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::wire::{Data, Id, Object, messages, vocabularies};

messages! {
    /// The agent is about to call a tool.
    pub struct ToolCallRequest {
        /// Which.
        pub tool: Tool,
        /// Which of the tool's operations.
        pub operation: Option<String>,
        /// The abstract name for what it does, as the client asserts it.
        pub capability: Option<String>,
        /// The arguments, by name.
        pub arguments: BTreeMap<String, Data>,
        /// The command line, for a tool that runs one.
        pub raw_command: Option<String>,
        /// Why, in the agent's own words. It authorises nothing.
        pub intent: Option<CallPurpose>,
    }

    /// A tool has output that the agent is about to read.
    pub struct ToolCallResult {
        /// Which.
        pub tool: Tool,
        /// Which of the tool's operations.
        pub operation: Option<String>,
        /// The step that asked for the call.
        pub request_id_ref: Option<Id>,
        /// How the call ended.
        pub exit_status: ExitStatus,
        /// What it returned.
        pub outputs: Vec<Data>,
        /// How long it ran.
        pub duration_ms: Option<u64>,
        /// The call's bare arguments, from a client that has no step to cite for them.
        pub x_arguments: Option<Object>,
    }

    /// A tool.
    pub struct Tool {
        /// The name that it is called by.
        pub name: String,
        /// Its version.
        pub version: Option<String>,
        /// Who supplies it.
        pub provider: Option<String>,
    }

    /// Why an agent says that it makes a call.
    pub struct CallPurpose {
        /// What the call does.
        pub description: Option<String>,
        /// What that is for.
        pub goal: Option<String>,
    }
}

impl Tool {
    /// A tool known only by its name.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), version: None, provider: None }
    }
}

impl ToolCallRequest {
    /// A call of the tool `name` with unlabelled arguments.
    pub fn new<N: Into<String>>(
        name: impl Into<String>,
        arguments: impl IntoIterator<Item = (N, Value)>,
    ) -> Self {
        Self {
            tool: Tool::named(name),
            operation: None,
            capability: None,
            arguments: arguments
                .into_iter()
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
            raw_command: None,
            intent: None,
        }
    }

    /// The value of one argument.
    pub fn argument(&self, name: &str) -> Option<&Value> {
        Some(&self.arguments.get(name)?.value)
    }

    /// The arguments as the tool takes them, without their wrappers.
    pub fn into_arguments(self) -> Object {
        self.arguments.into_iter().map(|(name, data)| (name, data.value)).collect()
    }
}

impl ToolCallResult {
    /// The single, unlabelled output of a call that the step `request_id_ref` asked for.
    pub fn new(
        tool: Tool,
        request_id_ref: Option<Id>,
        exit_status: ExitStatus,
        output: Value,
    ) -> Self {
        Self {
            tool,
            operation: None,
            request_id_ref,
            exit_status,
            outputs: vec![output.into()],
            duration_ms: None,
            x_arguments: None,
        }
    }
}

vocabularies! {
    /// How a tool call ended.
    pub enum ExitStatus {
        /// It worked.
        Success,
        /// It failed.
        Failure,
        /// It ran out of time.
        Timeout,
        /// It was not let run.
        Blocked,
    }
}
