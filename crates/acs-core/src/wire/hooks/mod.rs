//! The nineteen hooks: the points at which an agent asks before it goes on.

mod compaction;
mod memory;
mod message;
mod session;
mod skill;
mod subagent;
mod tool;
mod turn;

pub use compaction::*;
pub use memory::*;
pub use message::*;
pub use session::*;
pub use skill::*;
pub use subagent::*;
pub use tool::*;
pub use turn::*;

use schemars::{Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Disposition, FormError, Method};

/// Something that a step can carry.
pub trait Payload: Sized {
    /// The method that it is sent under.
    fn method(&self) -> Method;
    /// Its form on the wire.
    fn to_json(&self) -> Value;
    /// A payload for the same method, read from an edited copy of that form.
    fn with_json(&self, json: Value) -> Result<Self, PayloadError>;
}

/// Why JSON is not the payload that its method calls for.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PayloadError {
    /// It does not fit the hook's type.
    #[error(transparent)]
    Hook(#[from] serde_json::Error),
    /// It is not a well-formed MCP message.
    #[error(transparent)]
    Mcp(#[from] FormError),
}

macro_rules! hooks {
    ($($name:ident = $method:literal, [$($objection:ident),*];)*) => {
        /// Which of the hooks a step is.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum HookKind {
            $(#[doc = concat!("`", $method, "`.")] $name,)*
        }

        /// The payload of any hook.
        #[derive(Clone, Debug, PartialEq, Serialize)]
        #[serde(untagged)]
        pub enum Hook {
            $(#[doc = concat!("`", $method, "`.")] $name($name),)*
        }

        impl HookKind {
            /// Every hook.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// Its method's name on the wire.
            pub fn method_name(self) -> &'static str {
                match self {
                    $(Self::$name => $method,)*
                }
            }

            pub(super) fn objections(self) -> &'static [Disposition] {
                match self {
                    $(Self::$name => &[$(Disposition::$objection),*],)*
                }
            }

            pub(crate) fn schema(self, generator: SchemaGenerator) -> Schema {
                match self {
                    $(Self::$name => generator.into_root_schema_for::<$name>(),)*
                }
            }

            /// Reads this hook's payload.
            pub fn read(self, payload: &Value) -> Result<Hook, PayloadError> {
                Ok(match self {
                    $(Self::$name => Hook::$name($name::deserialize(payload)?),)*
                })
            }
        }

        $(impl Payload for $name {
            fn method(&self) -> Method {
                Method::Hook(HookKind::$name)
            }

            fn to_json(&self) -> Value {
                json!(self)
            }

            fn with_json(&self, json: Value) -> Result<Self, PayloadError> {
                Ok(serde_json::from_value(json)?)
            }
        })*
    };
}

// Each hook, and what may answer it besides allow.
hooks! {
    SessionStart = "steps/sessionStart", [Deny];
    AgentTrigger = "steps/agentTrigger", [Modify, Deny];
    TurnStart = "steps/turnStart", [Deny];
    UserMessage = "steps/userMessage", [Modify, Deny];
    AgentResponse = "steps/agentResponse", [Modify, Deny];
    KnowledgeRetrieval = "steps/knowledgeRetrieval", [Modify, Deny];
    MemoryContextRetrieval = "steps/memoryContextRetrieval", [Modify, Deny];
    MemoryStore = "steps/memoryStore", [Modify, Deny];
    ToolCallRequest = "steps/toolCallRequest", [Modify, Ask, Defer, Deny];
    ToolCallResult = "steps/toolCallResult", [Modify, Deny];
    PreCompact = "steps/preCompact", [Deny];
    PostCompact = "steps/postCompact", [Modify];
    SubagentStart = "steps/subagentStart", [Deny];
    SubagentStop = "steps/subagentStop", [];
    SkillRegister = "steps/skillRegister", [Deny];
    SkillLoad = "steps/skillLoad", [Deny];
    SkillUnload = "steps/skillUnload", [];
    TurnEnd = "steps/turnEnd", [];
    SessionEnd = "steps/sessionEnd", [];
}
