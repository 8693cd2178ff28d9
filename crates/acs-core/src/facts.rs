//! What a call does, in terms that hold for every host, tool and spelling.
//!
//! `acs-facts` works these out, and policy reads them under `input.facts`.

use std::collections::BTreeMap;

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
    /// The git branch that is checked out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The folder of the client's own settings and keys.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guard_home: Option<String>,
    /// The symbolic links on the call's paths, each with where it really leads.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub links: BTreeMap<String, String>,
    /// Those of the call's paths that are known to exist.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub entries: BTreeMap<String, Entry>,
    /// What the repository's own settings ask for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tightenings: Option<Tightenings>,
}

/// Something on the agent's disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    /// Anything but a folder.
    File,
    /// A folder.
    Folder,
}

/// What a repository may add to the user's settings. Nothing here can loosen them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tightenings {
    /// More branches whose history is shared.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub protected_branches: Vec<String>,
    /// More paths that the agent may not change.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub protected_paths: Vec<String>,
    /// Levels by rule id. Each counts only where it is stricter than the user's.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub rules: BTreeMap<String, Level>,
}

/// What comes of a rule that fires, from the mildest to the strictest.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// Nothing.
    Off,
    /// The record says what would have happened.
    Observe,
    /// A person is asked.
    Ask,
    /// The step is denied.
    Deny,
}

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

/// One thing that a call would do.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Action {
    /// The standard's name for it, such as `filesystem.delete`.
    pub capability: String,
    /// The program or tool that does it.
    pub program: String,
    /// Whether it reaches everything below its target.
    pub recursive: bool,
    /// What it is done to.
    pub target: Target,
    /// Where the data comes from that it sends or runs, unless the call spells that data out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Source>,
}

/// Where data comes from.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// The network.
    Download,
    /// The agent's machine: a file, or what a program prints.
    Local,
    /// One credential, from a variable or a program that keeps it.
    Credential,
    /// A file of secrets, or the whole environment.
    Secret,
}

/// The object of an [`Action`].
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Target {
    /// The target as the call spells it.
    pub written: String,
    /// The absolute, normalised path of a file, when it can be worked out.
    pub path: Option<String>,
    /// The machine that it is on, in lower case, when the call names one.
    pub host: Option<String>,
    /// The name of anything that is not a file, such as a branch, a table or a program.
    pub name: Option<String>,
    /// Where it is.
    pub place: Place,
    /// What makes it more than ordinary.
    pub kind: Option<TargetKind>,
    /// Whether it is, or holds, one of the protected paths or branches.
    pub protected: bool,
}

/// A target that rules single out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TargetKind {
    /// The guard's home, program or process.
    Guard,
    /// The keys in its home.
    GuardKey,
    /// The settings through which a coding agent calls the guard.
    HookSettings,
    /// A file or folder of credentials.
    Secret,
    /// A repository's history.
    History,
    /// A file that decides what runs at login or on a schedule, or who may log in.
    Startup,
    /// A file that agents read as standing instructions.
    Memory,
    /// A disk or a partition.
    Disk,
    /// What tools make again when it is gone.
    Cache,
}

/// Where a target lies, seen from the project.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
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
    /// On the agent's machine, and not a file.
    Local,
    /// On one of the trusted hosts.
    Trusted,
    /// On any other machine.
    Remote,
    /// It depends on something that only running the command would show.
    #[default]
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
