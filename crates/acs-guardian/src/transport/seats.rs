//! Which connection leaves when a listener is full.
//!
//! A connection is a stranger's until it has shown a client certificate or carried an authentic
//! request. A new one displaces only the oldest stranger. Known ones displace each other before they
//! have every seat, so that a newcomer can always prove itself.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::metrics::{CutOff, Metrics};

/// One seat in so many is kept for strangers.
const STRANGERS_PART: usize = 8;

/// Resolves when the connection is to leave.
pub(super) type Revoked = oneshot::Receiver<()>;
/// By the order of arrival. Dropping one asks its connection to leave.
type Leases = BTreeMap<u64, oneshot::Sender<()>>;

pub(super) struct Seats(Arc<Mutex<Taken>>);

/// One connection's place, until it is dropped.
pub(super) struct Seat {
    taken: Arc<Mutex<Taken>>,
    number: u64,
    is_known: AtomicBool,
}

#[derive(Default)]
struct Taken {
    arrivals: u64,
    strangers: Leases,
    known: Leases,
    most_known: usize,
}

impl Seats {
    pub(super) fn new(limit: usize) -> Self {
        let most_known = limit - limit.div_ceil(STRANGERS_PART);
        Self(Arc::new(Mutex::new(Taken { most_known, ..Taken::default() })))
    }

    pub(super) fn take(&self) -> (Seat, Revoked) {
        let (mut taken, (lease, revoked)) = (self.0.lock(), oneshot::channel());
        taken.arrivals += 1;
        let number = taken.arrivals;
        taken.strangers.insert(number, lease);
        (Seat { taken: Arc::clone(&self.0), number, is_known: AtomicBool::new(false) }, revoked)
    }

    /// Asks the oldest stranger to leave, and says whether there was one.
    pub(super) fn dismiss_a_stranger(&self) -> bool {
        self.0.lock().strangers.pop_first().is_some()
    }

    pub(super) fn dismiss_all(&self) {
        let mut taken = self.0.lock();
        taken.strangers.clear();
        taken.known.clear();
    }
}

impl Seat {
    pub(super) fn is_known(&self) -> bool {
        self.is_known.load(Ordering::Relaxed)
    }

    pub(super) fn make_known(&self, metrics: &Metrics) {
        self.is_known.store(true, Ordering::Relaxed);
        let mut taken = self.taken.lock();
        let Some(lease) = taken.strangers.remove(&self.number) else { return };
        taken.known.insert(self.number, lease);
        if taken.known.len() > taken.most_known {
            taken.known.pop_first();
            drop(taken);
            metrics.cut_off(CutOff::Crowded, &"too many clients are connected");
        }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut taken = self.taken.lock();
        taken.strangers.remove(&self.number);
        taken.known.remove(&self.number);
    }
}
