//! `acs doctor`.

mod guardian;
mod hooks;

use std::collections::BTreeSet;
use std::io::Write as _;
use std::path::PathBuf;
use std::process::ExitCode;

use acs_core::text::printable;
use acs_hosts::install::{Scope, Site};
use acs_hosts::{HOSTS, Host};
use anyhow::{Result, anyhow};
use serde_json::json;

use super::hook::host_parser;
use super::install::Root;
use crate::commands::findings;
use crate::config::Config;
use crate::home::Home;
use crate::reach::Address;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only this coding agent [default: all that have hooks]
    #[arg(value_parser = host_parser())]
    host: Option<&'static Host>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    root: Root,
}

/// What was checked, and what is right with it or wrong.
type Check = (String, Result<String>);

pub(crate) fn run(home: Option<PathBuf>, args: &Args) -> Result<ExitCode> {
    let (home, places) = (Home::open(home)?, args.root.places()?);
    let settings = Config::load(&home).map(|_| format!("{} is valid", home.settings().display()));
    let mut checks: Vec<Check> = vec![("settings".to_owned(), settings)];

    let hosts = HOSTS.into_iter().filter(|host| args.host.is_none_or(|it| it.name == host.name));
    let sites = hosts.flat_map(|host| Scope::ALL.map(|scope| Site::find(host, scope, &places)));
    let mut guardians = BTreeSet::new();
    for site in sites.flatten() {
        let name = format!("{} ({})", site.host.name, site.scope);
        let launch = match hooks::installed(&site, &home) {
            Ok(Some(launch)) => launch,
            Ok(None) => continue,
            Err(fault) => {
                checks.push((name, Err(fault)));
                continue;
            }
        };
        if guardians.insert(launch.url.clone()) {
            let address = Address { url: launch.url.clone(), pinned: true };
            checks.extend(guardian::check(&home, &address, site.host.name));
        }
        let obstacles = site.obstacles(&places).into_iter();
        checks.extend(
            obstacles.map(|it| (name.clone(), Err(anyhow!("the hooks do not run, because {it}")))),
        );
        checks.push((name, hooks::prove_denial(&site, &launch, &home)));
    }
    if guardians.is_empty() {
        let is_any_installed = checks.len() > 1;
        checks.extend(guardian::check(&home, &Address::default(), "acs-doctor"));
        if !is_any_installed {
            let host = args.host.map_or("HOST", |host| host.name);
            checks.push((
                "hooks".to_owned(),
                Err(anyhow!("there are none: run `acs install {host}`")),
            ));
        }
    }
    report(&checks, args.json)
}

fn report(checks: &[Check], as_json: bool) -> Result<ExitCode> {
    for (name, outcome) in checks {
        let detail = outcome.as_ref().map_or_else(|fault| format!("{fault:#}"), String::clone);
        let line = match outcome {
            _ if as_json => {
                json!({"check": name, "ok": outcome.is_ok(), "detail": detail}).to_string()
            }
            Ok(_) => format!("ok    {name}: {}", printable(&detail)),
            Err(_) => format!("FAIL  {name}: {}", printable(&detail)),
        };
        writeln!(findings::output(), "{line}")?;
    }
    Ok(ExitCode::from(u8::from(checks.iter().any(|(_, outcome)| outcome.is_err()))))
}
