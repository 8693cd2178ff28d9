//! Noticing that the Guardians on one database are not set up alike.
//!
//! Each keeps hashes of what it has in force in one memo, and reads the others' there. No decision
//! depends on this.

use std::collections::BTreeMap;
use std::sync::Weak;
use std::sync::atomic::Ordering;
use std::time::Duration;

use acs_core::json::canonical;
use acs_core::text::printable;
use acs_core::wire::Hash;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use crate::guardian::Parts;
use crate::session::{MemoKey, Memos};
use crate::store::{Commit, Location, StoreError};

const COMPARE_EVERY: Duration = Duration::from_secs(3);
/// A replica that has not been heard of for so long has stopped.
const FORGET_AFTER: SignedDuration = SignedDuration::from_secs(20);

#[derive(Serialize, Deserialize)]
struct Replica {
    seen_at: Timestamp,
    /// By the word for each in a message.
    hashes: BTreeMap<String, Hash>,
}

/// What each replica that differs from this one differs in.
type Differences = BTreeMap<String, Vec<String>>;

/// Runs until the Guardian is closed or dropped.
pub(crate) async fn compare(parts: Weak<Parts>) {
    let is_shared = |it: &Parts| matches!(it.store.location(), Some(Location::Postgres(_)));
    if !Parts::in_service(&parts).is_some_and(|parts| is_shared(&parts)) {
        return;
    }
    let (name, mut reported) = (format!("{:.8}", Uuid::new_v4().to_string()), Differences::new());
    tracing::info!("this is replica {name}");
    while let Some(parts) = Parts::in_service(&parts) {
        // A store that fails is reported by the steps that need it.
        if let Ok(found) = exchange(&parts, &name).await {
            report(&found, &reported);
            parts.differing_replicas.store(found.len() as u64, Ordering::Relaxed);
            reported = found;
        }
        drop(parts);
        tokio::time::sleep(COMPARE_EVERY).await;
    }
}

async fn exchange(parts: &Parts, name: &str) -> Result<Differences, StoreError> {
    let (store, own) = (parts.store.as_ref(), Replica::of(parts));
    let mut memos = Memos::new(store);
    let mut all: BTreeMap<String, Replica> =
        memos.get(&MemoKey::Replicas).await?.unwrap_or_default();
    all.retain(|other, it| other != name && own.seen_at.duration_since(it.seen_at) < FORGET_AFTER);
    let differences = all.iter().map(|(other, it)| (other.clone(), own.differences(it)));
    let found = differences.filter(|(_, parts)| !parts.is_empty()).collect();
    all.insert(name.to_owned(), own);
    let memos_written = vec![MemoKey::Replicas.set_as_it_is(&all)?];
    // After a conflict, the next round is soon enough.
    store.commit(Commit { memos_read: memos.read, memos_written, ..Commit::default() }).await?;
    Ok(found)
}

fn report(found: &Differences, earlier: &Differences) {
    for (other, what) in found.iter().filter(|&(other, what)| earlier.get(other) != Some(what)) {
        let text = format!("replica {other} differs from this one in its {}", what.join(" and "));
        tracing::warn!("{}", printable(&text));
    }
    if found.is_empty() && !earlier.is_empty() {
        tracing::info!("all replicas are set up alike again");
    }
}

impl Replica {
    fn of(parts: &Parts) -> Self {
        let approvers = parts.approvers.accounts().map(|account| (account.name.clone(), account));
        let hashes = [
            ("keys", parts.keys.get().fingerprint()),
            ("policy", parts.policy.get().policy.fingerprint()),
            ("approvers", Hash::of(&canonical(&json!(BTreeMap::from_iter(approvers))))),
        ];
        let hashes = hashes.into_iter().map(|(what, hash)| (what.to_owned(), hash)).collect();
        Self { seen_at: (parts.clock)(), hashes }
    }

    fn differences(&self, other: &Self) -> Vec<String> {
        let differing =
            self.hashes.iter().filter(|&(what, own)| other.hashes.get(what) != Some(own));
        differing.map(|(what, _)| what.clone()).collect()
    }
}
