//! `acs agbom`.

mod diff;
mod export;
mod search;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use acs_core::text::printable;
use acs_core::wire::Component;
use acs_guardian::profiles::inspect::{Kept, inventories};
use acs_guardian::store::Reader;
use anyhow::{Context as _, Result};

use super::session::find_session;
use crate::config::{Config, STORE_HELP};
use crate::home::Home;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(long, global = true, value_name = "URL", help = STORE_HELP)]
    store: Option<String>,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Write a session's latest inventory as CycloneDX, SPDX or SWID
    Export(export::Args),
    /// Show how a session's inventory has changed, or how two sessions differ. Exits with 1 if so
    Diff(diff::Args),
    /// Find the sessions that ever had a component. Exits with 1 if none did
    Search(search::Args),
}

pub(crate) fn run(home: Option<PathBuf>, args: Args) -> Result<ExitCode> {
    let home = Home::open(home)?;
    let store =
        Reader::open(Config::load(&home)?.store(&home, args.store.as_deref())?.existing()?)?;
    match args.command {
        Command::Export(args) => export::run(&store, &args),
        Command::Diff(args) => diff::run(&store, &args),
        Command::Search(args) => search::run(&store, &args),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Which {
    First,
    Latest,
}

/// An inventory of the session whose id begins with `start`.
fn inventory(store: &Reader, start: &str, which: Which) -> Result<Kept> {
    let mut found = None;
    inventories(store, Some(find_session(store, start)?), |kept| {
        if found.is_none() || which == Which::Latest {
            found = Some(kept);
        }
        anyhow::Ok(())
    })?;
    found.with_context(|| format!("session {start} has no inventory that was allowed"))
}

/// A component on one line. An agent wrote it, so it is made printable.
fn describe(component: &Component) -> String {
    let Component { kind, id, name, version, .. } = component;
    let label = name.iter().chain(version).map(String::as_str).collect::<Vec<_>>().join(" ");
    printable(format!("{kind}  {id}  {label}").trim_end())
}

/// JSON leaves some characters bare that a terminal obeys. Escaped, they are the same document.
fn write_json(out: &mut impl Write, document: &str) -> io::Result<()> {
    let is_beyond_ascii = |character| character >= '\u{7f}';
    for piece in document.split_inclusive(is_beyond_ascii) {
        let plain = piece.trim_end_matches(is_beyond_ascii);
        let last = piece.strip_prefix(plain).unwrap_or_default();
        out.write_all(plain.as_bytes())?;
        if printable(last) == last {
            out.write_all(last.as_bytes())?;
        } else {
            last.encode_utf16().try_for_each(|unit| write!(out, "\\u{unit:04x}"))?;
        }
    }
    writeln!(out)
}
