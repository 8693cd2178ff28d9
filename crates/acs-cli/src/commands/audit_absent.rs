//! What stands in for `acs audit` in a build without the profile.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use acs_guardian::Builder;
use anyhow::{Result, bail, ensure};

use crate::config::Audit;
use crate::home::Home;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(hide = true, allow_hyphen_values = true)]
    ignored: Vec<OsString>,
}

pub(crate) fn run(_: Option<PathBuf>, _: Args) -> Result<ExitCode> {
    bail!("this build of acs has no `audit` feature")
}

pub(crate) fn add_witnesses(guardian: Builder, _: &Home, settings: &Audit) -> Result<Builder> {
    ensure!(
        *settings == Audit::default(),
        "acs.toml asks for checkpoints, and this build of acs has no `audit` feature"
    );
    Ok(guardian)
}

pub(crate) fn summary(_: &Home) -> Result<Option<String>> {
    Ok(None)
}
