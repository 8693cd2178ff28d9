//! Throughput on PostgreSQL, with the database, the Guardians and the load all on two cores.

use anyhow::{Result, ensure};
use rustix::thread::{CpuSet, sched_setaffinity};

use super::load::{Timing, median};
use super::traffic::Session;
use super::{Bench, ROUNDS};
use crate::postgres::Postgres;
use crate::server::Acs;

const MIN_PER_SECOND: f64 = 3000.0;

impl Bench {
    pub(super) fn on_postgres(&self) -> Result<()> {
        let mut both = CpuSet::new();
        self.cores.iter().for_each(|core| both.set(*core));
        sched_setaffinity(None, &both)?;
        let (postgres, origin) = (Postgres::start()?, Acs::start(&self.acs, None)?);
        let url = postgres.create("acs")?;
        let replicas = [origin.replica(&url)?, origin.replica(&url)?, origin.replica(&url)?];
        let addresses = replicas.each_ref().map(|replica| replica.server.address);

        println!("On PostgreSQL over TLS, with the built-in pack, median of {ROUNDS} rounds");
        let mut slowest = f64::INFINITY;
        for (name, sessions, each, guardians, per_session) in [
            ("1 session, 1 Guardian", 1, 1000, 1, 1),
            ("96 sessions, 1 Guardian", 96, 150, 1, 1),
            ("96 sessions, each staying with one of 3", 96, 150, 3, 1),
            ("96 sessions, each step at the next of 3", 96, 150, 3, 3),
        ] {
            let round = |_| {
                let mut sessions = Session::open_many(&replicas[0], sessions)?;
                for (number, session) in sessions.iter_mut().enumerate() {
                    let turns = addresses[..guardians].iter().cycle().skip(number);
                    session.route = turns.take(per_session).copied().collect();
                }
                self.traffic.to_acs(&sessions, each, false)
            };
            // The first round only warms up.
            let rounds = &(0..=ROUNDS).map(round).collect::<Result<Vec<_>>>()?[1..];
            let rate = median(rounds.iter().map(Timing::per_second));
            let [p50, p99] =
                [50, 99].map(|percent| median(rounds.iter().map(|it| it.micros_at(percent))) / 1e3);
            println!("  {name:<42}{rate:>6.0} decisions/s   p50 {p50:>5.1} ms   p99 {p99:>5.1} ms");
            slowest = if sessions > 1 { slowest.min(rate) } else { slowest };
        }
        ensure!(slowest >= MIN_PER_SECOND, "the goal for PostgreSQL is missed");
        Ok(())
    }
}
