//! Each principal's share of a Guardian, so that one runaway agent cannot starve the others.
//!
//! It is counted in memory, so each replica grants the whole share.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock};
use uuid::Uuid;

use crate::Limits;

/// A principal may send this much of its rate at once.
const BURST: Duration = Duration::from_secs(1);
/// Many hosts never end a session, so one stops counting after one or two of these.
const GENERATION: Duration = Duration::from_secs(300);

/// It has an entry for each principal that has sent an authentic request.
pub(crate) struct Quotas {
    limits: Limits,
    usage: RwLock<HashMap<Arc<str>, Arc<Mutex<Usage>>>>,
}

/// The share that a principal has used up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exceeded {
    Rate,
    OpenSteps,
    OpenSessions,
}

/// What a request holds while it is being answered.
#[derive(Clone, Copy)]
pub(crate) enum Work {
    Step,
    /// Waits are counted apart, since an approver's slowness must not stop the other steps.
    Wait,
}

/// Counts as work in flight until it is dropped.
pub(crate) struct Ticket {
    usage: Arc<Mutex<Usage>>,
    work: Work,
}

struct Usage {
    /// When the requests so far would all have been let through at an even pace.
    paid_until: Instant,
    steps: u32,
    waits: u32,
    /// The sessions that opened in this generation, and in the one before.
    sessions: [HashSet<Uuid>; 2],
    generation_began: Instant,
}

impl Quotas {
    pub(crate) fn new(limits: Limits) -> Self {
        Self { limits, usage: RwLock::default() }
    }

    /// A request that is turned away costs its principal nothing.
    pub(crate) fn admit(
        &self,
        principal: &str,
        work: Work,
        now: Instant,
    ) -> Result<Ticket, Exceeded> {
        let shared = self.usage_of(principal, now);
        let mut usage = shared.lock();
        let paid_until = usage.paid_until.max(now);
        if paid_until >= now + BURST {
            return Err(Exceeded::Rate);
        }
        if *usage.in_flight(work) >= self.limits.principal_open_steps {
            return Err(Exceeded::OpenSteps);
        }
        let rate = u64::from(self.limits.principal_steps_per_second.max(1));
        usage.paid_until = paid_until + Duration::from_nanos(1_000_000_000_u64.div_ceil(rate));
        *usage.in_flight(work) += 1;
        drop(usage);
        Ok(Ticket { usage: shared, work })
    }

    pub(crate) fn open_session(
        &self,
        principal: &str,
        session: Uuid,
        now: Instant,
    ) -> Result<(), Exceeded> {
        let usage = self.usage_of(principal, now);
        let mut usage = usage.lock();
        usage.age_sessions(now);
        let [young, old] = &mut usage.sessions;
        if young.contains(&session) || old.contains(&session) {
            return Ok(());
        }
        if young.len() + old.len() >= self.limits.principal_open_sessions {
            return Err(Exceeded::OpenSessions);
        }
        young.insert(session);
        Ok(())
    }

    fn usage_of(&self, principal: &str, now: Instant) -> Arc<Mutex<Usage>> {
        if let Some(usage) = self.usage.read().get(principal) {
            return Arc::clone(usage);
        }
        let sessions = Default::default();
        let unused = Usage { paid_until: now, steps: 0, waits: 0, sessions, generation_began: now };
        Arc::clone(self.usage.write().entry(principal.into()).or_insert(Arc::new(unused.into())))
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

impl Ticket {
    pub(crate) fn end_session(&self, session: Uuid) {
        for generation in &mut self.usage.lock().sessions {
            generation.remove(&session);
        }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        *self.usage.lock().in_flight(self.work) -= 1;
    }
}

impl Usage {
    fn in_flight(&mut self, work: Work) -> &mut u32 {
        match work {
            Work::Step => &mut self.steps,
            Work::Wait => &mut self.waits,
        }
    }

    fn age_sessions(&mut self, now: Instant) {
        let [young, old] = &mut self.sessions;
        if now >= self.generation_began + 2 * GENERATION {
            (*young, *old) = Default::default();
            self.generation_began = now;
        } else if now >= self.generation_began + GENERATION {
            *old = std::mem::take(young);
            self.generation_began += GENERATION;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seconds_worth_passes_at_once_and_then_the_rate() {
        let quotas = Quotas::new(Limits { principal_steps_per_second: 3, ..Limits::default() });
        let start = Instant::now();
        let passed = |principal, ms| {
            let now = start + Duration::from_millis(ms);
            (0..100).filter(|_| quotas.admit(principal, Work::Step, now).is_ok()).count()
        };
        assert_eq!([passed("ann", 0), passed("bo", 0)], [3, 3]);
        assert_eq!([300, 400, 500, 60_000].map(|ms| passed("ann", ms)), [1, 1, 0, 3]);
    }

    #[test]
    fn waits_take_no_room_from_steps() {
        let quotas = Quotas::new(Limits { principal_open_steps: 1, ..Limits::default() });
        let admit = |work| quotas.admit("ann", work, Instant::now());
        let (wait, _step) = (admit(Work::Wait).unwrap(), admit(Work::Step).unwrap());
        assert_eq!(admit(Work::Wait).err(), Some(Exceeded::OpenSteps));
        drop(wait);
        assert!(admit(Work::Wait).is_ok() && admit(Work::Step).is_err());
    }

    #[test]
    fn a_session_that_never_ends_stops_counting_within_ten_minutes() {
        let quotas = Quotas::new(Limits { principal_open_sessions: 1, ..Limits::default() });
        let start = Instant::now();
        let opens = |seconds| {
            let now = start + Duration::from_secs(seconds);
            quotas.open_session("ann", Uuid::new_v4(), now).is_ok()
        };
        assert_eq!(
            [0, 299, 599, 600, 601, 9000].map(opens),
            [true, false, false, true, false, true]
        );
    }
}
