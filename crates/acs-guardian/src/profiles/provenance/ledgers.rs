//! Ledgers in the store, and their indexes in memory.
//!
//! A ledger is a memo for its head and one for each entry. Memory only ever takes in what has been
//! committed, and a step's commit depends on the head that it read.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use acs_provenance::{Head, Key, Ledger, Notes, Slot};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::{Mutex, OwnedMutexGuard};
use uuid::Uuid;

use super::keys;
use crate::Keyring;
use crate::pipeline::Step;
use crate::session::{MemoKey, Memos};
use crate::store::{Memo, Store, StoreError};

/// About 100 MB.
const CACHED_WEIGHT: usize = 2 << 20;
/// What a ledger costs before it holds anything.
const EMPTY_WEIGHT: usize = 32;

#[derive(Default)]
pub(crate) struct Ledgers {
    by_conversation: parking_lot::Mutex<HashMap<Uuid, Arc<Mutex<Ledger>>>>,
    weight: AtomicUsize,
}

/// A ledger that is as far on as the store's.
pub(super) struct Open {
    pub(super) ledger: OwnedMutexGuard<Ledger>,
    pub(super) key: Key,
    conversation: Uuid,
    signer: String,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    /// The id of the secret that its key derives from.
    signer: String,
    head: Head,
}

impl Ledgers {
    pub(super) async fn open(
        &self,
        store: &dyn Store,
        conversation: Uuid,
        keyring: &Keyring,
        step: &Step,
        memos: &mut Memos<'_>,
    ) -> Result<Open, StoreError> {
        let mut ledger = self.cached(conversation).lock_owned().await;
        let stored: Option<Stored> = memos.get(&MemoKey::LedgerHead { conversation }).await?;
        let earlier = stored.as_ref().map(|stored| stored.signer.as_str());
        let (key, signer) = keys::of_conversation(keyring, step, earlier, conversation)?;
        if let Some(Stored { head, .. }) = stored {
            let (mut entries, before) = (Vec::new(), ledger.weight());
            for slot in ledger.missing(&head) {
                // One that is gone was dropped by a later head, which this step's commit will meet.
                let entry = Memos::new(store).get(&entry_key(conversation, slot)).await?;
                entries.extend(entry.map(|entry| (slot, entry)));
                tokio::task::coop::consume_budget().await;
            }
            ledger.load(head, entries);
            self.weight.fetch_add(ledger.weight().saturating_sub(before), Ordering::Relaxed);
        }
        Ok(Open { ledger, key, conversation, signer })
    }

    fn cached(&self, conversation: Uuid) -> Arc<Mutex<Ledger>> {
        let mut all = self.by_conversation.lock();
        if self.weight.load(Ordering::Relaxed) > CACHED_WEIGHT {
            all.retain(|_, ledger| Arc::strong_count(ledger) > 1);
            self.weight.store(0, Ordering::Relaxed);
        }
        Arc::clone(all.entry(conversation).or_insert_with(|| {
            self.weight.fetch_add(EMPTY_WEIGHT, Ordering::Relaxed);
            Arc::default()
        }))
    }
}

/// The memo that clears a conversation's taint, if it has any.
pub(crate) async fn untainted(
    conversation: Uuid,
    memos: &mut Memos<'_>,
) -> Result<Option<Memo>, StoreError> {
    let key = MemoKey::LedgerHead { conversation };
    let Some(Stored { signer, head }) = memos.get(&key).await? else { return Ok(None) };
    head.without_taint().map(|head| key.set(&Stored { signer, head })).transpose()
}

impl Open {
    /// The memos that add a step to the ledger.
    pub(super) fn memos(&self, notes: &Notes, went_ahead: bool) -> Result<Vec<Memo>, StoreError> {
        let Some(change) = self.ledger.change(notes, went_ahead) else { return Ok(Vec::new()) };
        let conversation = self.conversation;
        let head = Stored { signer: self.signer.clone(), head: change.head };
        let added = change.added.iter().map(|(slot, it)| entry_key(conversation, *slot).set(it));
        let dropped = change.dropped.iter().map(|slot| Ok(entry_key(conversation, *slot).remove()));
        added.chain(dropped).chain([MemoKey::LedgerHead { conversation }.set(&head)]).collect()
    }
}

fn entry_key(conversation: Uuid, slot: Slot) -> MemoKey<'static> {
    MemoKey::LedgerEntry { conversation, slot: json!(slot), number: slot.number() }
}
