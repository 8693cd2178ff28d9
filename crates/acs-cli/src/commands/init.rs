//! `acs init`.

use std::io::{self, Write as _};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use crate::config::Config;
use crate::home::Home;
use crate::keys::KeyStore;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(home: &Home, args: &Args) -> Result<ExitCode> {
    let mut created = home.create()?;
    let known = KeyStore::read(home)?.entries().len();
    let keys = KeyStore::with_signing_key(home)?;
    created.extend(keys.entries().iter().skip(known).map(|entry| keys.path(entry)));
    let created: Vec<_> = created.iter().map(|path| path.display().to_string()).collect();
    Config::load(home)?;
    let (mut out, root) = (io::stdout(), home.root().display().to_string());
    if args.json {
        writeln!(out, "{}", json!({"home": root, "created": created}))?;
    } else {
        created.iter().try_for_each(|path| writeln!(out, "Created {path}"))?;
        writeln!(
            out,
            "The home {root} is ready. Put your own rules in policy/, and run `acs install HOST` or `acs serve`."
        )?;
    }
    Ok(ExitCode::SUCCESS)
}
