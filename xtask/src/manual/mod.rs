//! Runs the manual's commands and loads its examples, through the real binary.
//!
//! A fence's info string says what becomes of its block, and any other is an error:
//!
//! | Info string | The block |
//! |---|---|
//! | `sh` | Must succeed. A page's blocks run in order, in one shell. |
//! | `sh server` | Must open a port, and is left running |
//! | `sh not-run=REASON` | Is counted in the report. Its `acs` commands must parse. |
//! | `sql` | Runs in DuckDB |
//! | `text output` | Must be what the block before it printed |
//! | `rego`, `cedar`, `toml` | Must pass `acs policy check`, as a policy file or as `acs.toml` |
//! | The same with `file=PATH` | The same, as that file of a home. Tests must pass too. |
//! | `rust` | Must be in the crates' documentation, where it is a doctest |
//! | `text`, `json` | Is an illustration |
//!
//! A line `<!-- sh COMMANDS -->` sets the scene, with the functions in `scenes.sh`.

mod page;
mod trial;

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context as _, Result, ensure};

use self::page::{Block, Kind};
use self::trial::Trials;
use crate::places;

pub fn check() -> Result<String> {
    let mut pages = vec![places::root().join("README.md")];
    pages.extend(places::files(&places::root().join("docs"), ".md")?);
    let (trials, rustdoc) = (Trials::new()?, rustdoc()?);
    let mut counts = BTreeMap::<String, usize>::new();
    let mut faults = Vec::new();
    for path in &pages {
        let name = path.strip_prefix(places::root())?.display().to_string();
        let blocks = page::blocks(&fs::read_to_string(path)?).context(name.clone())?;
        for Block { line, kind, text } in &blocks {
            if matches!(kind, Kind::Rust) && !rustdoc.contains(text.as_str()) {
                faults.push(format!("{name}:{line} is in no doctest"));
            }
            if let Some(fate) = fate(kind) {
                *counts.entry(fate).or_default() += 1;
            }
        }
        if let Err(fault) = trials.run(&name, &blocks) {
            faults.push(format!("{fault:#}"));
        }
    }
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    let counts = Vec::from_iter(counts.iter().map(|(fate, count)| format!("{count} {fate}")));
    Ok(format!("of the blocks in {} pages, {}", pages.len(), counts.join(", ")))
}

/// What the report says of a block.
fn fate(kind: &Kind) -> Option<String> {
    Some(match kind {
        Kind::Scene | Kind::Illustration => return None,
        Kind::Commands | Kind::Server | Kind::Query => "ran".to_owned(),
        Kind::Output => "matched the output".to_owned(),
        Kind::File(_) => "loaded".to_owned(),
        Kind::Rust => "are doctests".to_owned(),
        Kind::NotRun(reason) => format!("were not run ({reason})"),
    })
}

/// The crates' documentation, without the lines that rustdoc hides in an example.
fn rustdoc() -> Result<String> {
    let mut shown = String::new();
    for path in places::files(&places::root().join("crates"), ".rs")? {
        for line in fs::read_to_string(path)?.lines().map(str::trim_start) {
            let Some(line) = line.strip_prefix("///").or(line.strip_prefix("//!")) else {
                continue;
            };
            if !line.starts_with(" # ") {
                shown.extend([line.strip_prefix(' ').unwrap_or(line), "\n"]);
            }
        }
    }
    Ok(shown)
}
