//! Numbering records, and signing the tree over them.
//!
//! Leaves are only ever stored together with a checkpoint that covers them, and a checkpoint is
//! only ever built on one whose signature holds. Where there is none to trust, the new checkpoint
//! says how many records it took as it found them.

use std::sync::Arc;

use acs_core::signing::{OwnKey, SigningFailed, Verifier};
use acs_core::wire::Hash;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::merkle::{Frontier, Subtree};
use crate::storage::{Addition, Leaf, Storage};
use crate::{Checkpoint, Error, FORMAT_VERSION, TreeHead, leaf};

/// Records numbered at a time. Storing their leaves holds up a Guardian's commits.
const BATCH: u32 = 2048;
/// Subtrees from this level up are stored. A smaller one is recomputed from at most 32 leaves.
const STORED_LEVEL: u32 = 6;

/// One append-only log over all of a storage's records.
pub struct Log<S> {
    /// The last that this process saw, which the stored state must never fall behind.
    seen: Option<TreeHead>,
    pub(crate) storage: S,
}

/// What a log is signed with.
#[derive(Clone)]
pub struct Keys {
    /// Signs new checkpoints.
    pub current: Arc<dyn OwnKey>,
    /// May have signed the stored one, before a rotation.
    pub earlier: Vec<Arc<dyn Verifier>>,
    /// May have signed it too, but others may hold them: revoked keys, and shared secrets. The log
    /// goes on from such a checkpoint, and counts its records as [adopted](TreeHead::adopted).
    pub doubtful: Vec<Arc<dyn Verifier>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct State {
    pub(crate) checkpoint: Checkpoint,
    frontier: Frontier,
}

impl Keys {
    /// A key that has never been rotated.
    pub fn only(current: Arc<dyn OwnKey>) -> Self {
        Self { current, earlier: Vec::new(), doubtful: Vec::new() }
    }

    pub(crate) fn trusted(&self) -> Vec<Arc<dyn Verifier>> {
        [Arc::clone(&self.current) as Arc<dyn Verifier>]
            .into_iter()
            .chain(self.earlier.iter().cloned())
            .collect()
    }
}

impl<S: Storage> Log<S> {
    /// The log that `storage` holds, or a new one.
    pub fn new(storage: S) -> Self {
        Self { seen: None, storage }
    }

    /// The storage, to add records to.
    pub fn storage_mut(&mut self) -> &mut S {
        &mut self.storage
    }

    /// Brings every committed record into the log, and gives the checkpoint that covers them. If
    /// the stored one does, under the current key, nothing is written.
    pub fn catch_up(&mut self, keys: &Keys) -> Result<Checkpoint, Error> {
        self.grow(keys, false)
    }

    /// The same, but the checkpoint is always a new one, with the present time.
    pub fn checkpoint(&mut self, keys: &Keys) -> Result<Checkpoint, Error> {
        self.grow(keys, true)
    }

    fn grow(&mut self, keys: &Keys, must_be_new: bool) -> Result<Checkpoint, Error> {
        loop {
            let previous_state = self.storage.state()?;
            let previous = previous_state.as_deref().map(State::read).transpose()?;
            let adopted = self.check(previous.as_ref(), keys)?;
            let mut frontier =
                previous.as_ref().map(|state| state.frontier.clone()).unwrap_or_default();
            let mut addition = Addition {
                previous_state,
                state: String::new(),
                leaves: Vec::new(),
                subtrees: Vec::new(),
            };
            self.number(&mut frontier, &mut addition)?;

            let previous = previous.map(|state| state.checkpoint);
            let log_id = match previous {
                Some(standing)
                    if addition.leaves.is_empty()
                        && !must_be_new
                        && standing.signature.key_id == keys.current.id() =>
                {
                    return Ok(standing);
                }
                Some(previous) => previous.checkpoint.log_id,
                None => uuid::Builder::from_random_bytes(random()?).into_uuid(),
            };
            let head = TreeHead {
                version: FORMAT_VERSION,
                log_id,
                size: frontier.size(),
                root: frontier.root(),
                adopted,
                time: jiff::Timestamp::now().into(),
            };
            let state =
                State { checkpoint: Checkpoint::sign(head, keys.current.as_ref())?, frontier };
            addition.state = json!(state).to_string();
            // Another process may have got there first, and then its state is the one to build on.
            if self.storage.append(&addition)? {
                self.seen = Some(state.checkpoint.checkpoint.clone());
                if addition.leaves.len() < BATCH as usize {
                    return Ok(state.checkpoint);
                }
            }
        }
    }

    /// Gives the number of records that no trusted checkpoint vouches for.
    fn check(&self, state: Option<&State>, keys: &Keys) -> Result<u64, Error> {
        let head = state.map(|state| &state.checkpoint.checkpoint);
        let follows = |seen: &TreeHead| {
            head.is_some_and(|head| {
                head.log_id == seen.log_id && (head.size > seen.size || head.root == seen.root)
            })
        };
        if !self.seen.as_ref().is_none_or(follows) {
            return Err(Error::broken("the stored log has been cut short or replaced"));
        }
        match state.map(|state| &state.checkpoint) {
            None => self.storage.count(),
            Some(stored) if stored.verify(&keys.doubtful).is_ok() => self.storage.count(),
            Some(stored) => stored.verify(&keys.trusted()).map(|()| stored.checkpoint.adopted),
        }
    }

    fn number(&self, frontier: &mut Frontier, addition: &mut Addition) -> Result<(), Error> {
        // One secret for the batch spares each record a system call, and no salt gives it away.
        let seed: [u8; 32] = random()?;
        self.storage.unsequenced(BATCH, &mut |unsequenced| {
            let index = frontier.size();
            let request = unsequenced.request.and_then(|request| {
                Some((
                    *Hash::of(&[&seed[..], &index.to_be_bytes()].concat()).0.first_chunk()?,
                    request,
                ))
            });
            let request_digest =
                request.map(|(salt, request)| leaf::request_digest(&salt, request.as_bytes()));
            let hash = leaf::hash(unsequenced.record.as_bytes(), request_digest);
            addition.leaves.push((
                unsequenced.key,
                Leaf { index, hash, request_digest, salt: request.map(|(salt, _)| salt) },
            ));
            frontier.push(0, hash, |subtree, hash| {
                addition.subtrees.extend((subtree.level >= STORED_LEVEL).then_some((subtree, hash)))
            });
        })
    }

    pub(crate) fn root_of(&self, subtree: Subtree) -> Result<Hash, Error> {
        let missing =
            || Error::at(subtree.leaves().start, "the store has lost the hashes that begin here");
        if subtree.level >= STORED_LEVEL {
            return self.storage.subtree(subtree)?.ok_or_else(missing);
        }
        let mut frontier = Frontier::default();
        self.storage
            .leaf_hashes(subtree.leaves())?
            .into_iter()
            .for_each(|hash| frontier.push(0, hash, |_, _| ()));
        (frontier.size() == 1 << subtree.level).then(|| frontier.root()).ok_or_else(missing)
    }
}

impl State {
    pub(crate) fn read(text: &str) -> Result<Self, Error> {
        let state: Self = serde_json::from_str(text)
            .map_err(|_| Error::broken("the stored checkpoint is malformed"))?;
        let head = &state.checkpoint.checkpoint;
        match state.frontier.is_of(head.size, head.root) {
            true => Ok(state),
            false => {
                Err(Error::broken("the stored tree is not the one that its checkpoint covers"))
            }
        }
    }
}

fn random<const N: usize>() -> Result<[u8; N], SigningFailed> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map(|()| bytes).map_err(|_| SigningFailed)
}
