//! What a call does, in terms that hold for every host, tool and spelling.
//!
//! `acs-facts` works these out, and policy reads them under `input.facts`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where the agent works, as the client reports it in `metadata.x_workspace`.
///
/// The Guardian may be on another machine, so this is all it knows of the agent's disk.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Workspace {
    /// The user's home folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub home: Option<String>,
    /// The folder that the agent was given to work in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project_root: Option<String>,
    /// The folder that relative paths start from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// The value of `TMPDIR`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temp_dir: Option<String>,
}

/// What `tools.toml`, or the built-in catalogue, says of the tool being called.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

/// The kind of thing a tool does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

/// One thing that a call would do.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Action {
    /// The standard's name for it, such as `filesystem.delete`.
    pub capability: String,
    /// The program or tool that does it.
    pub program: String,
    /// Whether it reaches everything below its target.
    pub recursive: bool,
    /// What it is done to.
    pub target: Target,
}

/// The object of an [`Action`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    /// The target as the call spells it.
    pub written: String,
    /// The absolute, normalised path, when it can be worked out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Where that is.
    pub place: Place,
}

/// Where a path lies, seen from the project.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// Below the project root.
    Project,
    /// The project root itself, or everything in it.
    ProjectRoot,
    /// Below a temporary folder.
    Temporary,
    /// The user's home, or something in it that is outside the project.
    Home,
    /// The file system's root, or the operating system's folders.
    System,
    /// Any other place outside the project.
    Outside,
    /// It depends on something that only running the command would show.
    Unresolved,
}

/// A string in a payload that holds at least one secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SecretFact {
    /// The JSON Pointer of the string, from the payload's root.
    pub path: String,
    /// What was found, such as `aws_access_key`.
    pub kinds: Vec<String>,
    /// The string with each secret replaced by a marker.
    pub redacted: String,
}
