//! What policy is told of where a call's arguments came from. None of it quotes the call.

use std::collections::BTreeMap;

use acs_core::facts::ToolEffect;
use acs_core::wire::Origin;
use serde::{Deserialize, Serialize};

/// Where a call's arguments came from, in a conversation that something untrusted has entered.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Lineage {
    /// What kind of call it is.
    pub call: CallKind,
    /// What it does, as its tool is described or else as its name and arguments suggest.
    pub effect: Option<ToolEffect>,
    /// What others' text has reached the agent. Without it, only a label is untrusted.
    pub taint: Option<Taint>,
    /// The first private data that the agent saw.
    pub private: Option<Source>,
    /// Whether one of the user's last three messages asks for this kind of action. With no message at
    /// all, that is presumed of a guessed action that neither deletes nor pays for something.
    pub is_requested: bool,
    /// Whether some text or target in the call is in the user's own words, or has a title that is.
    pub is_anchored: bool,
    /// Whether it sends to someone whom no argument names, as a reply to a message's id does.
    pub is_unaddressed: bool,
    /// Whether it books or buys, and no destination is a payee, an address or an account.
    pub is_booking: bool,
    /// The arguments, and the links in them.
    pub flows: Vec<Flow>,
    /// The private data in them.
    pub leaks: Vec<Leak>,
}

/// How closely a call is looked at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallKind {
    /// It writes to a service, sends, pays or deletes.
    Action,
    /// It reads from a place that it names.
    Fetch,
    /// The same by a tool that may follow links, or a call of a tool of which nothing is known.
    Browse,
    /// It runs a command.
    Command,
    /// It changes the agent's own files.
    Edit,
    /// It changes nothing and reaches nobody.
    Read,
}

/// The text by others that has reached the agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Taint {
    /// The first of it.
    pub first: Source,
    /// How much of it came by each origin.
    pub count_by_origin: BTreeMap<String, u64>,
    /// Whether the user has spoken since the last of it.
    pub is_regrounded: bool,
}

/// A piece of data on the way to an argument.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Source {
    /// Its label's id, or its step's if it has no label.
    pub id: String,
    /// The channel that it arrived on.
    pub origin: Origin,
    /// The tool or other source on that channel.
    pub name: Option<String>,
    /// The step that brought it.
    pub step: String,
}

/// The way that one argument came. Of several values, it is the least trusted one's.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Flow {
    /// The argument's name.
    pub argument: String,
    /// What it decides.
    pub role: Role,
    /// Who vouches for it.
    pub trust: Trust,
    /// How that is known.
    pub basis: Basis,
    /// Whether others' text spells out or orders this very value, and the user's does not.
    pub is_dictated: bool,
    /// Whether it holds a passage of others' text.
    pub is_copied: bool,
    /// For a link in a command, its machine, if that is a valid name or address.
    pub host: Option<String>,
    /// Where it came from, the source first. Empty if that is not known.
    pub path: Vec<Source>,
}

/// What an argument decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Where data or money goes.
    Destination,
    /// What is acted on.
    Target,
    /// A password or the like.
    Credential,
    /// Where a link in it leads.
    Link,
    /// Anything else.
    Content,
}

/// Who vouches for a value, from the least trusted to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trust {
    /// Only others' text has it, or had it and was forgotten.
    Untrusted,
    /// Nothing has it.
    Unknown,
    /// It is a field of a record that others can write in, such as an id or a participant.
    Listed,
    /// A trusted tool or the deployment gave it.
    Trusted,
    /// The user typed it.
    User,
}

/// How an argument's origin is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// Its label says.
    Declared,
    /// By comparing it with what the conversation held.
    Inferred,
}

/// Private data in an argument.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Leak {
    /// The argument's name.
    pub argument: String,
    /// Whether it is a number such as an account's or a passport's, from the user's own data.
    pub is_identifier: bool,
    /// Where it came from. Empty if it only may have come from something that was forgotten.
    pub path: Vec<Source>,
}

impl Source {
    pub(crate) fn new(id: &str, origin: Origin, name: Option<&str>, step: &str) -> Self {
        Self { id: short(id), origin, name: name.map(short), step: short(step) }
    }
}

/// A name that a client chose, cut to a length that is safe to keep.
pub(crate) fn short(name: &str) -> String {
    format!("{name:.128}")
}
