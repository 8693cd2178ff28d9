//! The operator's stop button.
//!
//! All halts are one memo, and a second names its revision. Every step is committed on the condition
//! that the revision it was judged under is still the latest, so no halt is missed by even one step,
//! whichever process made it.

use std::fmt;
use std::sync::Arc;

use acs_core::wire::{Id, Timestamp};
use acs_policy::Finding;
use parking_lot::RwLock;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::redaction;
use crate::session::{MemoKey, Memos, State, Terms};
use crate::store::{Memo, Store, StoreError};

pub(crate) const HALTED: &str = "halted";

/// What a halt stops.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// Every session.
    All,
    /// Every session of the agent with this id, and their subagents.
    Agent(String),
    /// A session, its subagents and the sessions that continue it.
    Session(Id),
}

/// A halt that is in force.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Halt {
    /// What it stops.
    pub target: Target,
    /// Why. The agent is told this.
    pub reason: Option<String>,
    /// Since when.
    pub since: Timestamp,
    /// The approver who halted, unless it was somebody on the Guardian's own machine.
    pub by: Option<String>,
}

/// The halts as of one revision.
#[derive(Clone)]
pub(crate) struct Halts {
    pub(crate) revision: Memo,
    pub(crate) list: Vec<Halt>,
}

/// The halts as last read. A commit finds out if they are out of date.
pub(crate) struct CachedHalts(RwLock<Arc<Halts>>);

impl Halts {
    pub(crate) async fn read(store: &dyn Store) -> Result<Self, StoreError> {
        // A list that is newer than its revision only brings a conflict.
        let key = MemoKey::HaltsRevision.hash();
        let revision = Memo { key, value: store.memo(key).await? };
        Ok(Self {
            revision,
            list: Memos::new(store).get(&MemoKey::Halts).await?.unwrap_or_default(),
        })
    }

    /// The memos that make its list the next revision.
    pub(crate) fn to_memos(&self) -> Result<Vec<Memo>, StoreError> {
        Ok(vec![MemoKey::HaltsRevision.set(&Uuid::new_v4())?, MemoKey::Halts.set(&self.list)?])
    }

    /// Why a session's steps are denied, if they are.
    pub(crate) fn finding(&self, terms: &Terms, state: &State) -> Option<Finding> {
        if self.list.is_empty() {
            return None;
        }
        let agent_id = redaction::label(&terms.agent_id);
        let halt = self.list.iter().find(|halt| match &halt.target {
            Target::All => true,
            Target::Agent(id) => {
                *id == agent_id || state.forebears.iter().any(|it| it.agent_id == *id)
            }
            Target::Session(id) => {
                *id == terms.id || state.forebears.iter().any(|it| it.session == id.uuid())
            }
        })?;
        let why = halt.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
        let reason =
            format!("An operator has halted {}{why}. Stop, and tell the user.", halt.target);
        Some(Finding::deny(HALTED, reason))
    }
}

impl CachedHalts {
    pub(crate) fn get(&self) -> Arc<Halts> {
        Arc::clone(&self.0.read())
    }

    pub(crate) async fn refresh(&self, store: &dyn Store) -> Result<(), StoreError> {
        let known = self.get();
        if store.memo(known.revision.key).await? != known.revision.value {
            let halts = Halts::read(store).await?;
            *self.0.write() = Arc::new(halts);
        }
        Ok(())
    }
}

impl Default for CachedHalts {
    fn default() -> Self {
        let none = Halts { revision: MemoKey::HaltsRevision.remove(), list: Vec::new() };
        Self(RwLock::new(Arc::new(none)))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.write_str("all agents"),
            Self::Agent(id) => write!(f, "the agent `{id}`"),
            Self::Session(id) => write!(f, "session {id}"),
        }
    }
}
