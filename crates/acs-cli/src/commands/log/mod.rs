//! `acs log`.

pub(crate) mod line;

use std::fs::File;
use std::io::{self, BufRead as _, BufReader, BufWriter, Write};
use std::process::ExitCode;

use acs_client::audit::Incident;
use acs_core::wire::Disposition;
use acs_guardian::store::{Query, Reader};
use anyhow::{Context as _, Result, ensure};

use super::session::find_session;
use crate::config::{Config, STORE_HELP};
use crate::home::Home;

const DEFAULT_LAST: u32 = 200;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only this session, by its id or the start of it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only this decision: allow, modify, ask, defer or deny
    #[arg(long, value_parser = disposition)]
    decision: Option<Disposition>,
    /// Only the newest N records [default: 200, or all with --json]
    #[arg(long, short = 'n', value_name = "N", conflicts_with = "all")]
    last: Option<u32>,
    /// Every record
    #[arg(long)]
    all: bool,
    /// Print whole records, as JSON Lines
    #[arg(long)]
    json: bool,
    /// Show the hooks' own record instead: steps that got no decision, or one the host could not apply
    #[arg(long, conflicts_with_all = ["session", "decision", "last", "store"])]
    incidents: bool,
    #[arg(long, value_name = "URL", help = STORE_HELP)]
    store: Option<String>,
}

pub(crate) fn run(home: &Home, args: &Args) -> Result<ExitCode> {
    let mut out = BufWriter::new(io::stdout().lock());
    let last = args.last.or((!args.all && !args.json && !args.incidents).then_some(DEFAULT_LAST));
    let shown = if args.incidents {
        incidents(home, args, &mut out)?
    } else {
        records(home, args, last, &mut out)?
    };
    out.flush()?;
    if shown == 0 && !args.json {
        writeln!(io::stderr(), "There are no such records.")?;
    } else if args.last.is_none() && last == Some(shown) {
        writeln!(io::stderr(), "These are the newest {shown} records. --all shows every one.")?;
    }
    Ok(ExitCode::SUCCESS)
}

fn records(home: &Home, args: &Args, last: Option<u32>, out: &mut impl Write) -> Result<u32> {
    let location = Config::load(home)?.store(home, args.store.as_deref())?;
    if !location.exists()? {
        ensure!(args.store.is_none(), "there is no store at {location}");
        return Ok(0);
    }
    let store = Reader::open(location)?;
    let query = Query {
        session: args.session.as_ref().map(|start| find_session(&store, start)).transpose()?,
        disposition: args.decision,
        last,
        request: None,
    };
    let mut shown = 0_u32;
    store.records(&query, |record| -> Result<()> {
        shown = shown.saturating_add(1);
        Ok(writeln!(
            out,
            "{}",
            if args.json { serde_json::to_string(&record)? } else { line::of_record(&record) }
        )?)
    })?;
    Ok(shown)
}

fn incidents(home: &Home, args: &Args, out: &mut impl Write) -> Result<u32> {
    let path = home.client_log().incidents();
    if !path.exists() {
        return Ok(0);
    }
    let mut shown = 0_u32;
    for text in BufReader::new(File::open(&path)?).lines() {
        shown = shown.saturating_add(1);
        let incident: Incident =
            serde_json::from_str(&text?).with_context(|| format!("{}:{shown}", path.display()))?;
        writeln!(
            out,
            "{}",
            if args.json {
                serde_json::to_string(&incident)?
            } else {
                line::of_incident(&incident)
            }
        )?;
    }
    Ok(shown)
}

pub(crate) fn disposition(word: &str) -> serde_json::Result<Disposition> {
    serde_json::from_value(word.into())
}
