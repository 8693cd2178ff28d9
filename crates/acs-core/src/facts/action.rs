//! What a call would do, and to what.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
