//! Rebuilding the tree, and holding it against checkpoints on the way.

use std::sync::Arc;

use acs_core::signing::Verifier;
use acs_core::wire::Hash;

use crate::format::Gap;
use crate::merkle::{Frontier, cover};
use crate::{Checkpoint, Error};

pub(super) struct Tree<'a> {
    frontier: Frontier,
    earlier: &'a [Checkpoint],
    /// The earlier checkpoints that the tree has not reached, the smallest last.
    ahead: Vec<&'a Checkpoint>,
    /// The size of one that fell within a gap.
    skipped: Option<u64>,
    /// The size of the largest that held.
    held: u64,
    unverified: u64,
}

/// What the earlier checkpoints showed.
#[derive(Clone, Copy)]
pub(super) struct Pinned {
    /// How many of the first records they cover.
    pub(super) records: u64,
    /// How many of them are signed by a key that was not given.
    pub(super) unverified: u64,
}

impl<'a> Tree<'a> {
    pub(super) fn new(
        earlier: &'a [Checkpoint],
        keys: &[Arc<dyn Verifier>],
    ) -> Result<Self, Error> {
        let mut unverified = 0;
        for checkpoint in earlier {
            // One signed before a rotation is still the auditor's own evidence.
            if !keys.iter().any(|key| key.id() == checkpoint.signature.key_id) {
                unverified += 1;
            } else if checkpoint.verify(keys).is_err() {
                let time = &checkpoint.checkpoint.time;
                return Err(Error::broken(format!(
                    "the earlier checkpoint of {time} has itself been altered: its signature does not hold"
                )));
            }
        }
        let mut ahead: Vec<_> =
            earlier.iter().filter(|earlier| earlier.checkpoint.size > 0).collect();
        ahead.sort_by_key(|earlier| std::cmp::Reverse(earlier.checkpoint.size));
        Ok(Self {
            frontier: Frontier::default(),
            earlier,
            ahead,
            skipped: None,
            held: 0,
            unverified,
        })
    }

    /// The index of the record that must come next.
    pub(super) fn next(&self) -> u64 {
        self.frontier.size()
    }

    pub(super) fn expect(&self, index: u64) -> Result<(), Error> {
        match self.next() {
            next if next == index => Ok(()),
            next => Err(Error::at(
                next,
                format!("it is missing or out of order, and record {index} stands in its place"),
            )),
        }
    }

    pub(super) fn push(&mut self, level: u32, hash: Hash) -> Result<(), Error> {
        self.frontier.push(level, hash, |_, _| ());
        while let Some(Checkpoint { checkpoint: earlier, .. }) =
            self.ahead.pop_if(|earlier| earlier.checkpoint.size <= self.frontier.size())
        {
            if earlier.size < self.frontier.size() {
                self.skipped = Some(earlier.size);
            } else if earlier.root == self.frontier.root() {
                self.held = earlier.size;
            } else {
                let (from, last) = (self.held, earlier.size - 1);
                return Err(Error::broken(format!(
                    "history was rewritten: records {from} to {last} are not those that the checkpoint of {} covers",
                    earlier.time
                )));
            }
        }
        Ok(())
    }

    pub(super) fn skip(&mut self, gap: &Gap) -> Result<(), Error> {
        self.expect(gap.omitted_from)?;
        let subtrees: Vec<_> = cover(gap.omitted_from..gap.omitted_until.min(1 << 62)).collect();
        if subtrees.is_empty() || subtrees.len() != gap.hashes.len() {
            return Err(Error::at(
                gap.omitted_from,
                "the gap that begins here has the wrong number of hashes",
            ));
        }
        subtrees
            .iter()
            .zip(&gap.hashes)
            .try_for_each(|(subtree, &hash)| self.push(subtree.level, hash))
    }

    pub(super) fn finish(
        self,
        Checkpoint { checkpoint: head, .. }: &Checkpoint,
    ) -> Result<Pinned, Error> {
        let size = self.frontier.size();
        if size != head.size {
            return Err(Error::at(
                size.min(head.size),
                format!("the checkpoint covers {} records, and there are {size}", head.size),
            ));
        }
        if self.frontier.root() != head.root {
            return Err(Error::broken(
                "the records are not those that the checkpoint covers: one was changed, and its hash with it",
            ));
        }
        for earlier in self.earlier {
            if earlier.checkpoint.log_id != head.log_id {
                return Err(Error::broken(format!(
                    "the checkpoint of {} is another log's, or the log was replaced",
                    earlier.checkpoint.time
                )));
            }
        }
        if let Some(Checkpoint { checkpoint: later, .. }) = self.ahead.first() {
            return Err(Error::at(
                size,
                format!(
                    "it is missing: this evidence of {} was cut short, or is older than the checkpoint of {}",
                    head.time, later.time
                ),
            ));
        }
        match self.skipped {
            Some(size) => Err(Error::Uncheckable(format!(
                "the checkpoint of size {size} falls among records that this export leaves out; export again, giving that checkpoint"
            ))),
            None => Ok(Pinned { records: self.held, unverified: self.unverified }),
        }
    }
}
