//! What input costs at the stated limits, below them and over time.

mod growth;
mod refusals;
mod sessions;

use std::fs;

use anyhow::{Context as _, Result, ensure};

use super::Bench;
use crate::server::Acs;

impl Bench {
    pub(super) fn limits(&self) -> Result<()> {
        let outcomes = [refusals::run(self), growth::run(self)];
        let faults = outcomes.into_iter().filter_map(Result::err).map(|it| format!("{it:#}"));
        all_met(&Vec::from_iter(faults))
    }

    pub(super) fn million_sessions(&self) -> Result<()> {
        sessions::run(self)
    }
}

fn all_met(misses: &[String]) -> Result<()> {
    ensure!(misses.is_empty(), "{}", misses.join("; "));
    Ok(())
}

/// The most memory that it has had resident, in MiB.
fn peak_memory(guardian: &Acs) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{}/status", guardian.server.id()))?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no VmHWM")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
}
