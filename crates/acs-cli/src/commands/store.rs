//! `acs store`.

use std::env;
use std::fs::File;
use std::io::{self, Write as _};
use std::path::Path;
use std::process::ExitCode;

use acs_guardian::store::{self, Location};
use anyhow::{Context as _, Result, ensure};
use serde_json::json;
use tempfile::NamedTempFile;

use crate::config::{Config, STORE_HELP};
use crate::home::Home;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
    #[arg(long, global = true, value_name = "URL", help = STORE_HELP)]
    store: Option<String>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Copy the store as it is at one moment, even while Guardians run. Nothing is overwritten
    Copy {
        /// A file that does not exist yet, or postgres://USER@HOST/DATABASE
        #[arg(value_name = "URL")]
        to: String,
    },
}

pub(crate) fn run(home: &Home, args: Args) -> Result<ExitCode> {
    let Action::Copy { to } = args.action;
    let from = Config::load(home)?.store(home, args.store.as_deref())?.existing()?;
    let to = to.parse::<Location>()?.starting_at(&env::current_dir()?);
    let records = match to.file() {
        Some(file) => to_file(&from, file).with_context(|| format!("cannot copy to {to}"))?,
        None => store::copy(&from, &to)?,
    };
    let said = match args.json {
        true => {
            json!({"from": from.to_string(), "to": to.to_string(), "records": records}).to_string()
        }
        false => format!("Copied {from} to {to}, with {records} records. Keys are not part of it."),
    };
    writeln!(io::stdout(), "{said}")?;
    Ok(ExitCode::SUCCESS)
}

/// The file appears only once it is whole, so that half a backup cannot pass for one.
fn to_file(from: &Location, file: &Path) -> Result<u64> {
    // SQLite would apply a journal that another database left under this name.
    for suffix in ["", "-wal", "-journal"] {
        let mut taken = file.to_owned();
        taken.as_mut_os_string().push(suffix);
        ensure!(!taken.exists(), "{} exists, and is not overwritten", taken.display());
    }
    let folder = file.parent().unwrap_or(file);
    let partial = NamedTempFile::new_in(folder)?;
    let records = store::copy(from, &partial.path().into())?;
    partial.persist_noclobber(file)?.sync_all()?;
    File::open(folder)?.sync_all()?;
    Ok(records)
}
