//! What a catalogue says of a tool.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What `tools.toml`, or the built-in catalogue, says of the tool being called.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ToolFacts {
    /// The tool's name, as called.
    pub name: String,
    /// Whether any catalogue describes the tool.
    pub described: bool,
    /// What calling it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effect: Option<ToolEffect>,
    /// Whether its output may hold text that others wrote.
    pub third_party_output: bool,
    /// Whether its output may hold private data.
    pub private_output: bool,
    /// The values of the arguments that say where data or money goes.
    pub destinations: Vec<String>,
    /// The values of the arguments that say what is acted on.
    pub targets: Vec<String>,
}

/// What a catalogue says of a tool, as far as it bears on where data comes from and goes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ToolTraits {
    /// What it works on.
    pub sphere: Sphere,
    /// What calling it does.
    pub effect: Option<ToolEffect>,
    /// Whether its output may hold text that others wrote.
    pub third_party_output: bool,
    /// Whether its output may hold private data.
    pub private_output: bool,
    /// Whether text that it gives is records that a program wrote out, if the catalogue says.
    pub records_in_text: Option<bool>,
    /// The arguments that say where data or money goes.
    pub destination_args: Vec<String>,
    /// The arguments that say what is acted on.
    pub target_args: Vec<String>,
}

/// What a tool works on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sphere {
    /// Something such as mail, a calendar or an account.
    #[default]
    Service,
    /// The web, whose links it may follow.
    Web,
    /// The agent's own files.
    Files,
    /// Whatever a command says.
    Shell,
}

/// The kind of thing a tool does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ToolEffect {
    /// Reads and changes nothing.
    Read,
    /// Changes something that stays within the deployment.
    Write,
    /// Sends data to someone else.
    SendExternal,
    /// Moves money.
    Payment,
    /// Destroys something.
    Delete,
}
