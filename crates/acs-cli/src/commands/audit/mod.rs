//! `acs audit`.

mod kept;
mod progress;
mod verify;
mod witnesses;

use std::io::{self, BufWriter, Write as _};
use std::path::PathBuf;
use std::process::ExitCode;

use acs_audit::{Filter, Keys, Log};
use acs_core::wire::Timestamp;
use acs_guardian::profiles::audit::StoredLog;
use acs_guardian::store::Reader;
use anyhow::{Context as _, Result, ensure};
use serde_json::json;
use uuid::Uuid;

use self::kept::read_checkpoints;
use self::progress::Progress;
pub(crate) use self::verify::summary;
pub(crate) use self::witnesses::add_witnesses;
use crate::commands::session::find_session;
use crate::config::{Config, STORE_HELP};
use crate::home::Home;
use crate::keys::{self, Overrides};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
    #[arg(long, global = true, value_name = "URL", help = STORE_HELP)]
    store: Option<String>,
    /// Print JSON. Exports and checkpoints always are
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Verify an export, or the store, and say what that proves
    Verify(verify::Args),
    #[command(flatten)]
    OnStore(OnStore),
}

#[derive(clap::Subcommand)]
enum OnStore {
    /// Write records to standard output as JSON Lines, with a new checkpoint and a signed manifest
    Export {
        /// Only this session, by its id or the start of it
        #[arg(long, value_name = "ID")]
        session: Option<String>,
        /// Only this agent
        #[arg(long, value_name = "ID")]
        agent: Option<String>,
        /// Only from this time on: a UTC date, an RFC 3339 time, or an age such as 7d
        #[arg(long, value_name = "TIME", value_parser = time)]
        since: Option<Timestamp>,
        /// Only before this time
        #[arg(long, value_name = "TIME", value_parser = time)]
        until: Option<Timestamp>,
        /// Earlier checkpoints that the auditor will hold a filtered export against
        #[arg(long, value_name = "FILE")]
        checkpoint: Vec<PathBuf>,
    },
    /// Write a proof of one decision, which shows nothing of the others. `verify` checks it
    Prove {
        /// The step's request_id, as `acs log --json` shows it
        request_id: Uuid,
        /// Earlier checkpoints that the auditor will hold the proof against
        #[arg(long, value_name = "FILE")]
        checkpoint: Vec<PathBuf>,
    },
    /// Sign a checkpoint over every record so far, and print it. Keep it somewhere else
    Checkpoint,
    /// Drop stored requests for good. Their records stay, and everything still verifies
    #[command(group = clap::ArgGroup::new("which").required(true).multiple(true))]
    Prune {
        /// Those from before this time: a UTC date, an RFC 3339 time, or an age such as 90d
        #[arg(long, visible_alias = "older-than", group = "which", value_name = "TIME", value_parser = time)]
        before: Option<Timestamp>,
        /// Those of this session
        #[arg(long, group = "which", value_name = "ID")]
        session: Option<String>,
    },
}

pub(crate) fn run(home: Option<PathBuf>, Args { action, store, json }: Args) -> Result<ExitCode> {
    let action = match action {
        Action::Verify(args) => {
            return verify::run(&Home::locate(home)?, store.as_deref(), &args, json);
        }
        Action::OnStore(action) => action,
    };
    let home = Home::open(home)?;
    let config = Config::load(&home)?;
    let location = config.store(&home, store.as_deref())?;
    let location = if store.is_some() { location.existing()? } else { location };
    let mut log = Log::new(StoredLog::open(&location)?);
    let keys = keys::keyring(&home, &config, &Overrides::default())?
        .log_keys()
        .context("there is no key to sign with")?;
    let session = |start: Option<String>| {
        start.map(|start| find_session(&Reader::open(&location)?, &start)).transpose()
    };

    let done = (|| match action {
        OnStore::Export { session: start, agent, since, until, checkpoint } => {
            let filter = Filter { session: session(start)?, agent, since, until, request: None };
            let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
            if export(&mut log, &filter, &checkpoint, &keys, &mut out)? == 0 {
                writeln!(io::stderr(), "The export holds no records.")?;
            }
            Ok(out.flush()?)
        }
        OnStore::Prove { request_id, checkpoint } => {
            let (filter, mut proof) =
                (Filter { request: Some(request_id), ..Filter::default() }, Vec::new());
            ensure!(
                export(&mut log, &filter, &checkpoint, &keys, &mut proof)? > 0,
                "no recorded step has the request_id {request_id}"
            );
            Ok(io::stdout().write_all(&proof)?)
        }
        OnStore::Checkpoint => Ok(writeln!(io::stdout(), "{}", json!(log.checkpoint(&keys)?))?),
        OnStore::Prune { before, session: start } => {
            let filter = Filter { session: session(start)?, until: before, ..Filter::default() };
            // Only a request whose digest is in the log can go.
            log.catch_up(&keys)?;
            let pruned = log.storage_mut().prune(&filter)?;
            Ok(writeln!(
                io::stdout(),
                "{}",
                if json {
                    json!({"pruned": pruned}).to_string()
                } else {
                    format!("Pruned the requests of {pruned} records.")
                }
            )?)
        }
    })();
    match done {
        Err(error) if matches!(error.downcast_ref(), Some(acs_audit::Error::Broken { .. })) => {
            writeln!(
                io::stderr(),
                "acs: the stored log does not verify, so nothing is signed on top of it: {error}"
            )
            .ok();
            Ok(ExitCode::FAILURE)
        }
        done => done.map(|()| ExitCode::SUCCESS),
    }
}

fn export(
    log: &mut Log<StoredLog>,
    filter: &Filter,
    earlier: &[PathBuf],
    keys: &Keys,
    out: &mut dyn io::Write,
) -> Result<u64> {
    let (earlier, mut progress) = (read_checkpoints(earlier)?, Progress::of("exported"));
    log.export(filter, &earlier, keys, out, &mut |records| progress.reached(records)).map_err(
        |error| match error {
            acs_audit::Error::Io(error) => error.into(),
            other => other.into(),
        },
    )
}

/// An age is in days or hours only, since `6m` could be minutes or months.
fn time(text: &str) -> Result<Timestamp> {
    let age = |(unit, hours): (char, i64)| {
        let count: u16 = text.strip_suffix(unit)?.parse().ok()?;
        jiff::Timestamp::now()
            .checked_sub(jiff::SignedDuration::from_hours(i64::from(count) * hours))
            .ok()
    };
    let instant = text.parse().or_else(|_| format!("{text}T00:00:00Z").parse()).ok();
    let instant = instant.or_else(|| [('d', 24), ('h', 1)].into_iter().find_map(age));
    instant.map(Timestamp::from).context("write a UTC date (2027-01-31), a time with its offset (2027-01-31T09:00:00Z) or an age (90d, 12h)")
}
