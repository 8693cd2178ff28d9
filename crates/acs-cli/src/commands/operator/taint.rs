//! `acs untaint`.

use std::io::{self, Write as _};
use std::process::ExitCode;

use acs_guardian::operator::Clearance;
use anyhow::Result;
use serde_json::json;

use super::desk::{Access, Desk, Needs};
use crate::home::Home;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Any session of the conversation, by its id or the start of it
    #[arg(long, value_name = "ID")]
    session: String,
    /// Why, for the record
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    #[command(flatten)]
    access: Access,
}

pub(crate) fn run(home: &Home, Args { session, reason, access }: Args) -> Result<ExitCode> {
    let desk = Desk::open(home, &access, Needs::Credential)?;
    let cleared = desk.untaint(&Clearance { session: desk.session(&session)?, reason })?;
    match access.json {
        true => writeln!(io::stdout(), "{}", json!(cleared))?,
        false => writeln!(
            io::stdout(),
            "Session {} is untainted until it next reads what others wrote.",
            cleared.session
        )?,
    }
    Ok(ExitCode::SUCCESS)
}
