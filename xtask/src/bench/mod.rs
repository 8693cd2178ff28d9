//! Benchmarks. Servers run on one core and the load on another, and every answer is checked.

mod load;
mod profiles;
mod traffic;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use serde_json::json;

use self::load::{Timing, median};
use self::traffic::{Session, Traffic};
use crate::places;
use crate::server::{Acs, Server};

const ROUNDS: usize = 5;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Part {
    /// Throughput and latency beside OPA
    Opa,
    /// Step 50,000 of a session beside step 50
    Session,
    /// Tool results from 1 KB to 10 MB
    Size,
    /// The whole `acs hook` process
    Hook,
    /// Answers signed with ML-DSA-65 and SLH-DSA-128s
    Crypto,
    /// Exporting and verifying a million records
    Audit,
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
    let wanted = |part| parts.is_empty() || parts.contains(&part);
    if wanted(Part::Opa) {
        bench.against_opa()?;
    }
    if wanted(Part::Session) {
        bench.long_session()?;
    }
    if wanted(Part::Size) {
        bench.sizes()?;
    }
    if wanted(Part::Hook) {
        bench.hook()?;
    }
    if wanted(Part::Crypto) {
        bench.signed_answers()?;
    }
    if wanted(Part::Audit) {
        bench.verification()?;
    }
    Ok(())
}

impl Bench {
    fn against_opa(&self) -> Result<()> {
        let opa = places::opa()?;
        let opa = self.on_server_core(|| Server::opa(&opa, &self.policy))?;
        let (same_policy, pack) = (self.guardian(Some(&self.policy))?, self.guardian(None)?);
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
        }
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

    fn sizes(&self) -> Result<()> {
        let guardian = self.guardian(None)?;
        let session = Session::open_many(&guardian, 1)?.remove(0);
        let source = std::fs::read_to_string(
            places::root().join("crates/acs-guardian/src/pipeline/step.rs"),
        )?;
        println!("A tool result of source code, with the built-in pack");
        for (label, bytes, repeats) in [
            ("1 KB", 1_000, 500),
            ("100 KB", 100_000, 100),
            ("1 MB", 1_000_000, 20),
            ("10 MB", 10_000_000, 5),
        ] {
            let text: String = source.chars().cycle().take(bytes).collect();
            let payload = json!({"tool": {"name": "Read"}, "exit_status": "success", "outputs": [{"value": text}]});
            println!(
                "  {label:<8}{:>9.2} ms",
                session.repeat("steps/toolCallResult", &payload, repeats)?.micros_at(50) / 1000.0
            );
        }
        Ok(())
    }

    fn hook(&self) -> Result<()> {
        let guardian = self.guardian(None)?;
        let event = json!({
            "hook_event_name": "PreToolUse", "session_id": "bench", "cwd": "/home/dev/project",
            "tool_name": "Bash", "tool_input": {"command": "cargo test 2>&1 | tail"}, "tool_use_id": "1",
        });
        let url = format!("http://{}/acs", guardian.server.address);
        println!("One process, from start to exit");
        for (label, arguments) in [
            ("socket", vec!["hook", "claude-code"]),
            ("HTTP", vec!["hook", "claude-code", "--url", &url]),
        ] {
            let mut event = event.clone();
            event["session_id"] = label.into();
            let time = || -> Result<Duration> {
                let started = Instant::now();
                ensure!(
                    guardian.run(&arguments, event.to_string().as_bytes())?.is_empty(),
                    "the hook objected"
                );
                Ok(started.elapsed())
            };
            let times = (0..300).map(|_| time()).collect::<Result<Vec<_>>>()?;
            println!(
                "  acs hook over {label:<8}{:.2} ms",
                median(times.iter().map(|time| time.as_secs_f64() * 1000.0))
            );
        }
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
