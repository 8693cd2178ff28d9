//! `acs trace`, and the wiring of the trace profile.

mod export;
mod sinks;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

pub(crate) use self::sinks::{add_sinks, for_hook};
use crate::home::Home;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make the events of stored records again, as JSON Lines or for the collector
    Export(export::Args),
}

pub(crate) fn run(home: Option<PathBuf>, Args { command }: Args) -> Result<ExitCode> {
    let Command::Export(args) = command;
    export::run(&Home::open(home)?, &args)
}
