//! Benchmarks. Servers run on one core and the load on another, and every answer is checked.

mod agbom;
mod approvals;
mod console;
mod hook;
mod limits;
mod lineage;
mod load;
mod mcp;
mod postgres;
mod profiles;
mod sizes;
mod trace;
mod traffic;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::ValueEnum as _;
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

use self::load::{Timing, median};
use self::traffic::{Session, Traffic};
use crate::server::{Acs, Server};
use crate::{places, programs};

const ROUNDS: usize = 5;
/// The least throughput at 32 connections, as a multiple of OPA's.
const MIN_RATIO: f64 = 2.0;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Part {
    /// Throughput and latency beside OPA
    Opa,
    /// Step 50,000 of a session beside step 50
    Session,
    /// A decision after 10,000 tool results beside one after 100
    Lineage,
    /// Commands and results from 1 KB to 1 MB
    Size,
    /// The whole `acs hook` process, beside cc-safety-net
    Hook,
    /// A tool call through `acs mcp`, beside one without it
    Mcp,
    /// Answers signed with ML-DSA-65 and SLH-DSA-128s
    Crypto,
    /// Exporting and verifying a million records
    Audit,
    /// Throughput with tracing off, to files, to a collector and to one that hangs
    Trace,
    /// Exporting inventories of 1,000 and 10,000 components
    Agbom,
    /// A waiting client's delay, and the cost of 5,000 pending approvals
    Approvals,
    /// Throughput on PostgreSQL, with one Guardian and with three
    Postgres,
    /// The console's requests and `acs log`, on a million records
    Console,
    /// Input past each limit, and ten times the size
    Limits,
    /// Memory over a million short sessions
    Million,
}

struct Bench {
    acs: PathBuf,
    policy: PathBuf,
    traffic: Traffic,
    /// The servers' core, and the load's.
    cores: [usize; 2],
}

pub fn run(parts: &[Part]) -> Result<()> {
    let allowed = sched_getaffinity(None)?;
    let cores: Vec<_> = (0..CpuSet::MAX_CPU).filter(|&core| allowed.is_set(core)).collect();
    let bench = Bench {
        acs: places::acs(true)?,
        policy: places::shared("bench/policy.rego")?,
        traffic: Traffic::new(places::read_json(&places::shared("bench/envelope.json")?)?),
        cores: *cores.first_chunk().context("the benchmarks need two cores")?,
    };
    let run = |part: &Part| match part {
        Part::Opa => bench.against_opa(),
        Part::Session => bench.long_session(),
        Part::Size => bench.sizes(),
        Part::Hook => bench.hook(),
        Part::Mcp => bench.proxied_calls(),
        Part::Crypto => bench.signed_answers(),
        Part::Audit => bench.verification(),
        Part::Lineage => bench.lineage(),
        Part::Trace => bench.tracing(),
        Part::Agbom => bench.inventories(),
        Part::Approvals => bench.approvals(),
        Part::Postgres => bench.on_postgres(),
        Part::Console => bench.console(),
        Part::Limits => bench.limits(),
        Part::Million => bench.million_sessions(),
    };
    // A goal that is missed must not hide the other parts' figures.
    let parts = if parts.is_empty() { Part::value_variants() } else { parts };
    let faults: Vec<_> =
        parts.iter().filter_map(|part| run(part).err()).map(|it| format!("{it:#}")).collect();
    ensure!(faults.is_empty(), "{}", faults.join("; "));
    Ok(())
}

impl Bench {
    fn against_opa(&self) -> Result<()> {
        let opa = programs::opa()?;
        let opa = self.on_server_core(|| Server::opa(&opa, &self.policy))?;
        let (same_policy, pack) = (self.guardian(Some(&self.policy))?, self.guardian(None)?);
        let mut least = f64::MAX;
        for (connections, each) in [(32, 1500), (1, 5000)] {
            let mut rounds: [Vec<Timing>; 3] = Default::default();
            // The first round only warms up.
            for round in 0..=ROUNDS {
                let timings = [
                    self.traffic.to_opa(&opa, connections, each)?,
                    self.traffic.to_acs(
                        &Session::open_many(&same_policy, connections)?,
                        each,
                        true,
                    )?,
                    self.traffic.to_acs(&Session::open_many(&pack, connections)?, each, false)?,
                ];
                rounds
                    .iter_mut()
                    .zip(timings)
                    .filter(|_| round > 0)
                    .for_each(|(all, timing)| all.push(timing));
            }
            println!(
                "{connections} connection(s), median of {ROUNDS} rounds of {} requests",
                connections * each
            );
            let rate = |rounds: &[Timing]| median(rounds.iter().map(Timing::per_second));
            for (name, timings) in
                ["OPA, policy alone", "acs, same policy", "acs, built-in pack"].iter().zip(&rounds)
            {
                let [p50, p99] = [50, 99]
                    .map(|percent| median(timings.iter().map(|timing| timing.micros_at(percent))));
                let ratio = rate(timings) / rate(&rounds[0]);
                println!(
                    "  {name:<20}{:>7.0} requests/s  {ratio:.2}× OPA   p50 {p50:>6.0} µs   p99 {p99:>6.0} µs",
                    rate(timings)
                );
            }
            if connections > 1 {
                least = rate(&rounds[1]).min(rate(&rounds[2])) / rate(&rounds[0]);
            }
        }
        ensure!(least >= MIN_RATIO, "throughput is under {MIN_RATIO}× OPA's");
        Ok(())
    }

    /// The young sessions have a store of their own, so the old one pays for its size too.
    fn long_session(&self) -> Result<()> {
        let (young, old) = (self.guardian(Some(&self.policy))?, self.guardian(Some(&self.policy))?);
        let long = Session::open_many(&old, 1)?;
        self.traffic.to_acs(&long, 50_000, true)?;
        let (mut early, mut late) = (Vec::new(), Vec::new());
        // A new store is slower while its log file grows, which would flatter the ratio.
        self.traffic.to_acs(&Session::open_many(&young, 1)?, 3000, true)?;
        for _ in 0..40 {
            let short = Session::open_many(&young, 1)?;
            self.traffic.to_acs(&short, 25, true)?;
            early.push(self.traffic.to_acs(&short, 50, true)?.micros_at(50));
            late.push(self.traffic.to_acs(&long, 50, true)?.micros_at(50));
        }
        let (early, late) = (median(early), median(late));
        println!("Step 50: {early:.0} µs. Step 50,000: {late:.0} µs. Ratio {:.2}.", late / early);
        Ok(())
    }

    fn guardian(&self, only_policy: Option<&Path>) -> Result<Acs> {
        self.on_server_core(|| Acs::start(&self.acs, only_policy))
    }

    /// A child inherits the core that it was started on.
    fn on_server_core<T>(&self, start: impl FnOnce() -> Result<T>) -> Result<T> {
        let pin = |core| {
            let mut set = CpuSet::new();
            set.set(core);
            sched_setaffinity(None, &set)
        };
        pin(self.cores[0])?;
        let started = start();
        pin(self.cores[1])?;
        started
    }
}
