//! Sessions whose steps go to random replicas, while replicas and the database are killed.

use std::thread;

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::{Site, people};
use crate::agent::Agent;
use crate::crowd::{Crowd, SEED};
use crate::postgres::Postgres;
use crate::server::Acs;

const KILLS_OF_REPLICAS: usize = 4;
const KILLS_OF_DATABASE: usize = 2;
/// Decisions between one blow and the next.
const LULL: usize = 100;

pub fn run(postgres: &mut Postgres, site: &Site) -> Result<String> {
    let desk = site.replica()?;
    let (crowd, asker) = (Crowd::at(&desk)?, site.agent(&desk)?);
    let mut replicas = vec![site.replica()?, site.replica()?, site.replica()?];
    crowd.seen().addresses = replicas.iter().map(|replica| replica.server.address).collect();
    let grants = thread::scope(|scope| {
        let granting = scope.spawn(|| grant(&crowd, site, &desk, &asker));
        let struck = crowd.work_during(|| strike(&crowd, postgres, site, &mut replicas));
        struck.and(granting.join().expect("the approver"))
    })?;
    let seen = crowd.seen();
    ensure!(seen.replays_refused > 0 && grants > 0, "no replay or no grant was tried");
    let corrected = seen.audit(&desk)?;
    Ok(format!(
        "{} decisions are on a record that verifies, through {KILLS_OF_REPLICAS} kills of replicas and {KILLS_OF_DATABASE} of the database; {} signed denials of which {corrected} were corrected, {} replays refused, {grants} grants raced for",
        seen.heads.len(),
        seen.failures.len(),
        seen.replays_refused,
    ))
}

fn strike(
    crowd: &Crowd,
    postgres: &mut Postgres,
    site: &Site,
    replicas: &mut Vec<Acs>,
) -> Result<()> {
    let mut random = Rng::with_seed(SEED);
    for _ in 0..KILLS_OF_REPLICAS {
        crowd.await_decisions(LULL)?;
        drop(replicas.remove(random.usize(..replicas.len())));
        replicas.push(site.replica()?);
        crowd.seen().addresses = replicas.iter().map(|it| it.server.address).collect();
    }
    for _ in 0..KILLS_OF_DATABASE {
        crowd.await_decisions(LULL)?;
        postgres.kill();
        crowd.await_failures(10)?;
        postgres.restart()?;
    }
    crowd.await_decisions(LULL)
}

/// Gives the number of grants that were raced for.
fn grant(crowd: &Crowd, site: &Site, desk: &Acs, agent: &Agent) -> Result<u32> {
    let mut grants = 0;
    for number in (0..).take_while(|_| !crowd.is_over()) {
        // While the database is down, nothing can be asked or granted.
        let asked = people::ask(agent, desk, number);
        if asked.and_then(|id| site.as_approver(desk, &["approvals", "approve", &id])).is_ok() {
            let addresses = crowd.seen().addresses.clone();
            ensure!(people::race(agent, &addresses, number)? <= 1, "a grant was spent twice");
            grants += 1;
        }
    }
    Ok(grants)
}
