//! Each principal's share of a Guardian, so that one runaway agent cannot starve the others.
//!
//! It is counted in memory, so each replica grants the whole share. Whoever overhears a request can
//! send it again, so a step is paid for only once the store has taken it as new.

mod sessions;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock};
use tokio::sync::Semaphore;
use uuid::Uuid;

use self::sessions::OpenSessions;
use crate::Limits;

/// A principal may send this much of its rate at once.
const BURST: Duration = Duration::from_secs(1);
/// An eighth of Tokio's default pool for blocking work.
const THREADS: usize = 64;
/// A wait leaves nothing in the store, so this many are remembered, and at most as many again.
const REMEMBERED_WAITS: usize = 8192;

/// It has an entry for each principal that has sent an authentic request.
pub(crate) struct Quotas {
    limits: Limits,
    shares: RwLock<HashMap<Arc<str>, Arc<Share>>>,
}

/// What one principal may use, and is using.
pub(crate) struct Share {
    /// How much of its rate one request takes.
    price: Duration,
    most_in_flight: usize,
    usage: Mutex<Usage>,
    pub(crate) sessions: OpenSessions,
    /// For its steps' long computations.
    pub(crate) threads: Arc<Semaphore>,
}

/// A request's session and its `request_id`.
pub(crate) type RequestKey = [Uuid; 2];

/// Why a request is not let in. That costs its principal nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unadmitted {
    /// It has been let in already.
    Repeated,
    Exceeded(Exceeded),
}

/// The share that a principal has used up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exceeded {
    Rate,
    OpenSteps,
    OpenSessions,
}

/// Counts as a step in flight until it is dropped.
pub(crate) struct StepTicket<'a> {
    share: &'a Share,
    request: RequestKey,
    committed_at: Option<Instant>,
}

/// Waits are counted apart, since an approver's slowness must not stop the other steps.
pub(crate) struct WaitTicket<'a>(&'a Share);

struct Usage {
    /// When the requests so far would all have been let through at an even pace.
    paid_until: Instant,
    last_paid_at: Instant,
    steps: HashSet<RequestKey>,
    waits: usize,
    /// The latest, and those before them.
    past_waits: [HashSet<RequestKey>; 2],
}

impl Quotas {
    pub(crate) fn new(limits: Limits) -> Self {
        Self { limits, shares: RwLock::default() }
    }

    pub(crate) fn share(&self, principal: &str) -> Arc<Share> {
        if let Some(share) = self.shares.read().get(principal) {
            return Arc::clone(share);
        }
        let unused = || Arc::new(Share::new(&self.limits, Instant::now()));
        Arc::clone(self.shares.write().entry(principal.into()).or_insert_with(unused))
    }
}

impl Share {
    fn new(limits: &Limits, now: Instant) -> Self {
        let rate = u64::from(limits.principal_steps_per_second.max(1));
        let (steps, past_waits) = Default::default();
        Self {
            price: Duration::from_nanos(1_000_000_000_u64.div_ceil(rate)),
            most_in_flight: limits.principal_open_steps as usize,
            usage: Mutex::new(Usage {
                paid_until: now,
                last_paid_at: now,
                steps,
                waits: 0,
                past_waits,
            }),
            sessions: OpenSessions::new(limits.principal_open_sessions, now),
            threads: Arc::new(Semaphore::new(THREADS)),
        }
    }

    pub(crate) fn admit_step(
        &self,
        request: RequestKey,
        now: Instant,
    ) -> Result<StepTicket<'_>, Unadmitted> {
        let mut usage = self.usage.lock();
        self.check(&usage, usage.steps.len(), now).map_err(Unadmitted::Exceeded)?;
        if !usage.steps.insert(request) {
            return Err(Unadmitted::Repeated);
        }
        Ok(StepTicket { share: self, request, committed_at: None })
    }

    pub(crate) fn admit_wait(
        &self,
        request: RequestKey,
        now: Instant,
    ) -> Result<WaitTicket<'_>, Unadmitted> {
        let mut usage = self.usage.lock();
        self.check(&usage, usage.waits, now).map_err(Unadmitted::Exceeded)?;
        let [latest, earlier] = &mut usage.past_waits;
        if earlier.contains(&request) || !latest.insert(request) {
            return Err(Unadmitted::Repeated);
        }
        if latest.len() >= REMEMBERED_WAITS {
            *earlier = std::mem::take(latest);
        }
        usage.pay(self.price, now);
        usage.waits += 1;
        Ok(WaitTicket(self))
    }

    fn check(&self, usage: &Usage, in_flight: usize, now: Instant) -> Result<(), Exceeded> {
        // Others may have been paid for since a large request arrived.
        if usage.paid_until >= now.max(usage.last_paid_at) + BURST {
            return Err(Exceeded::Rate);
        }
        if in_flight >= self.most_in_flight { Err(Exceeded::OpenSteps) } else { Ok(()) }
    }
}

impl Exceeded {
    /// Its setting in `[guardian.limits]`.
    pub(crate) const fn setting(self) -> &'static str {
        match self {
            Self::Rate => "principal_steps_per_second",
            Self::OpenSteps => "principal_open_steps",
            Self::OpenSessions => "principal_open_sessions",
        }
    }
}

impl StepTicket<'_> {
    /// The store has taken the step, so it counts against the rate.
    pub(crate) fn committed(&mut self, now: Instant) {
        self.committed_at = Some(now);
    }
}

impl Drop for StepTicket<'_> {
    fn drop(&mut self) {
        let mut usage = self.share.usage.lock();
        usage.steps.remove(&self.request);
        if let Some(now) = self.committed_at {
            usage.pay(self.share.price, now);
        }
    }
}

impl Drop for WaitTicket<'_> {
    fn drop(&mut self) {
        self.0.usage.lock().waits -= 1;
    }
}

impl Usage {
    fn pay(&mut self, price: Duration, now: Instant) {
        self.paid_until = self.paid_until.max(now) + price;
        self.last_paid_at = self.last_paid_at.max(now);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn new_request() -> RequestKey {
        [Uuid::nil(), Uuid::new_v4()]
    }

    #[test]
    fn a_seconds_worth_passes_at_once_and_then_the_rate() {
        let (limits, start) =
            (Limits { principal_steps_per_second: 3, ..Limits::default() }, Instant::now());
        let share = Share::new(&limits, start);
        let passed = |ms| {
            let now = start + Duration::from_millis(ms);
            let step = || share.admit_step(new_request(), now).map(|mut it| it.committed(now));
            (0..100).filter(|_| step().is_ok()).count()
        };
        assert_eq!([0, 300, 400, 500, 60_000].map(passed), [3, 1, 1, 0, 3]);
    }

    #[test]
    fn a_step_that_was_slow_to_read_is_not_past_the_rate_for_that() {
        let received = Instant::now();
        let (share, later) = (Share::new(&Limits::default(), received), received + BURST * 2);
        share.admit_step(new_request(), later).unwrap().committed(later);
        assert_eq!(share.admit_step(new_request(), received).err(), None);
    }

    #[test]
    fn waits_take_no_room_from_steps_and_copies_take_none_at_all() {
        let now = Instant::now();
        let share = Share::new(&Limits { principal_open_steps: 2, ..Limits::default() }, now);
        let (step, wait) = (new_request(), new_request());
        let _step = share.admit_step(step, now).unwrap();
        drop(share.admit_wait(wait, now).unwrap());
        assert_eq!(share.admit_step(step, now).err(), Some(Unadmitted::Repeated));
        assert_eq!(share.admit_wait(wait, now).err(), Some(Unadmitted::Repeated));

        let waits = [(); 3].map(|()| share.admit_wait(new_request(), now));
        let steps = [(); 2].map(|()| share.admit_step(new_request(), now));
        assert_eq!(waits.each_ref().map(Result::is_ok), [true, true, false]);
        assert_eq!(steps.each_ref().map(Result::is_ok), [true, false]);
    }
}
