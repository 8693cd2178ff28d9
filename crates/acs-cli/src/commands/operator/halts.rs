//! `acs halt` and `acs resume`.

use std::io::{self, Write as _};
use std::process::ExitCode;

use acs_core::text::printable;
use acs_guardian::operator::{self, Order, Target};
use anyhow::Result;
use clap::ArgGroup;
use serde_json::json;

use super::desk::{Access, Desk, Needs};
use crate::home::Home;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("what").required(true).args(["session", "agent", "all", "list"]))]
pub(crate) struct Halt {
    #[command(flatten)]
    order: OrderArgs,
    /// Only show the halts in force
    #[arg(long)]
    list: bool,
}

#[derive(clap::Args)]
#[command(group = ArgGroup::new("what").required(true).args(["session", "agent", "all"]))]
pub(crate) struct Resume {
    #[command(flatten)]
    order: OrderArgs,
}

#[derive(clap::Args)]
struct OrderArgs {
    /// A session with its subagents, by its id or the start of it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Every session of the agent with this agent_id, now and later
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// Every session of every agent, now and later. It is a halt of its own, beside any others
    #[arg(long)]
    all: bool,
    /// Why, for the record. A halted agent is told it too
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    #[command(flatten)]
    access: Access,
}

pub(crate) fn halt(home: &Home, Halt { order, list }: Halt) -> Result<ExitCode> {
    let desk = Desk::open(home, &order.access, Needs::Home)?;
    let halts = if list { desk.halts() } else { desk.halt(&order.at(&desk)?) }?;
    report(&halts, order.access.json)
}

pub(crate) fn resume(home: &Home, Resume { order }: Resume) -> Result<ExitCode> {
    let desk = Desk::open(home, &order.access, Needs::Credential)?;
    report(&desk.resume(&order.at(&desk)?)?, order.access.json)
}

impl OrderArgs {
    fn at(&self, desk: &Desk) -> Result<Order> {
        let target = match (&self.session, &self.agent) {
            (Some(start), _) => Target::Session(desk.session(start)?),
            (None, Some(id)) => Target::Agent(id.clone()),
            (None, None) => Target::All,
        };
        Ok(Order { target, reason: self.reason.clone() })
    }
}

fn report(halts: &[operator::Halt], as_json: bool) -> Result<ExitCode> {
    let mut out = io::stdout().lock();
    if as_json {
        writeln!(out, "{}", json!({"halts": halts}))?;
    } else if halts.is_empty() {
        writeln!(out, "Nothing is halted.")?;
    }
    for operator::Halt { target, reason, since, by, .. } in halts.iter().filter(|_| !as_json) {
        let by = by.as_ref().map(|by| format!(" by `{by}`")).unwrap_or_default();
        let why = reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        writeln!(
            out,
            "{}",
            printable(&format!("Halted{by} since {:.0}, {target}{why}", since.instant()))
        )?;
    }
    Ok(ExitCode::SUCCESS)
}
