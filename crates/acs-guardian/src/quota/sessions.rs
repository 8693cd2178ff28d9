//! The sessions that count against a principal's limit.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use uuid::Uuid;

use crate::session::{Phase, Session};
use crate::store::{Store, StoreError};

/// Many hosts never end a session, so one stops counting after one or two of these.
const LIFETIME: Duration = Duration::from_secs(300);
/// The most reads of the store that a handshake at the limit can cause.
const LOOKUPS: usize = 16;

pub(crate) struct OpenSessions {
    limit: usize,
    counted: Mutex<Counted>,
}

struct Counted {
    opened_at: BTreeMap<Uuid, Instant>,
    swept_at: Instant,
    last_looked_up: Uuid,
}

impl OpenSessions {
    pub(super) fn new(limit: usize, now: Instant) -> Self {
        let counted =
            Counted { opened_at: BTreeMap::new(), swept_at: now, last_looked_up: Uuid::nil() };
        Self { limit, counted: Mutex::new(counted) }
    }

    /// Only the store knows of a session that has ended at another replica. At the limit it is asked
    /// about a few, and the next handshake goes on from there.
    pub(crate) async fn has_room(
        &self,
        store: &dyn Store,
        now: Instant,
    ) -> Result<bool, StoreError> {
        for _ in 0..LOOKUPS.min(self.limit) {
            if !self.is_full(now) {
                break;
            }
            let Some(id) = self.counted.lock().next_in_turn() else { break };
            let session = Session::load(store, id).await?;
            if session.is_none_or(|session| session.state.phase == Phase::Ended) {
                self.ended(id);
            }
        }
        Ok(!self.is_full(now))
    }

    pub(crate) fn opened(&self, session: Uuid, now: Instant) {
        self.counted.lock().opened_at.insert(session, now);
    }

    pub(crate) fn ended(&self, session: Uuid) {
        self.counted.lock().opened_at.remove(&session);
    }

    fn is_full(&self, now: Instant) -> bool {
        let mut counted = self.counted.lock();
        if now >= counted.swept_at + LIFETIME {
            counted.opened_at.retain(|_, opened_at| now < *opened_at + LIFETIME);
            counted.swept_at = now;
        }
        counted.opened_at.len() >= self.limit
    }
}

impl Counted {
    fn next_in_turn(&mut self) -> Option<Uuid> {
        let later = self.opened_at.range((Excluded(self.last_looked_up), Unbounded));
        let (&id, _) = later.chain(&self.opened_at).next()?;
        self.last_looked_up = id;
        Some(id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_that_never_ends_stops_counting_within_ten_minutes() {
        let start = Instant::now();
        let (sessions, at) = (OpenSessions::new(1, start), |s| start + Duration::from_secs(s));
        sessions.opened(Uuid::new_v4(), at(1));
        assert_eq!([1, 300, 599, 600].map(|s| sessions.is_full(at(s))), [true, true, true, false]);
    }
}
