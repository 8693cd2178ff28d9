//! What stands in for `acs policy schema` in a build without Cedar.

use std::process::ExitCode;

use anyhow::{Result, bail};

pub(super) fn run() -> Result<ExitCode> {
    bail!("this build has no Cedar: build with the feature `cedar`")
}
