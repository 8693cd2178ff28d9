//! A step must cost about the same however long its session is.

use anyhow::Result;

use super::timing::median;
use super::traffic::Session;
use super::{Bench, CONNECTIONS};

const ROUNDS: usize = 9;
const EACH: usize = 10;

impl Bench {
    /// The young sessions have a store of their own, so the old one pays for its size too.
    pub(super) fn long_session(&self) -> Result<()> {
        let (young, old) = (self.guardian(Some(&self.policy))?, self.guardian(Some(&self.policy))?);
        // A new store is slower while its log file grows, which would flatter the ratio.
        for guardian in [&young, &old] {
            self.traffic.to_acs(&Session::open_many(guardian, CONNECTIONS)?, 100, true)?;
        }
        let (long, mut steps) = (Session::open_many(&old, 1)?, 0);
        println!("The median of {} steps around a point of a session", ROUNDS * EACH);
        for length in [100, 1000, 10_000, 100_000] {
            self.traffic.fill(&long, length - ROUNDS * EACH / 2 - steps, true)?;
            let (mut early, mut late) = (Vec::new(), Vec::new());
            for _ in 0..ROUNDS {
                let short = Session::open_many(&young, 1)?;
                self.traffic.to_acs(&short, 10 - EACH / 2, true)?;
                early.push(self.traffic.to_acs(&short, EACH, true)?.micros_at(50));
                late.push(self.traffic.to_acs(&long, EACH, true)?.micros_at(50));
            }
            steps = length + ROUNDS * EACH / 2;
            let (early, late) = (median(early), median(late));
            let ratio = late / early;
            println!(
                "  step {length:>6}: {late:>5.0} µs   step 10: {early:>5.0} µs   ({ratio:.2}×)"
            );
        }
        Ok(())
    }
}
