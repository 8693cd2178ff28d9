//! A step as a ledger is given it, and what comes of examining it.

mod examiner;

use std::collections::BTreeSet;

use acs_core::facts::ToolTraits;
use acs_core::wire::{HookKind, Method};
use serde_json::Value;

pub(crate) use self::examiner::{Examiner, vouches};
use crate::labels;
use crate::ledger::{Ledger, Notes};
use crate::lineage::Lineage;
use crate::print::Key;

/// What a deployment says of its tools and hosts.
pub trait Deployment {
    /// A tool, or a source of knowledge. The output of one that is not described is untrusted.
    fn tool(&self, name: &str) -> Option<ToolTraits>;

    /// Whether links to this host, and mail addresses at it, are trusted whoever names them.
    fn trusts(&self, _host: &str) -> bool {
        false
    }
}

impl<F: Fn(&str) -> Option<ToolTraits>> Deployment for F {
    fn tool(&self, name: &str) -> Option<ToolTraits> {
        self(name)
    }
}

/// A step of a conversation, with or without labels.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step<'a> {
    /// Its session's id.
    pub session: &'a str,
    /// Its own.
    pub id: &'a str,
    /// Its method.
    pub method: &'a Method,
    /// Its payload.
    pub payload: &'a Value,
    /// For a wrapped MCP response, the tool that was called.
    pub tool: Option<&'a str>,
    /// Whether its data is others' whatever its hook says: what a command downloaded, a prompt that
    /// a host made up, or the start of a session whose past is unknown.
    pub is_foreign: bool,
    /// Whether it is a subagent's, whose prompt is its parent's words and not the user's.
    pub is_of_subagent: bool,
    /// Which of the memories that it retrieves were trusted when they were stored.
    pub trusted_memories: BTreeSet<usize>,
}

/// What a ledger makes of a step.
#[derive(Debug)]
#[non_exhaustive]
pub struct Examination {
    /// For a tool call, unless nothing untrusted bears on it.
    pub lineage: Option<Lineage>,
    /// What is wrong with its labels. None of it has raised any trust.
    pub faults: BTreeSet<Fault>,
    /// Whether it stores a memory that owes nothing to others' text.
    pub stores_trusted: bool,
    /// What to remember of it.
    pub notes: Notes,
}

/// Something wrong with a step's labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Fault {
    /// An id came again with other facts.
    #[error("A `provenance_id` is used again with other facts. It keeps the lower trust.")]
    IdReused,
    /// A summary's label leaves out some of what was compacted.
    #[error(
        "The summary's `derived_from` leaves out labels that were compacted. They count anyway."
    )]
    CompactionLineage,
}

impl<'a> Step<'a> {
    /// A step of which nothing is known but what it says.
    pub fn new(session: &'a str, id: &'a str, method: &'a Method, payload: &'a Value) -> Self {
        Self {
            session,
            id,
            method,
            payload,
            tool: None,
            is_foreign: false,
            is_of_subagent: false,
            trusted_memories: BTreeSet::new(),
        }
    }
}

impl Fault {
    /// Its reason code.
    pub fn code(self) -> &'static str {
        match self {
            Self::IdReused => "provenance_id_reused",
            Self::CompactionLineage => "compaction_lineage_mismatch",
        }
    }
}

impl Ledger {
    /// Looks at a step and changes nothing. Its time grows with the step's size alone.
    pub fn examine(&self, key: &Key, deployment: &dyn Deployment, step: &Step<'_>) -> Examination {
        let (notes, faults) = (self.notes(key), BTreeSet::new());
        let mut examiner = Examiner { ledger: self, key, deployment, step, notes, faults };
        let items = labels::items(step.method, step.payload);
        let (mut lineage, mut stores_trusted) = (None, false);
        match step.method {
            Method::Hook(HookKind::ToolCallRequest) => lineage = examiner.hook_call(&items),
            Method::Hook(HookKind::MemoryStore) => {
                stores_trusted = items.iter().all(|item| examiner.is_trusted(item));
            }
            Method::Hook(HookKind::SessionStart | HookKind::AgentTrigger) => examiner.opening(),
            Method::Hook(hook) => {
                items.iter().for_each(|item| examiner.item(*hook, item));
            }
            Method::Mcp(_) => lineage = examiner.mcp(),
            _ => {}
        }
        examiner.index_labels();
        Examination { lineage, faults: examiner.faults, stores_trusted, notes: examiner.notes }
    }
}
