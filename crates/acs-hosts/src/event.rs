//! What all hosts have in common.

use acs_core::wire::{EndReason, ExitStatus, Object};
use serde_json::Value;

/// How one host speaks to its hooks.
pub trait Dialect: Sync {
    /// The host's name, as the platform in each request.
    fn name(&self) -> &'static str;

    /// Reads one event. `None` is one that needs no answer.
    fn read(&self, input: &[u8]) -> Result<Option<Event>, String>;

    /// What to print for `response`. With no objection a hook prints nothing, because an explicit
    /// allow would skip the host's own permission prompt.
    fn write(&self, event: &Event, response: Response) -> Option<Value>;

    /// What [`write`](Self::write) gave, with a message for the user that changes nothing else.
    fn add_warning(&self, written: Option<Value>, warning: &str) -> Value;

    /// What to print for `input` that [`read`](Self::read) refused, if enough of it can be made
    /// out. If not, the hook fails with the exit status that blocks.
    fn write_unread(&self, input: &[u8], reason: String) -> Option<Value>;
}

/// Something that happened in a conversation.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// The host's id for the conversation, which may span several sessions.
    pub conversation: String,
    /// The folder that the agent is in.
    pub cwd: Option<String>,
    /// What happened.
    pub occurrence: Occurrence,
}

/// What happened.
#[derive(Clone, Debug, PartialEq)]
pub enum Occurrence {
    /// The conversation started or was resumed.
    Started,
    /// It started as a copy of another, which the host does not name.
    Forked,
    /// A prompt is about to reach the model.
    Prompt {
        /// The host's id for the turn that it begins.
        turn: Option<String>,
        /// The prompt.
        text: String,
        /// Whether the user wrote it, and not the host.
        is_typed: bool,
    },
    /// A tool is about to run.
    Call {
        /// The host's id for the call.
        id: Option<String>,
        /// The tool's name.
        tool: String,
        /// Its arguments.
        arguments: Object,
    },
    /// A tool has run.
    Result {
        /// The host's id for the call.
        id: Option<String>,
        /// The tool's name.
        tool: String,
        /// The call's arguments, if the host repeats them.
        arguments: Option<Object>,
        /// How it ended.
        status: ExitStatus,
        /// Its output, in the host's own shape.
        output: Value,
        /// Whether the host lets a hook change that output.
        replaceable: bool,
    },
    /// The agent has finished its turn.
    Stopped {
        /// What it last said, which the user has already seen.
        answer: Option<String>,
    },
    /// The conversation ended. It may be resumed.
    Ended(EndReason),
}

/// All that a hook has to say of an event.
#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    /// What the host should do.
    pub response: Response,
    /// What its user should know besides.
    pub warning: Option<String>,
}

impl From<Response> for Reply {
    fn from(response: Response) -> Self {
        Self { response, warning: None }
    }
}

/// What the host should do.
#[derive(Clone, Debug, PartialEq)]
pub enum Response {
    /// What it would do without the hook.
    Proceed,
    /// Go on with these arguments or this output instead.
    Replace(Value),
    /// Ask its user.
    Ask {
        /// Why.
        reason: String,
        /// The arguments to use on a yes, if they differ.
        arguments: Option<Value>,
    },
    /// Stop the prompt or the call, or withhold the output, for this reason. Where the host
    /// cannot, or blocking would make it loop, the user is warned instead.
    Block(String),
}
