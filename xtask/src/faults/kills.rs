//! SIGKILL at random moments under load, and now and then again while the Guardian recovers.

use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fastrand::Rng;
use rustix::process::Signal;

use super::LULL;
use crate::crowd::{Crowd, SEED};

const KILLS: usize = 200;
/// One start in this many is killed too.
const KILLED_STARTS: usize = 4;
/// Long enough, at times, for the audit log's next round to have begun.
const LONGEST_LIFE: Duration = Duration::from_millis(300);

pub fn check(acs: &Path) -> Result<String> {
    let mut guardian = super::guardian(acs, "")?;
    let (crowd, mut random) = (Crowd::at(&guardian)?, Rng::with_seed(SEED));
    let (mut start, mut slowest_start) = (Duration::ZERO, Duration::ZERO);
    crowd.work_during(|| {
        for number in 1..=KILLS {
            crowd.await_decisions(1)?;
            sleep(LONGEST_LIFE.mul_f64(random.f64()));
            ensure!(guardian.server.end(Signal::KILL), "it ended by itself: {}", guardian.log()?);
            if number.is_multiple_of(KILLED_STARTS) {
                let mut starting = guardian.successor()?.spawn()?;
                sleep(start.mul_f64(random.f64()));
                starting.kill()?;
                starting.wait()?;
            }
            let began = Instant::now();
            guardian.restart(&[])?;
            start = began.elapsed();
            slowest_start = slowest_start.max(start);
        }
        crowd.await_decisions(LULL)
    })?;
    let seen = crowd.seen();
    ensure!(
        seen.replays_refused > 0 && !seen.silences.is_empty(),
        "nothing was replayed or cut off"
    );
    seen.audit(&guardian)?;
    Ok(format!(
        "{} decisions are on a record that verifies, through {KILLS} kills under load and {} during a start; {} replays refused; the slowest start took {} ms",
        seen.heads.len(),
        KILLS / KILLED_STARTS,
        seen.replays_refused,
        slowest_start.as_millis(),
    ))
}
