//! Sessions that keep working while something is done to their Guardians, and what they were told.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::agent::{Agent, brief};
use crate::places;
use crate::server::{Acs, eventually};

/// The rules by which a crowd expects to be judged.
pub const POLICY: &str = r#"package acs
deny contains "no_deploys" if input.params.payload.tool.name == "deploy"
ask contains "refunds" if input.params.payload.tool.name == "refund""#;

pub const SEED: u64 = 9;
const SESSIONS: usize = 8;
/// So that sessions which get no decision leave the processor to a Guardian that is starting.
const BACK_OFF: Duration = Duration::from_millis(10);

pub struct Crowd {
    pub agents: Vec<Agent>,
    seen: Mutex<Seen>,
    is_over: AtomicBool,
}

#[derive(Default)]
pub struct Seen {
    /// Each step goes to one of these.
    pub addresses: Vec<SocketAddr>,
    /// What each step that was decided was told, by its request id.
    pub heads: HashMap<String, Value>,
    /// The request ids that were denied because the Guardian could not decide.
    pub failures: HashSet<String>,
    /// Those that were not answered.
    pub silences: HashSet<String>,
    pub replays_refused: usize,
}

impl Crowd {
    pub fn at(guardian: &Acs) -> Result<Self> {
        let address = guardian.server.address;
        let agents = (0..SESSIONS).map(|_| Agent::greet(guardian.key()?, address));
        Ok(Self {
            agents: agents.collect::<Result<_>>()?,
            seen: Mutex::new(Seen { addresses: vec![address], ..Seen::default() }),
            is_over: AtomicBool::new(false),
        })
    }

    pub fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().expect("no thread has panicked")
    }

    pub fn is_over(&self) -> bool {
        self.is_over.load(Ordering::Relaxed)
    }

    /// Has the sessions work until `strike` returns.
    pub fn work_during<T>(&self, strike: impl FnOnce() -> Result<T>) -> Result<T> {
        thread::scope(|scope| {
            // Two sessions have a second thread, so that their steps cross.
            let working = (SEED..).zip(self.agents.iter().chain(&self.agents[..2]));
            let working = working.map(|(seed, agent)| scope.spawn(move || self.work(agent, seed)));
            let working = Vec::from_iter(working);
            let struck = strike();
            self.is_over.store(true, Ordering::Relaxed);
            working.into_iter().try_for_each(|thread| thread.join().expect("a session"))?;
            struck
        })
    }

    pub fn await_decisions(&self, count: usize) -> Result<()> {
        let goal = self.seen().heads.len() + count;
        eventually("steps are decided", || Ok(self.seen().heads.len() >= goal))
    }

    pub fn await_failures(&self, count: usize) -> Result<()> {
        let goal = self.seen().failures.len() + count;
        eventually("steps are denied", || Ok(self.seen().failures.len() >= goal))
    }

    fn work(&self, agent: &Agent, seed: u64) -> Result<()> {
        let (mut random, mut earlier) = (Rng::with_seed(seed), Vec::<Value>::new());
        while !self.is_over() {
            let tool = if random.u8(..8) == 0 { "deploy" } else { "read" };
            let (request, addresses) =
                (agent.call(tool, random.u32(..)), self.seen().addresses.clone());
            // Now and then the same request is sent twice at once, or an old one again.
            let extra = match random.u8(..8) {
                0 => Some(request.clone()),
                1 => random.choice(&earlier).cloned(),
                _ => None,
            };
            let sent = extra.into_iter().chain([request.clone()]);
            let sent = sent.map(|it| (addresses[random.usize(..addresses.len())], it));
            let sent = Vec::from_iter(sent);
            let answers = agent.race(&sent)?;
            if !answers.iter().flatten().any(|answer| answer["chain_hash"].is_string()) {
                thread::sleep(BACK_OFF);
            }
            for ((_, request), answer) in sent.iter().zip(answers) {
                self.seen().note(request, answer)?;
            }
            earlier.push(request);
        }
        Ok(())
    }
}

impl Seen {
    /// Fails on an answer that [`POLICY`] does not give, and on a request that is accepted twice.
    pub fn note(&mut self, request: &Value, answer: Option<Value>) -> Result<()> {
        let params = &request["params"];
        let id = params["request_id"].as_str().unwrap_or_default().to_owned();
        let Some(answer) = answer else {
            self.silences.insert(id);
            return Ok(());
        };
        let tool = params["payload"]["tool"]["name"].as_str().unwrap_or_default();
        match (&*brief(&answer), tool, answer["chain_hash"].is_string()) {
            ("-32005", ..) => self.replays_refused += 1,
            ("deny store_failure" | "deny overloaded" | "deny policy_timeout", _, false) => {
                self.failures.insert(id);
            }
            ("allow", "read", true)
            | ("deny no_deploys", "deploy", true)
            | ("deny policy_timeout", _, true) => {
                let head = json!({
                    "version": 1, "session_id": params["metadata"]["session_id"], "request_id": id,
                    "decision": answer["decision"], "chain_hash": answer["chain_hash"],
                });
                ensure!(self.heads.insert(id, head).is_none(), "a request was accepted twice");
            }
            _ => bail!("a step was answered with {answer}"),
        }
        Ok(())
    }

    /// Writes what the sessions were told, for `acs audit verify --heads`. Gives the file's path.
    pub fn write_heads(&self, desk: &Acs) -> Result<String> {
        let file = desk.home().join("heads.jsonl");
        fs::write(&file, String::from_iter(self.heads.values().map(|head| format!("{head}\n"))))?;
        Ok(file.display().to_string())
    }

    /// Holds the record against what the sessions were told. Gives the number of corrections.
    pub fn audit(&self, desk: &Acs) -> Result<usize> {
        desk.run(&["audit", "checkpoint"], b"")?;
        // It fails on a chain that forks, and on a head that the log lacks or has decided otherwise.
        desk.run(&["audit", "verify", "--heads", &self.write_heads(desk)?], b"")?;

        let records = places::json_lines(&desk.run(&["log", "--json"], b"")?)?;
        let ids_of = |kind: &str| {
            let of_kind = records.iter().filter(|record| record["kind"] == kind);
            Vec::from_iter(of_kind.filter_map(|record| record["request_id"].as_str()))
        };
        let (steps, corrections) = (ids_of("step"), ids_of("correction"));
        ensure!(HashSet::<_>::from_iter(&steps).len() == steps.len(), "a request has two steps");
        let was_only_denied = |id: &&str| {
            self.failures.contains(*id)
                && !self.heads.contains_key(*id)
                && !self.silences.contains(*id)
        };
        for id in steps.into_iter().filter(was_only_denied) {
            ensure!(corrections.contains(&id), "{id} was denied, and its record says otherwise");
        }
        Ok(corrections.len())
    }
}
