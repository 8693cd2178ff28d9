//! Throughput on PostgreSQL, with the database, the Guardians and the load all on two cores.

use anyhow::{Result, ensure};

use super::load::Route;
use super::timing::in_turns;
use super::traffic::Session;
use super::{Bench, ROUNDS, pin};
use crate::postgres::Postgres;
use crate::server::Acs;

const MIN_PER_SECOND: f64 = 3000.0;

impl Bench {
    pub(super) fn on_postgres(&self) -> Result<()> {
        pin(&self.cores)?;
        let (postgres, origin) = (Postgres::start()?, Acs::start(&self.acs, None)?);
        let url = postgres.create("acs")?;
        let replicas = [origin.replica(&url)?, origin.replica(&url)?, origin.replica(&url)?];
        let addresses = replicas.each_ref().map(|replica| replica.server.address);

        println!("On PostgreSQL over TLS, with the built-in pack, median of {ROUNDS} rounds");
        let mut slowest = f64::INFINITY;
        for (name, sessions, each, guardians, spread) in [
            ("1 session, 1 Guardian", 1, 500, 1, 1),
            ("96 sessions, 1 Guardian", 96, 50, 1, 1),
            ("96 sessions, each staying with one of 3", 96, 50, 3, 1),
            ("96 sessions, each step at the next of 3", 96, 50, 3, 3),
        ] {
            let route =
                Route::Http { servers: addresses[..guardians].to_vec(), spread, path: "/acs" };
            let opened = Session::open(&route, &origin.key()?, sessions, None)?;
            let [figures] = in_turns(each, [&|each| self.traffic.to_acs(&opened, each, false)])?;
            println!("  {name:<42}{figures}");
            slowest = if sessions > 1 { slowest.min(figures.per_second) } else { slowest };
        }
        ensure!(slowest >= MIN_PER_SECOND, "the goal for PostgreSQL is missed");
        Ok(())
    }
}
