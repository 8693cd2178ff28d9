//! Reading checkpoints and chain heads that were kept outside the store.

use std::fs::{self, File};
use std::io::{self, BufRead as _, BufReader, Write as _};
use std::path::{Path, PathBuf};

use acs_audit::Checkpoint;
use anyhow::{Context as _, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(super) fn read_checkpoints(paths: &[PathBuf]) -> Result<Vec<Checkpoint>> {
    Ok(paths.iter().map(|path| read_kept(path, "checkpoint")).collect::<Result<Vec<_>>>()?.concat())
}

/// The lines that have `member`, from a file of JSON Lines such as a witness's or an export.
///
/// A crash can tear a line of a file that cannot be repaired, so such lines are only counted.
pub(super) fn read_kept<T: DeserializeOwned>(path: &Path, member: &str) -> Result<Vec<T>> {
    let unreadable = || format!("cannot read {}", path.display());
    let parse = |text: &[u8]| {
        serde_json::from_slice::<Value>(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text))
    };
    let (mut kept, mut torn) = (Vec::new(), 0);
    for line in BufReader::new(File::open(path).with_context(unreadable)?).split(b'\n') {
        let line = line.with_context(unreadable)?;
        match parse(&line) {
            Ok(value) => kept.extend(value.get(member).is_some().then_some(value)),
            Err(_) => torn += u64::from(!line.trim_ascii().is_empty()),
        }
    }
    if kept.is_empty() {
        // It may be a single one, spread over several lines.
        let whole = parse(&fs::read(path).with_context(unreadable)?)
            .ok()
            .filter(|value| value.get(member).is_some());
        kept.push(
            whole.with_context(|| format!("{} holds no line with a `{member}`", path.display()))?,
        );
    } else if torn > 0 {
        writeln!(
            io::stderr(),
            "{torn} lines of {} are not JSON, and were left out.",
            path.display()
        )
        .ok();
    }
    kept.into_iter()
        .map(|value| {
            serde_json::from_value(value)
                .with_context(|| format!("{} holds a malformed line", path.display()))
        })
        .collect()
}
