//! What input costs at the stated limits, below them and over time.

mod growth;
mod refusals;
mod sessions;

use anyhow::{Result, ensure};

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
    guardian.server.peak_memory()
}
