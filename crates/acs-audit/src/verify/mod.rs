//! Verifying an export or a live log, in one pass.
//!
//! Memory holds one hash for each level of the tree, and one for each session that has not ended.

mod file;
mod heads;
mod records;
mod report;
mod session;
mod tree;

use std::sync::Arc;

use acs_core::record::ReceivedHead;
use acs_core::signing::Verifier;

pub use self::file::verify_export;
use self::heads::Heads;
use self::records::{Outline, Records};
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

impl<S: Storage> Log<S> {
    /// Verifies the stored log up to its stored checkpoint, and changes nothing.
    pub fn verify(&self, expected: &Expectations, progress: Progress<'_>) -> Result<Report, Error> {
        // Clients have been given heads that the sequencer has yet to reach. These are read first,
        // so that one that is sequenced meanwhile is not missed.
        let mut newest = Vec::new();
        if !expected.heads.is_empty() {
            self.storage.unsequenced(u32::MAX, &mut |new| {
                newest.extend(
                    Outline::read(new.record.as_bytes()).and_then(|outline| outline.answered()),
                )
            })?;
        }
        let Some(state) = self.storage.state()? else {
            return Err(
                match self.storage.leaf_hashes(0..1)?.is_empty() && expected.earlier.is_empty() {
                    true => Error::Uncheckable("the store has no checkpoint yet".to_owned()),
                    false => Error::broken("the store's checkpoint has been removed"),
                },
            );
        };
        let (checkpoint, everything) = (State::read(&state)?.checkpoint, Filter::default());
        let mut pass = Pass::new(expected, &expected.keys, &everything, progress)?;
        self.storage
            .entries(&everything, checkpoint.checkpoint.size, &mut |entry| pass.record(&entry))?;
        newest
            .iter()
            .try_for_each(|answered| pass.heads.meet(answered))
            .map_err(|reason| Error::broken(format!("a new record is wrong: {reason}")))?;
        let mut report = pass.finish(&checkpoint)?;
        report.not_yet_logged = self.storage.count()?.saturating_sub(report.log_size);
        Ok(report)
    }
}

/// The checks that a live log and an export have in common.
struct Pass<'a> {
    keys: &'a [Arc<dyn Verifier>],
    filter: &'a Filter,
    tree: Tree<'a>,
    records: Records,
    heads: Heads<'a>,
    progress: Progress<'a>,
}

impl<'a> Pass<'a> {
    fn new(
        expected: &'a Expectations,
        keys: &'a [Arc<dyn Verifier>],
        filter: &'a Filter,
        progress: Progress<'a>,
    ) -> Result<Self, Error> {
        let (tree, heads) = (Tree::new(&expected.earlier, keys)?, Heads::new(&expected.heads));
        Ok(Self { keys, filter, tree, records: Records::new(filter), heads, progress })
    }

    fn record(&mut self, entry: &Entry<'_>) -> Result<(), Error> {
        let index = entry.leaf.index;
        self.tree.expect(index)?;
        if let Some(answered) =
            self.records.check(entry).map_err(|reason| Error::at(index, reason))?
        {
            self.heads.meet(&answered).map_err(|reason| Error::at(index, reason))?;
        }
        if self.records.count.is_multiple_of(PROGRESS_INTERVAL) {
            (self.progress)(self.records.count);
        }
        self.tree.push(0, entry.leaf.hash)
    }

    fn finish(self, checkpoint: &Checkpoint) -> Result<Report, Error> {
        checkpoint.verify(self.keys)?;
        let pinned = self.tree.finish(checkpoint)?;
        let heads = self.heads.finish(self.filter, self.keys)?;
        Ok(Report::new(checkpoint, self.filter, &self.records, pinned, heads))
    }
}
