//! A storage that keeps nothing on disk.

use std::collections::HashMap;
use std::ops::Range;

use acs_core::record::Record;
use acs_core::wire::{Hash, Timestamp};

use crate::storage::{Addition, Entry, Leaf, Storage, Subtree, Unsequenced};
use crate::{Error, Filter};

/// Records and their log, in memory.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    records: Vec<(Record, String, Option<String>)>,
    leaves: Vec<Leaf>,
    subtrees: HashMap<Subtree, Hash>,
    state: Option<String>,
}

impl Memory {
    /// Adds a record, which the next checkpoint will cover.
    pub fn push(&mut self, record: Record) {
        let (stored, request) = record.to_stored();
        self.records.push((record, stored, request));
    }
}

impl Storage for Memory {
    fn state(&self) -> Result<Option<String>, Error> {
        Ok(self.state.clone())
    }

    fn count(&self) -> Result<u64, Error> {
        Ok(self.records.len() as u64)
    }

    fn unsequenced(&self, limit: u32, each: &mut dyn FnMut(Unsequenced<'_>)) -> Result<(), Error> {
        for (key, (_, record, request)) in
            (0..).zip(&self.records).skip(self.leaves.len()).take(limit as usize)
        {
            each(Unsequenced { key, record, request: request.as_deref() });
        }
        Ok(())
    }

    fn append(&mut self, addition: &Addition) -> Result<bool, Error> {
        let is_current = self.state == addition.previous_state;
        if is_current {
            self.leaves.extend(addition.leaves.iter().map(|(_, leaf)| leaf));
            self.subtrees.extend(addition.subtrees.iter().copied());
            self.state = Some(addition.state.clone());
        }
        Ok(is_current)
    }

    fn entries(
        &self,
        filter: &Filter,
        size: u64,
        each: &mut dyn FnMut(Entry<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut selected = self
            .leaves
            .iter()
            .zip(&self.records)
            .filter(|(leaf, (record, ..))| leaf.index < size && selects(filter, record));
        selected.try_for_each(|(&leaf, (_, record, request))| {
            each(Entry { leaf, record, request: request.as_deref() })
        })
    }

    fn leaf_hashes(&self, leaves: Range<u64>) -> Result<Vec<Hash>, Error> {
        Ok(leaves
            .filter_map(|index| self.leaves.get(usize::try_from(index).ok()?))
            .map(|leaf| leaf.hash)
            .collect())
    }

    fn subtree(&self, subtree: Subtree) -> Result<Option<Hash>, Error> {
        Ok(self.subtrees.get(&subtree).copied())
    }
}

fn selects(filter: &Filter, record: &Record) -> bool {
    let is_before = |limit: &Timestamp| record.recorded_at.instant() < limit.instant();
    filter.session.is_none_or(|session| session == record.session_id.uuid())
        && filter.agent.as_ref().is_none_or(|agent| *agent == record.agent_id)
        && filter.request.is_none_or(|request| request == record.request_id.uuid())
        && !filter.since.as_ref().is_some_and(is_before)
        && filter.until.as_ref().is_none_or(is_before)
}
