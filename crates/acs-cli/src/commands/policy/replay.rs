//! `acs policy replay`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use acs_core::record::Record;
use acs_core::wire::{Disposition, Verdict};
use acs_guardian::rehearsal::{self, Case, Doubt, Rehearsal};
use acs_guardian::store::{Query, Reader};
use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::json;

use super::{Choice, Source};
use crate::commands::findings;
use crate::commands::log::{self, line};
use crate::commands::session::find_session;
use crate::config::{Config, STORE_HELP};
use crate::home::Home;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The candidate's folder of rules [default: the home's]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// A file with the candidate's `policy` settings [default: the home's acs.toml]
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// Leave out the built-in rules
    #[arg(long)]
    no_pack: bool,
    /// Only this session, by its id or the start of it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only steps that were decided so: allow, modify, ask, defer or deny
    #[arg(long, value_parser = log::disposition)]
    decision: Option<Disposition>,
    /// Only the newest N records
    #[arg(long, short = 'n', value_name = "N")]
    last: Option<u32>,
    /// Also list the steps of which the record has lost too much to tell
    #[arg(long)]
    unsure: bool,
    /// Print JSON Lines: each step that is listed, and then the counts
    #[arg(long)]
    json: bool,
    #[arg(long, value_name = "URL", help = STORE_HELP)]
    store: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Same,
    Changed,
    Unsure,
}

#[derive(Default, Serialize)]
struct Counts {
    same: u64,
    changed: u64,
    unsure: u64,
    pruned: u64,
    /// Those of the same and the changed that were judged with a [`Doubt`].
    approximate: u64,
    /// The candidate would trace data otherwise than the home's policy does.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    has_stale_lineage: bool,
}

pub(super) fn run(home: &Home, args: Args) -> Result<ExitCode> {
    let config = Config::load(home)?;
    let source = |choice| Source::new(home, &config, choice, args.store.as_deref());
    let load = |source: &Source| Ok(Rehearsal::new(source.load()?, config.guardian.clone())?);
    let mut candidate = source(Choice { folder: args.folder, no_pack: args.no_pack })?;
    candidate.settings = args.settings.unwrap_or(candidate.settings);
    let candidate: Result<_> = load(&candidate);
    // The candidate may be the cure for a home whose own policy is broken.
    let (candidate, current) = (candidate?, load(&source(Choice::default())?).ok());

    let store = config.store(home, args.store.as_deref())?;
    ensure!(store.exists()?, "there is no store at {store}, so nothing to replay");
    let find = |start: String| find_session(&Reader::open(&store)?, &start);
    let session = args.session.map(find).transpose()?;
    let query = Query { session, disposition: args.decision, last: args.last, request: None };

    let (mut out, mut counts) = (BufWriter::new(findings::output()), Counts::default());
    counts.has_stale_lineage = current.as_ref().is_some_and(|it| !candidate.traces_like(it));
    rehearsal::history(&store, &query, |record, case| -> Result<()> {
        let Some(case) = case else {
            counts.pruned += 1;
            return Ok(());
        };
        let verdict = candidate.judge(case).verdict;
        let outcome = compare(record, case, &verdict, current.as_ref());
        counts.add(outcome, case.doubt);
        if outcome == Outcome::Changed || (outcome == Outcome::Unsure && args.unsure) {
            list(&mut out, record, &verdict, outcome, case.doubt, args.json)?;
        }
        Ok(())
    })?;
    match args.json {
        true => writeln!(out, "{}", json!({"counts": counts}))?,
        false => counts.write(&mut out)?,
    }
    out.flush()?;
    Ok(if counts.changed > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Where the record has lost something, the loss may be all that makes a verdict differ. So the
/// candidate is blamed only if the current policy still gives the recorded decision.
fn compare(record: &Record, case: &Case, new: &Verdict, current: Option<&Rehearsal>) -> Outcome {
    let is_as_recorded = |verdict: &Verdict| verdict.disposition() == record.verdict.disposition();
    let is_faithful =
        || current.is_some_and(|current| is_as_recorded(&current.judge(case).verdict));
    if is_as_recorded(new) {
        Outcome::Same
    } else if case.doubt.is_none() || is_faithful() {
        Outcome::Changed
    } else {
        Outcome::Unsure
    }
}

fn list(
    out: &mut impl Write,
    record: &Record,
    new: &Verdict,
    outcome: Outcome,
    doubt: Option<Doubt>,
    as_json: bool,
) -> io::Result<()> {
    if as_json {
        let step = json!({"outcome": outcome, "doubt": doubt, "record": record, "verdict": new});
        return writeln!(out, "{step}");
    }
    let lead = if outcome == Outcome::Changed { "would be" } else { "might be" };
    writeln!(
        out,
        "{}\n  {lead} {}{}",
        line::of_record(record),
        new.disposition(),
        line::grounds(new)
    )?;
    let caveat = doubt.map(|doubt| format!("; {}", doubt.describe())).unwrap_or_default();
    writeln!(out, "  request {}{caveat}\n", record.request_id)
}

impl Counts {
    fn add(&mut self, outcome: Outcome, doubt: Option<Doubt>) {
        *match outcome {
            Outcome::Same => &mut self.same,
            Outcome::Changed => &mut self.changed,
            Outcome::Unsure => &mut self.unsure,
        } += 1;
        self.approximate += u64::from(doubt.is_some() && outcome != Outcome::Unsure);
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{} of {} decisions would change.", self.changed, self.changed + self.same)?;
        let caveats = [
            ("Judged from an incomplete record, such as a redacted request", self.approximate),
            ("Left out, because the record has lost too much to tell (see --unsure)", self.unsure),
            ("Left out, because the request is pruned", self.pruned),
        ];
        let mut told = caveats.into_iter().filter(|(_, count)| *count > 0);
        told.try_for_each(|(caveat, count)| writeln!(out, "{caveat}: {count}."))?;
        if self.has_stale_lineage {
            writeln!(
                out,
                "Lineage is as it was traced at the time. What the candidate's tools.toml or trusted_hosts would change in it is not shown."
            )?;
        }
        Ok(())
    }
}
