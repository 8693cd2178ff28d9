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

/// Resolves when the connection is to leave, and to `Ok` if a newcomer is waiting for its seat.
pub(super) type Revoked = oneshot::Receiver<()>;
/// By the order of arrival. Dropping one asks its connection to leave.
type Leases = BTreeMap<u64, oneshot::Sender<()>>;

pub(super) struct Seats(Arc<Mutex<Taken>>);

/// One connection's place, until it is dropped.
pub(super) struct Seat {
    taken: Arc<Mutex<Taken>>,
    number: u64,
    is_known: AtomicBool,
    is_busy: AtomicBool,
}

/// While it lasts, a whole request of a stranger's is being answered.
pub(super) struct Busy<'a>(&'a AtomicBool);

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
        let (is_known, is_busy) = Default::default();
        (Seat { taken: Arc::clone(&self.0), number, is_known, is_busy }, revoked)
    }

    /// Asks the oldest stranger to leave, and says whether there was one.
    pub(super) fn dismiss_a_stranger(&self) -> bool {
        let Some((_, lease)) = self.0.lock().strangers.pop_first() else { return false };
        lease.send(()).ok();
        true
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

    pub(super) fn busy(&self) -> Busy<'_> {
        self.is_busy.store(true, Ordering::Relaxed);
        Busy(&self.is_busy)
    }

    /// A stranger that is sending or reading could keep a newcomer waiting just by being slow.
    pub(super) fn is_worth_waiting_for(&self) -> bool {
        self.is_known() || self.is_busy.load(Ordering::Relaxed)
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

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.store(false, Ordering::Relaxed);
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut taken = self.taken.lock();
        taken.strangers.remove(&self.number);
        taken.known.remove(&self.number);
    }
}
