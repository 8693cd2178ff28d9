//! What all hosts' events and replies have in common.

use acs_core::wire::{CompactionTrigger, EndReason, ExitStatus, Object, TurnOutcome};
use serde_json::Value;

/// Something that happened in a conversation.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// What the host calls it.
    pub name: &'static str,
    /// What a reply to it can do.
    pub powers: Powers,
    /// Where it happened.
    pub setting: Setting,
    /// What happened.
    pub occurrence: Occurrence,
}

/// Where something happened, and to whom.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Setting {
    /// The host's id for the conversation, which may span several sessions.
    pub conversation: String,
    /// The folder that the agent is in.
    pub cwd: Option<String>,
    /// The folder that the host has open, if it tells that from `cwd`.
    pub root: Option<String>,
    /// The subagent, unless it is the main agent.
    pub subagent: Option<Subagent>,
    /// The model, if the host says.
    pub model: Option<Model>,
    /// The MCP servers that the host says it has.
    pub servers: Vec<String>,
}

/// A subagent, as far as its host names it.
#[derive(Clone, Debug, PartialEq)]
pub struct Subagent {
    /// The host's id for it.
    pub id: Option<String>,
    /// What sort it is.
    pub kind: String,
    /// Whether its events may come as those of a conversation with its id.
    pub has_own_conversation: bool,
}

/// A language model.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// Its name.
    pub name: String,
    /// Who serves it.
    pub provider: Option<String>,
    /// How many tokens it takes.
    pub context_window: Option<u64>,
}

/// What happened.
#[derive(Clone, Debug, PartialEq)]
pub enum Occurrence {
    /// The conversation or the subagent started.
    Started,
    /// The conversation goes on from where it was left.
    Resumed,
    /// The conversation started as a copy of another, which the host does not name.
    Forked,
    /// A prompt is about to reach the model.
    Prompt {
        /// The host's id for the turn that it begins.
        turn: Option<String>,
        /// What the user wrote.
        typed: Option<String>,
        /// What the host added, such as a file's content or the notice that a task has ended.
        added: Option<String>,
    },
    /// The user called for the skill of this name.
    SkillInvoked(String),
    /// A tool is about to run.
    Call(Call),
    /// A tool has run.
    Result {
        /// Its call.
        call: Call,
        /// How it ended.
        status: ExitStatus,
        /// Its output, in the host's own shape.
        output: Value,
    },
    /// The agent has said this.
    Said(String),
    /// The agent has finished its turn, or the subagent its work.
    Stopped {
        /// What it last said, unless that was an event of its own.
        answer: Option<String>,
        /// How it ended.
        outcome: TurnOutcome,
    },
    /// The context is about to be summarised.
    Compacting(CompactionTrigger),
    /// It has been. The summary is empty if the host does not show it.
    Compacted(String),
    /// The conversation ended. It may be resumed.
    Ended(EndReason),
}

/// A call of a tool.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    /// The host's id for it.
    pub id: Option<String>,
    /// The tool's name. That of an MCP server's is `mcp__SERVER__TOOL` on every host.
    pub tool: String,
    /// Its arguments. With a result, a host may leave them out.
    pub arguments: Option<Object>,
}

/// What a reply can make the host do, besides go on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Powers {
    /// Stop the action, or withhold the output.
    pub block: bool,
    /// Change the arguments or the output.
    pub edit: bool,
    /// Ask its user.
    pub ask: bool,
}

/// All that a hook has to say of an event. It never goes beyond the event's [`Powers`].
#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    /// What the host should do.
    pub response: Response,
    /// What its user should know besides.
    pub warning: Option<String>,
}

/// What the host should do.
#[derive(Clone, Debug, PartialEq)]
pub enum Response {
    /// What it would do without the hook.
    Proceed,
    /// Go on with these arguments, this output or this text instead.
    Replace(Value),
    /// Ask its user.
    Ask {
        /// Why.
        reason: String,
        /// The arguments to use on a yes, if they differ.
        arguments: Option<Value>,
    },
    /// Stop the action, or withhold the output, for this reason.
    Block(String),
}

impl Setting {
    /// The folder to find the project from. A command's own folder is the model's to choose.
    pub fn origin(&self) -> Option<&str> {
        self.root.as_deref().or(self.cwd.as_deref())
    }
}

impl Occurrence {
    /// A conversation's start, from the `source` that hosts give for it.
    pub(crate) fn start(source: Option<&str>) -> Self {
        match source {
            None | Some("startup" | "clear" | "new") => Self::Started,
            Some("fork") => Self::Forked,
            Some(_) => Self::Resumed,
        }
    }

    pub(crate) fn is_start(&self) -> bool {
        matches!(self, Self::Started | Self::Resumed | Self::Forked)
    }
}

impl Call {
    /// The name that policy knows an MCP server's tool by.
    pub(crate) fn mcp_name(server: &str, tool: &str) -> String {
        format!("mcp__{server}__{tool}")
    }

    /// The MCP server, and its own name for the tool.
    pub(crate) fn mcp_parts(&self) -> Option<(&str, &str)> {
        self.tool.strip_prefix("mcp__")?.split_once("__")
    }
}

impl Powers {
    pub(crate) const NONE: Self = Self { block: false, edit: false, ask: false };
    pub(crate) const BLOCK: Self = Self { block: true, ..Self::NONE };
    pub(crate) const EDIT: Self = Self { edit: true, ..Self::BLOCK };
    pub(crate) const ASK: Self = Self { ask: true, ..Self::BLOCK };
    pub(crate) const ALL: Self = Self { ask: true, ..Self::EDIT };
}

impl Reply {
    /// What to say of an event that got no decision: it is blocked, unless that would wedge the host.
    pub fn undecided(event: &Event, cause: &str) -> Self {
        let cause = cause.trim_end_matches('.');
        match event.powers.block && !matches!(event.occurrence, Occurrence::Compacting(_)) {
            true => {
                Response::Block(format!("{cause}. Until that is mended, this is blocked.")).into()
            }
            false => Self::warning(format!("{cause}. Until that is mended, this goes unchecked.")),
        }
    }

    pub(crate) fn warning(text: String) -> Self {
        Self { response: Response::Proceed, warning: Some(text) }
    }
}

impl From<Response> for Reply {
    fn from(response: Response) -> Self {
        Self { response, warning: None }
    }
}
