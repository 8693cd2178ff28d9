//! `acs explain`.

mod exceptions;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use acs_core::json::parse_repairing;
use acs_core::record::Record;
use acs_core::wire::{Payload as _, ToolCallRequest};
use acs_guardian::rehearsal::{self, Case, Rehearsal};
use acs_guardian::store::{Location, Query};
use anyhow::{Context as _, Result, bail, ensure};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::commands::log::line;
use crate::commands::policy::{Choice, Source, report, request};
use crate::config::{Config, STORE_HELP};
use crate::home::Home;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A shell command in quotes, which is not run; or a recorded step's request_id; or, with
    /// --tool, the arguments as a JSON object
    #[arg(required_unless_present = "tool")]
    subject: Option<String>,
    /// Explain a call of this tool
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    #[command(flatten)]
    policy: Choice,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[arg(long, value_name = "URL", help = STORE_HELP)]
    store: Option<String>,
}

struct Explainer<'a> {
    rehearsal: Rehearsal,
    /// The file that an exception goes in.
    settings: &'a Path,
    as_json: bool,
}

pub(crate) fn run(home: &Home, args: Args) -> Result<ExitCode> {
    let config = Config::load(home)?;
    let source = Source::new(home, &config, args.policy, args.store.as_deref())?;
    let rehearsal = Rehearsal::new(source.load()?.with_whole_input(), config.guardian.clone())?;
    let explainer = Explainer { rehearsal, settings: &source.settings, as_json: args.json };

    let subject = args.subject.as_deref();
    let call = match (args.tool, subject.and_then(|subject| Uuid::try_parse(subject).ok())) {
        (Some(tool), _) => ToolCallRequest::new(tool, arguments(subject.unwrap_or("{}"))?),
        (None, None) => ToolCallRequest::new("Bash", [("command", subject.into())]),
        (None, Some(id)) => {
            explainer.recorded(&config.store(home, args.store.as_deref())?, id)?;
            return Ok(ExitCode::SUCCESS);
        }
    };
    explainer.explain(None, Some(&request::around(call.method().as_str(), call.to_json())?))?;
    Ok(ExitCode::SUCCESS)
}

fn arguments(text: &str) -> Result<acs_core::wire::Object> {
    match parse_repairing(text).context("the tool's arguments are not JSON")? {
        Value::Object(arguments) => Ok(arguments),
        _ => bail!(r#"the tool's arguments must be an object, such as '{{"file_path": ".env"}}'"#),
    }
}

impl Explainer<'_> {
    /// Clients choose request ids, so several sessions may have a step with this one.
    fn recorded(&self, store: &Location, id: Uuid) -> Result<()> {
        let mut is_found = false;
        if store.exists()? {
            let query = Query { request: Some(id), ..Query::default() };
            rehearsal::history(store, &query, |record, case| {
                is_found = true;
                self.explain(Some(record), case)
            })?;
        }
        ensure!(
            is_found,
            "no step that policy judged has the request_id {id}; see `acs log --json`"
        );
        Ok(())
    }

    fn explain(&self, record: Option<&Record>, case: Option<&Case>) -> Result<()> {
        let trial = case.map(|case| self.rehearsal.judge(case));
        let exceptions = trial.as_ref().map(exceptions::for_trial).unwrap_or_default();
        let doubt = case.and_then(|case| case.doubt);
        let mut out = io::stdout().lock();
        if self.as_json {
            let mut whole = trial.as_ref().map_or_else(|| json!({}), report::json);
            let added = [
                ("exceptions", json!(exceptions)),
                ("record", json!(record)),
                ("doubt", json!(doubt)),
            ];
            if let Some(members) = whole.as_object_mut() {
                members.extend(added.map(|(name, value)| (name.to_owned(), value)));
            }
            return Ok(writeln!(out, "{whole}")?);
        }
        if let Some(record) = record {
            writeln!(out, "Recorded:\n{}\n", line::of_record(record))?;
            match (case, doubt) {
                (None, _) => writeln!(out, "Its request is pruned, so it cannot be judged again.")?,
                (_, Some(doubt)) => {
                    writeln!(out, "Under today's policy, though {}:\n", doubt.describe())?
                }
                (_, None) => writeln!(out, "Under today's policy:\n")?,
            }
        }
        trial.iter().try_for_each(|trial| report::text(&mut out, trial))?;
        if !exceptions.is_empty() {
            let (file, exceptions) = (self.settings.display(), exceptions.join("\n"));
            write!(out, "\nTo make an exception, add this to the end of {file}:\n\n{exceptions}")?;
        }
        Ok(())
    }
}
