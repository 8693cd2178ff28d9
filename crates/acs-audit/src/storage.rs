//! What a [`Log`](crate::Log) needs of the place where records are kept.

use std::ops::Range;

use acs_core::wire::Hash;

pub use crate::merkle::Subtree;
use crate::{Error, Filter};

/// Records, and the log over them. Several processes may hold the same storage at once.
///
/// Records and requests are in the form that [`Record::to_stored`](acs_core::record::Record::to_stored)
/// gives, and must come back byte for byte.
pub trait Storage: Send {
    /// The log's state as last appended.
    fn state(&self) -> Result<Option<String>, Error>;

    /// How many records there are, in the log or not yet.
    fn count(&self) -> Result<u64, Error>;

    /// Hands over at most `limit` of the committed records that have no leaf, the oldest first.
    fn unsequenced(&self, limit: u32, each: &mut dyn FnMut(Unsequenced<'_>)) -> Result<(), Error>;

    /// Stores all of `addition` durably, unless the state has changed since it was read.
    fn append(&mut self, addition: &Addition) -> Result<bool, Error>;

    /// Hands over, in order, each of the first `size` entries that `filter` selects.
    fn entries(
        &self,
        filter: &Filter,
        size: u64,
        each: &mut dyn FnMut(Entry<'_>) -> Result<(), Error>,
    ) -> Result<(), Error>;

    /// The hashes of these leaves.
    fn leaf_hashes(&self, leaves: Range<u64>) -> Result<Vec<Hash>, Error>;

    /// The root of a subtree that was among an addition's.
    fn subtree(&self, subtree: Subtree) -> Result<Option<Hash>, Error>;
}

/// A record that has no leaf yet.
#[derive(Clone, Copy, Debug)]
pub struct Unsequenced<'a> {
    /// The storage's own name for it.
    pub key: i64,
    /// The record without its request.
    pub record: &'a str,
    /// The request.
    pub request: Option<&'a str>,
}

/// A record's place in the tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaf {
    /// Its position, from zero.
    pub index: u64,
    /// Its hash.
    pub hash: Hash,
    /// The salted digest of the record's request, if it had one.
    pub request_digest: Option<Hash>,
    /// The salt, until the request is pruned.
    pub salt: Option<[u8; 16]>,
}

/// A record in the log.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    /// Its place in the tree.
    pub leaf: Leaf,
    /// The record without its request.
    pub record: &'a str,
    /// The request, unless it had none or it was pruned.
    pub request: Option<&'a str>,
}

/// One step of a log's growth.
#[derive(Debug)]
pub struct Addition {
    /// The state that it follows from.
    pub previous_state: Option<String>,
    /// The new state, which holds a checkpoint over the new leaves.
    pub state: String,
    /// Each new leaf, with its record's key.
    pub leaves: Vec<(i64, Leaf)>,
    /// Large subtrees that were completed, kept so that a proof need not recompute them.
    pub subtrees: Vec<(Subtree, Hash)>,
}
