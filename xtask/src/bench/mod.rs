//! Benchmarks. Servers run on one core and the load on another, and every answer is checked.

mod agbom;
mod approvals;
mod chart;
mod commands;
mod console;
mod embedded;
mod hook;
mod limits;
mod lineage;
mod load;
mod mcp;
mod opa;
mod postgres;
mod profiles;
mod rules;
mod session;
mod sizes;
mod timing;
mod trace;
mod traffic;
mod transports;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::ValueEnum as _;
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

use self::traffic::Traffic;
use crate::places;
use crate::server::Acs;

const ROUNDS: usize = 3;
/// The connections of a load.
const CONNECTIONS: usize = 32;

#[derive(clap::Args)]
pub struct Options {
    /// Run only these [default: all]
    parts: Vec<Part>,
    /// Measure this binary, and examples/embedded beside it, instead of building them
    #[arg(long, value_name = "PATH")]
    acs: Option<PathBuf>,
    /// Have `opa` write docs/performance.svg
    #[arg(long)]
    chart: bool,
    /// Give `commands`, `audit` and `console` a million records instead of 100,000
    #[arg(long)]
    large: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// Throughput, latency and memory beside OPA
    Opa,
    /// 10 to 1,000 rules that each name another tool, beside OPA
    Rules,
    /// A Guardian inside another program, on one core and on two
    Embedded,
    /// HTTP, the local socket and stdio, with 1 to 1,000 connections
    Transports,
    /// Every command, on a small home and on a large one
    Commands,
    /// Steps 10 to 100,000 of a session
    Session,
    /// A decision after 10,000 tool results beside one after 100
    Lineage,
    /// Commands and results from 1 KB to 10 MB, also through the hook and the MCP proxy
    Size,
    /// The whole `acs hook` process for each host, beside cc-safety-net
    Hook,
    /// A tool call through `acs mcp`, beside one without it
    Mcp,
    /// Answers signed with ML-DSA-65 and SLH-DSA-128s
    Crypto,
    /// Exporting and verifying many records
    Audit,
    /// Throughput with tracing off, to files, to a collector and to one that hangs
    Trace,
    /// Exporting inventories of 1,000 and 10,000 components
    Agbom,
    /// A waiting client's delay, and the cost of 5,000 pending approvals
    Approvals,
    /// Throughput on PostgreSQL, with one Guardian and with three
    Postgres,
    /// The console's requests and `acs log`, on many records
    Console,
    /// Input past each limit, and ten times the size
    Limits,
    /// Memory over a million short sessions
    Million,
}

struct Bench {
    options: Options,
    acs: PathBuf,
    policy: PathBuf,
    traffic: Traffic,
    /// The servers' core, and the load's.
    cores: [usize; 2],
}

pub fn run(options: Options) -> Result<()> {
    let allowed = sched_getaffinity(None)?;
    let cores: Vec<_> = (0..CpuSet::MAX_CPU).filter(|&core| allowed.is_set(core)).collect();
    let bench = Bench {
        // Commands run in other folders.
        acs: options.acs.clone().map_or_else(|| places::acs(true), Ok)?.canonicalize()?,
        options,
        policy: places::shared("bench/policy.rego")?,
        traffic: Traffic::new(places::read_json(&places::shared("bench/envelope.json")?)?),
        cores: *cores.first_chunk().context("the benchmarks need two cores")?,
    };
    let run = |part: &Part| match part {
        Part::Opa => bench.against_opa(),
        Part::Rules => bench.many_rules(),
        Part::Embedded => bench.embedded(),
        Part::Transports => bench.transports(),
        Part::Commands => bench.commands(),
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
    let parts = bench.options.parts.as_slice();
    let parts = if parts.is_empty() { Part::value_variants() } else { parts };
    let faults: Vec<_> =
        parts.iter().filter_map(|part| run(part).err()).map(|it| format!("{it:#}")).collect();
    ensure!(faults.is_empty(), "{}", faults.join("; "));
    Ok(())
}

impl Bench {
    /// How many a large home holds.
    fn records(&self) -> usize {
        if self.options.large { 1_000_000 } else { 100_000 }
    }

    fn guardian(&self, only_policy: Option<&Path>) -> Result<Acs> {
        self.on_server_core(|| Acs::start(&self.acs, only_policy))
    }

    fn on_server_core<T>(&self, start: impl FnOnce() -> Result<T>) -> Result<T> {
        self.on_cores(1, start)
    }

    /// A child inherits the cores that it was started on.
    fn on_cores<T>(&self, count: usize, start: impl FnOnce() -> Result<T>) -> Result<T> {
        pin(&self.cores[..count])?;
        let started = start();
        pin(&self.cores[1..])?;
        started
    }
}

fn pin(cores: &[usize]) -> Result<()> {
    let mut set = CpuSet::new();
    cores.iter().for_each(|core| set.set(*core));
    Ok(sched_setaffinity(None, &set)?)
}

fn met(is_met: bool) -> &'static str {
    if is_met { "met" } else { "missed" }
}
