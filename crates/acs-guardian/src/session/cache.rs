//! Sessions in memory, each behind the lock that puts its steps in order.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use acs_core::replay::{Marks, Replayed};
use tokio::sync::{Mutex, OwnedMutexGuard};
use uuid::Uuid;

use super::Session;
use crate::store::{Store, StoreError};

/// A replay of one of this many latest requests is refused before policy runs. An older one is
/// refused by its commit.
const RECENT_REQUESTS: usize = 32;
/// Once another Guardian has moved a session on, it is read afresh for this many steps. A read costs
/// less than deciding twice.
const WARY_STEPS: u8 = 8;

pub(crate) struct Cache {
    slots: parking_lot::Mutex<HashMap<Uuid, Arc<Mutex<Slot>>>>,
    capacity: usize,
}

/// What is in memory of one session. It may be out of date, which the next commit finds out.
#[derive(Default)]
pub(crate) struct Slot {
    id: Uuid,
    session: Option<Session>,
    recent: VecDeque<Marks>,
    /// The version that this Guardian last left it at.
    left_at: Option<i64>,
    wary_steps: u8,
}

impl Cache {
    pub(crate) fn new(capacity: usize) -> Self {
        Self { slots: parking_lot::Mutex::default(), capacity }
    }

    /// Waits for the session's earlier steps.
    pub(crate) fn lock(&self, id: Uuid) -> impl Future<Output = OwnedMutexGuard<Slot>> + use<> {
        let mut slots = self.slots.lock();
        if slots.len() >= self.capacity && !slots.contains_key(&id) {
            // A session costs one read to bring back, so all that are idle can go at once.
            slots.retain(|_, slot| Arc::strong_count(slot) > 1);
        }
        let empty = || Arc::new(Mutex::new(Slot { id, ..Slot::default() }));
        Arc::clone(slots.entry(id).or_insert_with(empty)).lock_owned()
    }
}

impl Slot {
    /// Takes the session out, reading it from the store if need be. A step that does not
    /// [`put`](Self::put) one back, for whatever reason, leaves nothing stale behind.
    pub(crate) async fn take(&mut self, store: &dyn Store) -> Result<Option<Session>, StoreError> {
        if let Some(session) = self.session.take().filter(|_| self.wary_steps == 0) {
            return Ok(Some(session));
        }
        let session = Session::load(store, self.id).await?;
        let has_moved =
            self.left_at.zip(session.as_ref()).is_some_and(|(left, now)| left != now.head.version);
        self.wary_steps = if has_moved { WARY_STEPS } else { self.wary_steps.saturating_sub(1) };
        Ok(session)
    }

    /// Keeps the session as a commit left it, and the marks that the commit used up.
    pub(crate) fn put(&mut self, session: Session, marks: Option<Marks>) {
        self.left_at = Some(session.head.version);
        self.session = Some(session);
        self.recent.truncate(RECENT_REQUESTS - 1);
        marks.into_iter().for_each(|marks| self.recent.push_front(marks));
    }

    pub(crate) fn replayed(&self, marks: &Marks) -> Option<Replayed> {
        self.recent.iter().find_map(|earlier| marks.repeats(earlier))
    }
}
