//! `acs policy schema`.

use std::io::{self, Write as _};
use std::process::ExitCode;

use acs_policy::Cedar;
use anyhow::Result;

pub(super) fn run() -> Result<ExitCode> {
    write!(io::stdout(), "{}", Cedar::schema())?;
    Ok(ExitCode::SUCCESS)
}
