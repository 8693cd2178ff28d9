//! Throughput, latency and memory beside OPA, each against its goal.

use std::fs;
use std::os::unix::fs::FileExt as _;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::timing::{Figures, in_turns, median};
use super::traffic::Session;
use super::{Bench, CONNECTIONS, ROUNDS, chart, met};
use crate::server::Server;
use crate::{places, programs};

const NAMES: [&str; 3] = ["OPA", "acs, same policy", "acs, built-in pack"];
/// The throughput under load that is aimed at, and the least, as multiples of OPA's.
const GOAL_RATIO: f64 = 3.0;
const MIN_RATIO: f64 = 2.0;

impl Bench {
    pub(super) fn against_opa(&self) -> Result<()> {
        let opa = self.opa(&self.policy)?;
        let (same, pack) = (self.guardian(Some(&self.policy))?, self.guardian(None)?);
        let compare = |connections: usize, each: usize| -> Result<[Figures; 3]> {
            let of_same = Session::open_many(&same, connections)?;
            let of_pack = Session::open_many(&pack, connections)?;
            let figures = in_turns(
                each,
                [
                    &|each| self.traffic.to_opa(&opa, connections, each),
                    &|each| self.traffic.to_acs(&of_same, each, true),
                    &|each| self.traffic.to_acs(&of_pack, each, false),
                ],
            )?;
            let requests = connections * each;
            println!("{connections} connection(s), median of {ROUNDS} rounds of {requests}");
            for (name, figures) in NAMES.iter().zip(figures) {
                println!("  {name:<20}{figures}");
            }
            Ok(figures)
        };
        let loaded = compare(CONNECTIONS, 300)?;
        let memory = [opa.peak_memory()?, same.server.peak_memory()?, pack.server.peak_memory()?];
        let (alone, fsync) = (compare(1, 1000)?, fsync_micros()?);

        println!("One fsync of a page takes {fsync:.0} µs. OPA peaked at {:.0} MiB.", memory[0]);
        let ratios = loaded.map(|figures| figures.per_second / loaded[0].per_second);
        for (at, name) in NAMES.iter().enumerate().skip(1) {
            println!("{name:<32}{:>9}{:>9}", "measured", "goal");
            let verdict = met(ratios[at] >= GOAL_RATIO);
            println!(
                "  {:<30}{:>9.2}{GOAL_RATIO:>9.2}  {verdict}",
                "requests/s, × OPA's", ratios[at]
            );
            for (what, measured, most) in [
                ("p99 under load, µs", loaded[at].p99, loaded[0].p99 / 2.0),
                ("p50 at one connection, µs", alone[at].p50, alone[0].p50 * 0.75 + fsync),
                ("peak memory under load, MiB", memory[at], memory[0]),
            ] {
                println!("  {what:<30}{measured:>9.0}{most:>9.0}  {}", met(measured <= most));
            }
        }
        if self.options.chart {
            fs::write(places::root().join("docs/performance.svg"), chart::svg(NAMES, loaded))?;
        }
        ensure!(ratios[1].min(ratios[2]) >= MIN_RATIO, "throughput is under {MIN_RATIO}× OPA's");
        Ok(())
    }

    pub(super) fn opa(&self, policy: &Path) -> Result<Server> {
        let opa = programs::opa()?;
        self.on_server_core(|| Server::opa(&opa, policy))
    }
}

/// On the stores' disk. The page is overwritten, which costs least and so gives the hardest goal.
fn fsync_micros() -> Result<f64> {
    let folder = places::scratch()?;
    let (file, mut times) = (fs::File::create(folder.path().join("page"))?, Vec::new());
    for byte in 0..=u8::MAX {
        file.write_all_at(&[byte; 4096], 0)?;
        let started = Instant::now();
        file.sync_all()?;
        times.push(started.elapsed().as_secs_f64() * 1e6);
    }
    Ok(median(times))
}
