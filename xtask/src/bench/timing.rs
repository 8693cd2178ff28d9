//! From single times to the figures that are printed.

use std::time::Duration;
use std::{array, fmt};

use anyhow::Result;

use super::ROUNDS;

pub struct Timing {
    elapsed: Duration,
    /// Sorted.
    latencies: Vec<Duration>,
}

/// Medians over rounds, with times in microseconds.
#[derive(Clone, Copy)]
pub struct Figures {
    pub per_second: f64,
    pub p50: f64,
    pub p99: f64,
}

impl Timing {
    pub fn new(elapsed: Duration, mut latencies: Vec<Duration>) -> Self {
        latencies.sort();
        Self { elapsed, latencies }
    }

    pub fn per_second(&self) -> f64 {
        self.latencies.len() as f64 / self.elapsed.as_secs_f64()
    }

    pub fn slowest(&self) -> Duration {
        self.latencies.last().copied().unwrap_or_default()
    }

    pub fn micros_at(&self, percent: usize) -> f64 {
        self.latencies[self.latencies.len() * percent / 100].as_secs_f64() * 1e6
    }
}

impl Figures {
    pub fn of(rounds: &[Timing]) -> Self {
        let [p50, p99] =
            [50, 99].map(|percent| median(rounds.iter().map(|round| round.micros_at(percent))));
        Self { per_second: median(rounds.iter().map(Timing::per_second)), p50, p99 }
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { per_second, p50, p99 } = self;
        write!(out, "{per_second:>7.0} requests/s   p50 {p50:>7.0} µs   p99 {p99:>7.0} µs")
    }
}

/// Has each sender send `each` requests a connection, round after round, so that the machine's
/// moods fall on all alike. A shorter round comes first, and only warms up.
pub fn in_turns<const N: usize>(
    each: usize,
    senders: [&dyn Fn(usize) -> Result<Timing>; N],
) -> Result<[Figures; N]> {
    for send in senders {
        send(each.div_ceil(3))?;
    }
    let mut rounds: [Vec<Timing>; N] = array::from_fn(|_| Vec::new());
    for _ in 0..ROUNDS {
        for (send, timings) in senders.iter().zip(&mut rounds) {
            timings.push(send(each)?);
        }
    }
    Ok(rounds.map(|timings| Figures::of(&timings)))
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
