//! What stands in for `acs conformance` in a build without the suite.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(hide = true, allow_hyphen_values = true)]
    ignored: Vec<OsString>,
}

pub(crate) fn run(_: Option<PathBuf>, _: Args) -> Result<ExitCode> {
    bail!("this build of acs has no `conformance` feature")
}
