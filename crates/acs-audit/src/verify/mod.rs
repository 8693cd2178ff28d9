//! Verifying an export or a live log, in one pass.
//!
//! Memory holds one hash for each level of the tree, and one for each session that has not ended.

mod file;
mod heads;
mod records;
mod report;
mod tree;

use std::sync::Arc;

use acs_core::record::ReceivedHead;
use acs_core::signing::Verifier;

pub use self::file::verify_export;
use self::heads::Heads;
use self::records::Records;
pub use self::report::Report;
use self::tree::Tree;
use crate::log::State;
use crate::storage::{Entry, Storage};
use crate::{Checkpoint, Error, Filter, Log, PROGRESS_INTERVAL, Progress, PublishedKey};

/// Makes a verifier from an export's own word on its signer, or says why it cannot.
pub type KeyReader = fn(&PublishedKey, &[u8]) -> Result<Arc<dyn Verifier>, String>;

/// What an auditor brings.
#[derive(Clone, Default)]
pub struct Expectations {
    /// The keys that may have signed.
    pub keys: Vec<Arc<dyn Verifier>>,
    /// Takes the key from the export instead. That shows only that the file agrees with itself.
    pub key_from_export: Option<KeyReader>,
    /// Checkpoints kept from before. The log must have grown from each.
    pub earlier: Vec<Checkpoint>,
    /// What clients were told. The log must hold each, with the same decision.
    pub heads: Vec<ReceivedHead>,
}

impl Expectations {
    /// Only that this key signed.
    pub fn signed_by(key: Arc<dyn Verifier>) -> Self {
        Self { keys: vec![key], ..Self::default() }
    }
}

impl<S: Storage + ?Sized> Log<S> {
    /// Verifies the stored log up to its stored checkpoint, and changes nothing.
    pub fn verify(&self, expected: &Expectations, progress: Progress<'_>) -> Result<Report, Error> {
        let Some(state) = self.storage.state()? else {
            return Err(
                match self.storage.leaf_hashes(0..1)?.is_empty() && expected.earlier.is_empty() {
                    true => Error::Uncheckable("the store has no checkpoint yet".to_owned()),
                    false => Error::broken("the store's checkpoint has been removed"),
                },
            );
        };
        let (checkpoint, everything) = (State::read(&state)?.checkpoint, Filter::default());
        let mut pass = Pass::new(expected, &everything, progress);
        self.storage
            .entries(&everything, checkpoint.checkpoint.size, &mut |entry| pass.record(&entry))?;
        let mut report = pass.finish(&checkpoint, &expected.keys)?;
        report.not_yet_logged = self.storage.count()?.saturating_sub(report.log_size);
        Ok(report)
    }
}

/// The checks that a live log and an export have in common.
struct Pass<'a> {
    filter: &'a Filter,
    tree: Tree<'a>,
    records: Records,
    heads: Heads<'a>,
    progress: Progress<'a>,
}

impl<'a> Pass<'a> {
    fn new(expected: &'a Expectations, filter: &'a Filter, progress: Progress<'a>) -> Self {
        Self {
            filter,
            tree: Tree::new(&expected.earlier),
            records: Records::new(filter),
            heads: Heads::new(&expected.heads),
            progress,
        }
    }

    fn record(&mut self, entry: &Entry<'_>) -> Result<(), Error> {
        let index = entry.leaf.index;
        self.tree.expect(index)?;
        let link = self.records.check(entry).map_err(|reason| Error::at(index, reason))?;
        link.map_or(Ok(()), |(hash, decision)| self.heads.meet(hash, decision))
            .map_err(|reason| Error::at(index, reason))?;
        if self.records.count.is_multiple_of(PROGRESS_INTERVAL) {
            (self.progress)(self.records.count);
        }
        self.tree.push(0, entry.leaf.hash)
    }

    fn finish(self, checkpoint: &Checkpoint, keys: &[Arc<dyn Verifier>]) -> Result<Report, Error> {
        checkpoint.verify(keys)?;
        let earlier_checkpoints = self.tree.finish(checkpoint, keys)?;
        let heads = self.heads.finish(self.filter, keys)?;
        Ok(Report::new(checkpoint, self.filter, &self.records, earlier_checkpoints, heads))
    }
}
