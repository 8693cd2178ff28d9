//! Sessions whose steps go to random replicas, while replicas and the database are killed.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::thread;

use anyhow::{Result, ensure};
use fastrand::Rng;
use serde_json::{Value, json};

use super::agent::{Agent, brief};
use super::{Site, people};
use crate::places;
use crate::postgres::Postgres;
use crate::server::{Acs, eventually};

const SEED: u64 = 9;
const SESSIONS: u64 = 8;
const KILLS_OF_REPLICAS: usize = 4;
const KILLS_OF_DATABASE: usize = 2;
/// Decisions between one blow and the next.
const LULL: usize = 100;

#[derive(Default)]
struct Storm {
    seen: Mutex<Seen>,
    is_over: AtomicBool,
}

#[derive(Default)]
struct Seen {
    addresses: Vec<SocketAddr>,
    /// What each step that was decided was told, by its request id.
    heads: HashMap<String, Value>,
    /// The request ids of which a replica said that the store had failed.
    failures: HashSet<String>,
    /// Those that a replica did not answer.
    silences: HashSet<String>,
    replays_refused: usize,
}

pub fn run(postgres: &mut Postgres, site: &Site) -> Result<String> {
    let (storm, desk) = (Storm::default(), site.replica()?);
    let mut replicas = vec![site.replica()?, site.replica()?, site.replica()?];
    storm.seen().addresses = replicas.iter().map(|replica| replica.server.address).collect();
    let agents = (0..SESSIONS).map(|_| site.agent(&desk)).collect::<Result<Vec<_>>>()?;
    let (storm, asker) = (&storm, site.agent(&desk)?);
    let grants = thread::scope(|scope| {
        // Two sessions have a second thread, so that their steps cross.
        let working = (0..).zip(agents.iter().chain(&agents[..2]));
        let working = working.map(|(n, agent)| scope.spawn(move || storm.work(agent, SEED + n)));
        let working = Vec::from_iter(working);
        let granting = scope.spawn(|| storm.grant(site, &desk, &asker));
        let struck = storm.strike(postgres, site, &mut replicas);
        storm.is_over.store(true, Ordering::Relaxed);
        working.into_iter().try_for_each(|thread| thread.join().expect("a session"))?;
        struck.and(granting.join().expect("the approver"))
    })?;
    let seen = storm.seen();
    ensure!(seen.replays_refused > 0 && grants > 0, "no replay or no grant was tried");
    let corrected = audit(&desk, &seen)?;
    Ok(format!(
        "{} decisions are on a record that verifies, through {KILLS_OF_REPLICAS} kills of replicas and {KILLS_OF_DATABASE} of the database; {} signed denials of which {corrected} were corrected, {} replays refused, {grants} grants raced for",
        seen.heads.len(),
        seen.failures.len(),
        seen.replays_refused,
    ))
}

impl Storm {
    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().expect("no thread has panicked")
    }

    fn strike(&self, postgres: &mut Postgres, site: &Site, replicas: &mut Vec<Acs>) -> Result<()> {
        let lull = || {
            let goal = self.seen().heads.len() + LULL;
            eventually("steps are decided", || Ok(self.seen().heads.len() >= goal))
        };
        let mut random = Rng::with_seed(SEED);
        for _ in 0..KILLS_OF_REPLICAS {
            lull()?;
            drop(replicas.remove(random.usize(..replicas.len())));
            replicas.push(site.replica()?);
            self.seen().addresses = replicas.iter().map(|it| it.server.address).collect();
        }
        for _ in 0..KILLS_OF_DATABASE {
            lull()?;
            postgres.kill();
            let goal = self.seen().failures.len() + 10;
            eventually("steps are denied", || Ok(self.seen().failures.len() >= goal))?;
            postgres.restart()?;
        }
        lull()
    }

    fn work(&self, agent: &Agent, seed: u64) -> Result<()> {
        let (mut random, mut earlier) = (Rng::with_seed(seed), Vec::<Value>::new());
        while !self.is_over.load(Ordering::Relaxed) {
            let tool = if random.u8(..8) == 0 { "deploy" } else { "read" };
            let (request, addresses) =
                (agent.call(tool, random.u32(..)), self.seen().addresses.clone());
            // Now and then the same request goes to two replicas at once, or an old one again.
            let extra = match random.u8(..8) {
                0 => Some(request.clone()),
                1 => random.choice(&earlier).cloned(),
                _ => None,
            };
            let sent = extra.into_iter().chain([request.clone()]);
            let sent = Vec::from_iter(sent.map(|it| (addresses[random.usize(..3)], it)));
            for ((_, request), answer) in sent.iter().zip(agent.race(&sent)?) {
                self.seen().note(request, answer)?;
            }
            earlier.push(request);
        }
        Ok(())
    }

    /// Gives the number of grants that were raced for.
    fn grant(&self, site: &Site, desk: &Acs, agent: &Agent) -> Result<u32> {
        let mut grants = 0;
        for number in (0..).take_while(|_| !self.is_over.load(Ordering::Relaxed)) {
            // While the database is down, nothing can be asked or granted.
            let asked = people::ask(agent, desk, number);
            if asked.and_then(|id| site.as_approver(desk, &["approvals", "approve", &id])).is_ok() {
                let addresses = self.seen().addresses.clone();
                ensure!(people::race(agent, &addresses, number)? <= 1, "a grant was spent twice");
                grants += 1;
            }
        }
        Ok(grants)
    }
}

impl Seen {
    fn note(&mut self, request: &Value, answer: Option<Value>) -> Result<()> {
        let params = &request["params"];
        let id = params["request_id"].as_str().unwrap_or_default().to_owned();
        let Some(answer) = answer else {
            self.silences.insert(id);
            return Ok(());
        };
        match (&*brief(&answer), params["payload"]["tool"]["name"].as_str()) {
            ("-32005", _) => self.replays_refused += 1,
            ("deny store_failure" | "deny overloaded", _) => drop(self.failures.insert(id)),
            ("allow", Some("read")) | ("deny no_deploys", Some("deploy")) => {
                let head = json!({
                    "version": 1, "session_id": params["metadata"]["session_id"], "request_id": id,
                    "decision": answer["decision"], "chain_hash": answer["chain_hash"],
                });
                ensure!(self.heads.insert(id, head).is_none(), "a request was accepted twice");
            }
            _ => anyhow::bail!("a step was answered with {answer}"),
        }
        Ok(())
    }
}

/// Holds the record against what the sessions were told. Gives the number of corrections.
fn audit(desk: &Acs, seen: &Seen) -> Result<usize> {
    let heads = desk.home().join("heads.jsonl");
    fs::write(&heads, String::from_iter(seen.heads.values().map(|head| format!("{head}\n"))))?;
    desk.run(&["audit", "checkpoint"], b"")?;
    // It fails on a chain that forks, and on a head that the log lacks or has decided otherwise.
    desk.run(&["audit", "verify", "--heads", &heads.display().to_string()], b"")?;

    let records = places::json_lines(&desk.run(&["log", "--json"], b"")?)?;
    let ids_of = |kind: &str| {
        let of_kind = records.iter().filter(|record| record["kind"] == kind);
        Vec::from_iter(of_kind.filter_map(|record| record["request_id"].as_str()))
    };
    let (steps, corrections) = (ids_of("step"), ids_of("correction"));
    ensure!(HashSet::<_>::from_iter(&steps).len() == steps.len(), "a request has two steps");
    let was_only_denied = |id: &&str| {
        seen.failures.contains(*id) && !seen.heads.contains_key(*id) && !seen.silences.contains(*id)
    };
    for id in steps.into_iter().filter(was_only_denied) {
        ensure!(corrections.contains(&id), "{id} was denied, and its record says otherwise");
    }
    Ok(corrections.len())
}
