//! `acs approvals watch`.

use std::io::{self, Write as _};
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use acs_core::wire::{ApprovalStatus, ExtensionScope};
use acs_guardian::approvals::Approval;
use acs_guardian::operator::{OperatorError, Remarks};
use anyhow::Result;
use rustix::termios::{QueueSelector, tcflush};
use serde_json::json;

use super::desk::Desk;
use super::view;

const LOOK_EVERY: Duration = Duration::from_millis(400);

/// Ends the watch from within its loops.
#[derive(Debug, thiserror::Error)]
#[error("the approver has left")]
struct Quit;

pub(super) fn run(desk: &Desk, as_json: bool) -> Result<ExitCode> {
    let how = if desk.can_answer() || as_json {
        ""
    } else {
        " To answer them here, set ACS_APPROVER_TOKEN or give `--as NAME`."
    };
    writeln!(io::stderr(), "Waiting for asks.{how}")?;
    let (mut after, mut was_down) = (0, false);
    loop {
        let looked = desk.each_pending(after, |approval| match as_json {
            true => Ok(writeln!(io::stdout(), "{}", json!(approval))?),
            false => put(desk, &approval),
        });
        match looked {
            Ok(next) => (after, was_down) = (next, false),
            Err(quit) if quit.is::<Quit>() => return Ok(ExitCode::SUCCESS),
            // A Guardian may be restarting.
            Err(fault) if matches!(fault.downcast_ref(), Some(OperatorError::Unavailable(_))) => {
                if !std::mem::replace(&mut was_down, true) {
                    writeln!(io::stderr(), "acs: {fault}; still trying")?;
                }
            }
            Err(fault) => return Err(fault),
        }
        thread::sleep(LOOK_EVERY);
    }
}

fn put(desk: &Desk, approval: &Approval) -> Result<()> {
    let (id, mut out) = (approval.state.id.as_str(), io::stdout());
    let dossier = desk.show(id)?;
    if dossier.approval.state.status != ApprovalStatus::Pending {
        return Ok(());
    }
    writeln!(out, "\n{}", view::dossier(&dossier))?;
    if !desk.can_answer() {
        return Ok(());
    }
    let widen = if approval.intent_extension.is_some() { " [s] yes, for the session " } else { "" };
    loop {
        // What was typed before the action was shown is no answer to it. Only a terminal has such a queue.
        tcflush(io::stdin(), QueueSelector::IFlush).ok();
        write!(out, "[y] yes, once {widen} [n] no  [Enter] skip  [q] quit: ")?;
        out.flush()?;
        let typed = io::stdin().lines().next().ok_or(Quit)??;
        let (word, comment) = typed.trim().split_once(' ').unwrap_or((typed.trim(), ""));
        let remarks = |scope| Remarks {
            comment: Some(comment.to_owned()).filter(|it| !it.is_empty()),
            scope,
        };
        let answered = match word.to_lowercase().as_str() {
            "y" | "yes" => desk.approve(id, &remarks(Some(ExtensionScope::ThisRequest))),
            "s" if !widen.is_empty() => desk.approve(id, &remarks(Some(ExtensionScope::Session))),
            "n" | "no" => desk.deny(id, &remarks(None)),
            "" => return Ok(()),
            "q" => return Err(Quit.into()),
            _ => continue,
        };
        match answered {
            Ok(answered) => return Ok(writeln!(out, "{}", view::answered(&answered))?),
            Err(fault @ (OperatorError::Conflict(_) | OperatorError::Forbidden(_))) => {
                return Ok(writeln!(out, "Not answered: {fault}.")?);
            }
            Err(fault @ OperatorError::Invalid(_)) => writeln!(out, "Not answered: {fault}.")?,
            Err(fault) => return Err(fault.into()),
        }
    }
}
