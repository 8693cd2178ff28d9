//! Whether a Guardian should be sent steps.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::Serialize;
use tokio::sync::Mutex;
use uuid::Uuid;

use crate::session::MemoKey;
use crate::store::{Commit, Store, StoreError};
use crate::{Guardian, Health};

/// Anybody may ask, so the store is tried no more often than this.
const TRIAL_STANDS: Duration = Duration::from_secs(1);
const TRIAL_TIME: Duration = Duration::from_secs(2);
/// A Guardian that is not ready is sent no step that could show the store to work again.
const FAILURE_STANDS: Duration = Duration::from_secs(10);

/// Whether a Guardian should be sent steps, and if not, why.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Readiness {
    /// The store works, and the Guardian is not stopping.
    pub ready: bool,
    /// The store has just taken a durable write, and has not just failed the latest step.
    pub store_works: bool,
    /// It has been told to [drain](Guardian::drain).
    pub stopping: bool,
    /// The rest of how it is doing.
    #[serde(flatten)]
    pub health: Health,
}

#[derive(Default)]
pub(crate) struct Probe {
    is_stopping: AtomicBool,
    /// When the store's last trial ended, and whether it passed.
    last_trial: Mutex<Option<(Instant, bool)>>,
    /// When the store failed a step, if it has recorded none since. A trial touches few of its
    /// pages, and so passes on a store whose others are damaged.
    failed_step: parking_lot::Mutex<Option<Instant>>,
}

impl Guardian {
    /// Whether it should be sent steps. A stale policy does not count against that: the last good
    /// one still decides, and one bad file would otherwise take every replica out at once.
    pub async fn readiness(&self) -> Readiness {
        let guardian = self.clone();
        // A prober that hangs up must not leave the next one to start another trial.
        let trial = async move { guardian.0.probe.store_works(guardian.0.store.as_ref()).await };
        let store_works = tokio::spawn(trial).await.unwrap_or(false)
            && !self.0.probe.is_failing_steps(Instant::now());
        let stopping = self.0.probe.is_stopping.load(Ordering::Relaxed);
        Readiness { ready: store_works && !stopping, store_works, stopping, health: self.health() }
    }

    /// Has it say from now on that it is not ready, while it goes on deciding.
    pub fn drain(&self) {
        self.0.probe.is_stopping.store(true, Ordering::Relaxed);
    }
}

impl Probe {
    pub(crate) fn step_failed(&self) {
        *self.failed_step.lock() = Some(Instant::now());
    }

    pub(crate) fn store_recovered(&self) {
        *self.failed_step.lock() = None;
    }

    fn is_failing_steps(&self, now: Instant) -> bool {
        self.failed_step.lock().is_some_and(|at| now.duration_since(at) < FAILURE_STANDS)
    }

    async fn store_works(&self, store: &dyn Store) -> bool {
        let mut last = self.last_trial.lock().await;
        if let Some((_, passed)) = last.filter(|(ended, _)| ended.elapsed() < TRIAL_STANDS) {
            return passed;
        }
        let outcome = try_writing(store).await;
        match (&outcome, last.is_none_or(|(_, passed)| passed)) {
            (Err(cause), true) => tracing::error!(%cause, "not ready: the store takes no write"),
            (Ok(()), false) => {
                tracing::info!("the store takes writes again");
                self.store_recovered();
            }
            _ => {}
        }
        last.insert((Instant::now(), outcome.is_ok())).1
    }
}

/// A store that is full, locked or read-only still answers reads.
async fn try_writing(store: &dyn Store) -> Result<(), StoreError> {
    let deadline = Instant::now() + TRIAL_TIME;
    let memos_written = vec![MemoKey::Probe.set(&Uuid::new_v4())?];
    let commit = Commit { memos_written, deadline: Some(deadline), ..Commit::default() };
    let committed = tokio::time::timeout_at(deadline.into(), store.commit(commit)).await;
    committed.map_err(|_| StoreError("it did not answer in time".to_owned()))?.map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_step_stops_counting_though_no_other_comes() {
        let (probe, before) = (Probe::default(), Instant::now());
        probe.step_failed();
        assert!(probe.is_failing_steps(before));
        assert!(!probe.is_failing_steps(Instant::now() + FAILURE_STANDS));
    }
}
