//! `acs completions`.

use std::io::{self, Write as _};
use std::process::ExitCode;

use anyhow::Result;
use clap_complete::aot::{Shell, generate};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shell that will read the script
    shell: Shell,
}

pub(crate) fn run(mut acs: clap::Command, args: &Args) -> Result<ExitCode> {
    // `generate` panics if a write fails, as one to a closed pipe does.
    let mut script = Vec::<u8>::new();
    generate(args.shell, &mut acs, "acs", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
