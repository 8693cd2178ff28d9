//! What a call does, in terms that hold for every host, tool and spelling.
//!
//! `acs-facts` works these out, and policy reads them under `input.facts`.

mod action;
mod tool;
mod workspace;

use serde::{Deserialize, Serialize};

pub use self::action::{Action, Place, Source, Target, TargetKind};
pub use self::tool::{Sphere, ToolEffect, ToolFacts, ToolTraits};
pub use self::workspace::{Entry, Level, Tightenings, Workspace};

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
