//! `acs approvals`.

use std::io::{self, BufWriter, Write as _};
use std::process::ExitCode;

use acs_core::wire::ExtensionScope;
use acs_guardian::operator::Remarks;
use anyhow::{Result, ensure};
use serde_json::json;

use super::desk::{Access, Desk, Needs};
use super::{view, watch};
use crate::home::Home;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// [default: list]
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    access: Access,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the pending approvals, the oldest first
    List,
    /// Show an approval's whole action, and its session so far
    Show {
        /// The approval's id, or the start of it
        #[arg(value_parser = id)]
        id: String,
    },
    /// Let the action through, once
    Approve {
        #[command(flatten)]
        answer: Answer,
        /// How long to extend the session's intent: this-request or session [default: as the rule proposes]
        #[arg(long, value_parser = scope)]
        scope: Option<ExtensionScope>,
    },
    /// Refuse the action
    Deny(Answer),
    /// Show each approval as it arrives, and ask for your answer
    Watch,
}

#[derive(clap::Args)]
struct Answer {
    /// The approval's id, or the start of it
    #[arg(value_parser = id)]
    id: String,
    /// For the record. With a refusal, the agent is told it too
    #[arg(long, alias = "reason", value_name = "TEXT")]
    comment: Option<String>,
}

pub(crate) fn run(home: &Home, Args { command, access }: Args) -> Result<ExitCode> {
    let command = command.unwrap_or(Command::List);
    let is_answer = matches!(command, Command::Approve { .. } | Command::Deny(_));
    let desk = Desk::open(home, &access, if is_answer { Needs::Credential } else { Needs::Home })?;
    let mut out = io::stdout();
    let answered = match command {
        Command::List => return list(&desk, access.json),
        Command::Watch => return watch::run(&desk, access.json),
        Command::Show { id } => {
            let dossier = desk.show(&id)?;
            writeln!(
                out,
                "{}",
                if access.json { json!(dossier).to_string() } else { view::dossier(&dossier) }
            )?;
            return Ok(ExitCode::SUCCESS);
        }
        Command::Approve { answer: Answer { id, comment }, scope } => {
            desk.approve(&id, &Remarks { comment, scope })?
        }
        Command::Deny(Answer { id, comment }) => {
            desk.deny(&id, &Remarks { comment, scope: None })?
        }
    };
    writeln!(
        out,
        "{}",
        if access.json { json!(answered).to_string() } else { view::answered(&answered) }
    )?;
    Ok(ExitCode::SUCCESS)
}

fn list(desk: &Desk, as_json: bool) -> Result<ExitCode> {
    let (mut out, mut is_empty) = (BufWriter::new(io::stdout().lock()), true);
    desk.each_pending(0, |approval| {
        is_empty = false;
        Ok(writeln!(
            out,
            "{}",
            if as_json { json!(approval).to_string() } else { view::line(&approval) }
        )?)
    })?;
    out.flush()?;
    if !as_json {
        let advice = match is_empty {
            true => "No approval is pending.",
            false => "`acs approvals show ID` shows the whole of an action.",
        };
        writeln!(io::stderr(), "{advice}")?;
    }
    Ok(ExitCode::SUCCESS)
}

fn id(text: &str) -> Result<String> {
    let is_id = !text.is_empty() && text.chars().all(|it| it.is_ascii_hexdigit() || it == '-');
    ensure!(is_id, "an approval's id is hexadecimal, as `acs approvals list` shows it");
    Ok(text.to_owned())
}

fn scope(word: &str) -> serde_json::Result<ExtensionScope> {
    serde_json::from_value(word.replace('-', "_").into())
}
