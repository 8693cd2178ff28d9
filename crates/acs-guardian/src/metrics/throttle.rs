//! Keeping a peer from filling the log.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

const QUIET: Duration = Duration::from_secs(1);

/// Lets one kind of event be logged once a second.
#[derive(Default)]
pub(super) struct Throttle(Mutex<State>);

#[derive(Default)]
struct State {
    logged_at: Option<Instant>,
    unlogged: u64,
}

impl Throttle {
    /// If this event is to be logged, how many were not since the last that was.
    pub(super) fn pass(&self) -> Option<u64> {
        let mut state = self.0.lock();
        if state.logged_at.is_some_and(|at| at.elapsed() < QUIET) {
            state.unlogged += 1;
            return None;
        }
        state.logged_at = Some(Instant::now());
        Some(std::mem::take(&mut state.unlogged))
    }
}
