//! `acs console` in a build without the console.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::home::Home;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(hide = true, allow_hyphen_values = true)]
    ignored: Vec<OsString>,
}

pub(crate) fn run(_: &Home, _: &Args) -> Result<ExitCode> {
    bail!("this build of acs has no `console` feature")
}
