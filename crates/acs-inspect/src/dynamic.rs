//! Changes to an inventory in mid-session.

use acs_core::json::canonical;
use acs_core::wire::{AgbomChanged, AgbomDiff, ChangedComponent, Component, RemovedComponent};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Error, Inventory};

/// What an `agbom/changed` payload announces.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// How the components differ.
    Diff(AgbomDiff),
    /// The next inventory, checked.
    Whole(Inventory),
}

impl Change {
    /// Reads a payload, which must hold just one of the two.
    pub fn from_json(payload: &Value) -> Result<Self, Error> {
        match (payload.get("diff"), payload.get("full_snapshot")) {
            (Some(diff), None) => Ok(Self::Diff(AgbomDiff::deserialize(diff)?)),
            (None, Some(document)) => Inventory::from_json(document).map(Self::Whole),
            _ => Err(Error::AmbiguousChange),
        }
    }
}

impl Inventory {
    /// What turns these components into `next`'s. One that changes its type is removed and added.
    pub fn diff(&self, next: &Self) -> AgbomDiff {
        let mut diff = AgbomDiff::default();
        for old in self.components().filter(|old| next.counterpart(old).is_none()) {
            diff.removed.push(RemovedComponent { id: old.id.clone(), kind: old.kind.to_string() });
        }
        for after in next.new_since(self).cloned() {
            match self.counterpart(&after).cloned() {
                Some(before) => {
                    let (id, kind) = (after.id.clone(), after.kind.to_string());
                    diff.changed.push(ChangedComponent { id, kind, before, after });
                }
                None => diff.added.push(after),
            }
        }
        diff
    }

    /// The inventory that `diff` leads to, checked like any other.
    ///
    /// What the diff removes or changes must be listed as the diff says, and be named only once.
    pub fn apply(&self, diff: &AgbomDiff) -> Result<Self, Error> {
        let mut kept = self.components.clone();
        let mut take = |id: &String, kind: &String| {
            kept.remove(id)
                .filter(|listed| listed.kind.to_string() == *kind)
                .ok_or_else(|| Error::DiffMismatch(id.clone()))
        };
        for RemovedComponent { id, kind } in &diff.removed {
            take(id, kind)?;
        }
        for ChangedComponent { id, kind, before, after } in &diff.changed {
            let listed = take(id, kind)?;
            // By canonical form, in which `1.0` and `1` are one number.
            let is_current = canonical(&json!(before)) == canonical(&json!(listed));
            if !is_current || after.id != listed.id || after.kind != listed.kind {
                return Err(Error::DiffMismatch(id.clone()));
            }
        }
        let new = diff.changed.iter().map(|change| &change.after).chain(&diff.added).cloned();
        Self::new(self.agent.clone(), kept.into_values().chain(new))
    }

    /// The `agbom/changed` payload that announces `next`, unless nothing has changed.
    ///
    /// It holds a diff, or a full snapshot if the agent's own description differs.
    pub fn change_to(&self, next: &Self) -> Option<AgbomChanged> {
        let blank = AgbomChanged::default();
        if self.agent != next.agent {
            return Some(AgbomChanged { full_snapshot: Some(next.to_agbom(None)), ..blank });
        }
        let diff = self.diff(next);
        (!diff.is_empty()).then_some(AgbomChanged { diff: Some(diff), ..blank })
    }

    /// The inventory that an `agbom/changed` payload leads to.
    pub fn after(&self, payload: &Value) -> Result<Self, Error> {
        match Change::from_json(payload)? {
            Change::Diff(diff) => self.apply(&diff),
            Change::Whole(next) => Ok(next),
        }
    }

    fn counterpart(&self, other: &Component) -> Option<&Component> {
        self.get(&other.id).filter(|component| component.kind == other.kind)
    }
}
