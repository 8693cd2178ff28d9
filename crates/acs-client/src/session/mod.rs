//! One session's protocol, with no I/O, clock or randomness of its own.
//!
//! Use this to drive a session from an event loop that the two clients do not fit. A [`Session`]
//! can be stored between steps, as a host's hooks need.

mod absence;
mod exchange;
mod handshake;
mod ping;
mod settled;
mod signing;
mod step;
mod verdict;
mod wait;

use std::collections::BTreeMap;
use std::sync::Arc;

use acs_core::wire::{
    AgbomSnapshot, EndReason, FailureClass, Hash, Id, Method, Profile, ServerHello, SessionEnd,
    SessionSummary,
};
use serde::{Deserialize, Serialize};

pub use self::absence::{is_absence, is_reason_to_move};
pub use self::exchange::{Outgoing, Stamp};
pub use self::handshake::Handshake;
pub use self::ping::Ping;
pub use self::settled::Settled;
use self::signing::Signing;
pub use self::step::{Begun, InFlight};
pub use self::wait::Wait;
use crate::Config;
use crate::profiles::inventory::Listed;
use crate::profiles::labels::Labels;

/// An open session.
#[derive(Debug, Serialize, Deserialize)]
pub struct Session {
    id: Id,
    /// Absent in a session that started unguarded.
    terms: Option<ServerHello>,
    signing: Signing,
    /// Absent when a lost answer or overlapping steps leave it in doubt.
    head: Option<Hash>,
    /// The open turns, the innermost last.
    turns: Vec<String>,
    steps: u64,
    failures: BTreeMap<FailureClass, u64>,
    /// What the configured inventory has since been replaced with.
    #[serde(default)]
    pub(crate) inventory: Listed,
    /// The Guardian is known to hold the present inventory.
    #[serde(default)]
    pub(crate) has_told_inventory: bool,
    /// What the model has seen so far.
    #[serde(default)]
    labels: Labels,
    /// Each step in flight holds a clone, so that one that is abandoned stops counting.
    #[serde(skip)]
    in_flight: Arc<()>,
}

impl Session {
    /// The session's id.
    pub fn id(&self) -> &Id {
        &self.id
    }

    /// What the Guardian agreed to. `None` in a session that started unguarded.
    pub fn terms(&self) -> Option<&ServerHello> {
        self.terms.as_ref()
    }

    /// The methods that `config` offers and the Guardian does not look at.
    pub fn unevaluated(&self, config: &Config) -> Vec<Method> {
        config
            .methods()
            .filter(|method| !self.terms.as_ref().is_some_and(|terms| terms.evaluates(method)))
            .collect()
    }

    /// The innermost open turn.
    pub fn turn(&self) -> Option<&str> {
        self.turns.last().map(String::as_str)
    }

    /// The inventory, if the Guardian keeps one and may not have it. Guard it after the session's
    /// start and before any other step, and then call [`inventory_was_taken`](Self::inventory_was_taken).
    pub fn owed_snapshot(&self, config: &Config) -> Option<AgbomSnapshot> {
        let is_owed = !self.has_told_inventory && self.keeps_inventory();
        is_owed.then(|| self.inventory.snapshot(config)).flatten()
    }

    /// Notes that the Guardian allowed the owed snapshot.
    pub fn inventory_was_taken(&mut self) {
        self.has_told_inventory = true;
    }

    pub(crate) fn keeps_inventory(&self) -> bool {
        self.terms.as_ref().is_some_and(|terms| {
            terms.profiles_accepted.contains(&Profile::Inspect)
                && terms.evaluates(&Method::AgbomSnapshot)
        })
    }

    /// The payload that ends the session, with its count of failures.
    pub fn ending(&self, reason: EndReason) -> SessionEnd {
        let summary = SessionSummary {
            step_count: Some(self.steps),
            decision_failures: Some(self.failures.clone()),
            ..SessionSummary::default()
        };
        SessionEnd {
            reason,
            summary: Some(summary),
            final_chain_hash: self.head.map(|head| head.to_string()),
        }
    }

    /// A copy that knows nothing of the steps in flight.
    pub fn snapshot(&self) -> Self {
        let Self {
            id,
            terms,
            signing,
            head,
            turns,
            steps,
            failures,
            inventory,
            has_told_inventory,
            labels,
            in_flight: _,
        } = self;
        Self {
            id: id.clone(),
            terms: terms.clone(),
            signing: *signing,
            head: *head,
            turns: turns.clone(),
            steps: *steps,
            failures: failures.clone(),
            inventory: inventory.clone(),
            has_told_inventory: *has_told_inventory,
            labels: labels.clone(),
            in_flight: Arc::default(),
        }
    }
}
