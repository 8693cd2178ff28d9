//! The memory for large messages that are being read, decided or answered.
//!
//! A body proves nothing until it is whole. When memory is short, the one that has been arriving
//! for longest gives way, so a peer cannot hold any by stalling.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::body::Bytes;
use parking_lot::Mutex;
use tokio::sync::oneshot;

#[derive(Default)]
pub(crate) struct Budget(Arc<Mutex<Ledger>>);

/// One message's part of the budget.
pub(super) struct Room {
    ledger: Arc<Mutex<Ledger>>,
    number: u64,
}

#[derive(Default)]
struct Ledger {
    used: usize,
    entered: u64,
    rooms: BTreeMap<u64, Held>,
}

struct Held {
    bytes: usize,
    /// Only a body that is still arriving has one. Dropping it tells its reader to give up.
    lease: Option<oneshot::Sender<()>>,
}

impl Budget {
    /// An empty room, and what resolves if it is given to a later message.
    pub(super) fn enter(&self) -> (Room, oneshot::Receiver<()>) {
        let (mut ledger, (lease, revoked)) = (self.0.lock(), oneshot::channel());
        ledger.entered += 1;
        let number = ledger.entered;
        ledger.rooms.insert(number, Held { bytes: 0, lease: Some(lease) });
        (Room { ledger: Arc::clone(&self.0), number }, revoked)
    }
}

impl Room {
    /// Whether there is room for so much.
    pub(super) fn grow_to(&self, bytes: usize, capacity: usize) -> bool {
        let mut ledger = self.ledger.lock();
        let Some(own) = ledger.rooms.get_mut(&self.number) else { return false };
        let more = bytes - std::mem::replace(&mut own.bytes, bytes);
        ledger.used += more;
        while ledger.used > capacity {
            let arriving = ledger.rooms.iter().find(|(_, held)| held.lease.is_some());
            let oldest = arriving.map_or(self.number, |(&number, _)| number);
            ledger.release(oldest);
            if oldest == self.number {
                return false;
            }
        }
        true
    }

    /// The body is whole, and gives way no more. Says whether it still had its room.
    pub(super) fn settle(&self) -> bool {
        self.ledger.lock().rooms.get_mut(&self.number).and_then(|own| own.lease.take()).is_some()
    }

    /// Keeps the room until `answer` has been written.
    pub(super) fn pass_to(self, answer: Vec<u8>) -> Bytes {
        struct Holding {
            answer: Vec<u8>,
            _room: Room,
        }

        impl AsRef<[u8]> for Holding {
            fn as_ref(&self) -> &[u8] {
                &self.answer
            }
        }

        Bytes::from_owner(Holding { answer, _room: self })
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        self.ledger.lock().release(self.number);
    }
}

impl Ledger {
    fn release(&mut self, number: u64) {
        self.used -= self.rooms.remove(&number).map_or(0, |held| held.bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_unfinished_body_gives_way_and_a_whole_one_never_does() {
        let budget = Budget::default();
        let [whole, stalled, later, last] = [(); 4].map(|()| budget.enter().0);
        assert!(whole.grow_to(4, 10) && whole.settle() && stalled.grow_to(6, 10));
        assert!(later.grow_to(5, 10) && !stalled.settle() && later.settle());
        assert!(!last.grow_to(2, 10));
        drop(whole);
        assert!(budget.enter().0.grow_to(5, 10));
    }
}
