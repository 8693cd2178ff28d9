//! Clients that wait for an answer.
//!
//! Another process may give it, so one task watches the store for all of them.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use acs_core::wire::{ApprovalState, ApprovalStatus, Id};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use uuid::Uuid;

use super::{Approval, Held};
use crate::guardian::Parts;
use crate::store::{ApprovalQuery, StoreError};

const LOOK_EVERY: Duration = Duration::from_millis(10);
const LOOKS_PER_TIDYING: usize = 100;

#[derive(Default)]
pub(crate) struct Waiters(Mutex<Room>);

#[derive(Default)]
struct Room {
    /// Dropping one of these wakes those who wait for its approval.
    bells: HashMap<Uuid, watch::Sender<()>>,
    is_watched: bool,
    /// How often everybody has been sent away.
    dismissals: u64,
}

impl Waiters {
    /// Ends every wait now, so that a shutdown need not sit it out.
    pub(crate) fn dismiss(&self) {
        let mut room = self.0.lock();
        room.dismissals += 1;
        room.bells.clear();
    }
}

/// The state of an approval once it is no longer pending, or `patience` is over. `None` unless it
/// exists and `is_own`.
pub(crate) async fn wait(
    parts: &Arc<Parts>,
    id: &Id,
    is_own: impl Fn(&Approval) -> bool,
    patience: Duration,
) -> Result<Option<ApprovalState>, StoreError> {
    let (deadline, dismissals) = (Instant::now() + patience, parts.waiters.0.lock().dismissals);
    loop {
        // An answer that lands after the store is read must find the bell there.
        let mut bell = subscribe(parts, id.uuid());
        let found = Held::by_id(parts.store.as_ref(), id).await?.map(|held| held.approval);
        let Some(approval) = found.filter(&is_own) else { return Ok(None) };
        let now = (parts.clock)();
        let state = approval.at(now).state;
        let left = deadline.saturating_duration_since(Instant::now());
        let is_dismissed = parts.waiters.0.lock().dismissals != dismissals;
        if state.status != ApprovalStatus::Pending || left.is_zero() || is_dismissed {
            return Ok(Some(state));
        }
        let until_expiry = now.duration_until(state.expires_at.instant()).unsigned_abs();
        timeout(left.min(until_expiry), bell.changed()).await.ok();
    }
}

fn subscribe(parts: &Arc<Parts>, id: Uuid) -> watch::Receiver<()> {
    let mut room = parts.waiters.0.lock();
    if !std::mem::replace(&mut room.is_watched, true) {
        tokio::spawn(watch_store(Arc::downgrade(parts)));
    }
    room.bells.entry(id).or_default().subscribe()
}

/// Ends when nobody waits.
async fn watch_store(parts: Weak<Parts>) {
    let mut seen = None;
    for look in (1..=LOOKS_PER_TIDYING).cycle() {
        sleep(LOOK_EVERY).await;
        let Some(parts) = parts.upgrade() else { return };
        let query = seen.map_or(ApprovalQuery::LastChanged, ApprovalQuery::ChangedAfter);
        let changed = parts.store.approvals(query).await;
        let mut room = parts.waiters.0.lock();
        if let Ok(changed) = changed {
            if seen.is_none() {
                // Anything may have happened before the first look.
                room.bells.clear();
            }
            changed.iter().for_each(|found| drop(room.bells.remove(&found.id)));
            seen = changed.iter().map(|found| found.change).max().or(seen).or(Some(0));
        }
        if look == LOOKS_PER_TIDYING {
            room.bells.retain(|_, bell| bell.receiver_count() > 0);
            room.is_watched = !room.bells.is_empty();
            if !room.is_watched {
                return;
            }
        }
    }
}
