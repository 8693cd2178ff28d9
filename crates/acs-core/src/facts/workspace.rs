//! What a client says of the agent's disk.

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
