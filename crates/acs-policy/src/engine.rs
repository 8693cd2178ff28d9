//! What a policy language must provide.

use std::path::PathBuf;
use std::time::Instant;

use acs_core::json::canonical;
use acs_core::wire::{Hash, PolicyReference};
use serde_json::Value;

use crate::{Finding, Input, Reads, Warning, as_hook};

/// A loaded policy in some language.
pub trait Engine: Send + Sync {
    /// Every rule that fires on `input`. A rule that fails must fail the whole evaluation.
    ///
    /// A rule whose id `is_off` need not be evaluated: what it finds is dropped.
    fn evaluate(
        &self,
        input: &Input<'_>,
        is_off: &dyn Fn(&str) -> bool,
        deadline: Instant,
    ) -> Result<Vec<Finding>, EvaluationError>;

    /// The ids of its rules that exempt the `wrapped` MCP step by its method. They must not catch
    /// it in the shape that it would have `by_hook`.
    fn exempting(
        &self,
        wrapped: &Input<'_>,
        by_hook: &Value,
        deadline: Instant,
    ) -> Result<Vec<String>, EvaluationError> {
        as_hook::exempting(self, wrapped, by_hook, deadline)
    }

    /// The parts of the input that any of its rules may look at.
    fn reads(&self) -> &Reads;

    /// The same, without what is read only for the sake of rules whose id `is_off`.
    fn reads_unless(&self, _is_off: &dyn Fn(&str) -> bool) -> Reads {
        self.reads().clone()
    }

    /// The ids of its rules, or `None` if some are only known once they fire.
    fn rules(&self) -> Option<Vec<&str>>;

    /// A hash of what it was compiled from, if it has one.
    fn version(&self) -> Option<&str> {
        None
    }

    /// Its rules that will not do what they seem to.
    fn warnings(&self) -> Vec<Warning> {
        Vec::new()
    }
}

/// Why a policy reached no result. The step must then be denied.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum EvaluationError {
    /// It ran past its deadline.
    #[error("the policy ran past its deadline")]
    Deadline,
    /// A rule failed.
    #[error("the policy failed: {0}")]
    Failed(String),
}

/// Why a policy cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// A file or folder cannot be read.
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable {
        /// Which.
        path: PathBuf,
        /// Why.
        cause: std::io::Error,
    },
    /// A file is wrong. The message names it, and the line where there is one.
    #[error("{0}")]
    Invalid(String),
}

/// How decisions cite a policy whose files are `content`.
pub(crate) fn cite(policy_id: &str, content: &Value) -> PolicyReference {
    PolicyReference {
        policy_id: Some(policy_id.to_owned()),
        policy_version: Some(format!("sha256:{}", Hash::of(&canonical(content)))),
        ..PolicyReference::default()
    }
}
