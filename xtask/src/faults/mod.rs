//! Faults, done to the release build of a Guardian on SQLite.

mod clients;
mod clock;
mod damage;
mod disk;
mod kills;
mod shim;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context as _, Result};

pub use self::disk::fill as fill_disk;
use crate::crowd::POLICY;
use crate::places;
use crate::server::Acs;

/// A fault and its checks, given the binary. It says what it covered.
type Fault = fn(&Path) -> Result<String>;

const FAULTS: [(&str, Fault); 6] = [
    ("kills", kills::check),
    ("a full disk", disk::full),
    ("a stalled disk", disk::stalled),
    ("a damaged store", damage::check),
    ("a clock that jumps", clock::check),
    ("slow and vanishing clients", clients::check),
];

/// Decisions that show a Guardian to be working.
const LULL: usize = 200;

pub fn run(words: &[String], acs: Option<PathBuf>) -> Result<()> {
    let faults = crate::chosen(FAULTS.to_vec(), words)?;
    let acs = acs.map_or_else(|| places::acs(true), Ok)?.canonicalize()?;
    for (name, fault) in faults {
        let started = Instant::now();
        let report = fault(&acs).context(name)?;
        println!("{name}: {report} ({} s)", started.elapsed().as_secs());
    }
    Ok(())
}

/// A Guardian with the text of an `acs.toml`, and the crowd's policy beside the built-in pack.
fn guardian(acs: &Path, settings: &str) -> Result<Acs> {
    let mut guardian = Acs::start_with(acs, None, settings, &[])?;
    fs::write(guardian.home().join("policy/rules.rego"), POLICY)?;
    guardian.restart(&[])?;
    Ok(guardian)
}
