//! What stands in for `acs trace` in a build without the profile.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use acs_guardian::Builder;
use acs_guardian::store::Location;
use anyhow::{Result, bail, ensure};

use crate::config::{Config, Trace};
use crate::home::Home;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(hide = true, allow_hyphen_values = true)]
    ignored: Vec<OsString>,
}

pub(crate) fn run(_: Option<PathBuf>, _: Args) -> Result<ExitCode> {
    bail!("this build of acs has no `trace` feature")
}

pub(crate) fn add_sinks(
    guardian: Builder,
    _: &Home,
    config: &Config,
    _: &Location,
) -> Result<Builder> {
    ensure!(
        config.trace.ocsf_url.is_none() && config.trace.files != Some(true),
        "acs.toml asks for traces, and this build of acs has no `trace` feature"
    );
    Ok(guardian)
}

pub(crate) fn for_hook(client: acs_client::Config, _: &Home, _: &Trace) -> acs_client::Config {
    client
}
