//! `acs policy eval`.

use std::fs;
use std::io::{self, Write as _};
use std::path::PathBuf;
use std::process::ExitCode;

use acs_core::json;
use acs_guardian::rehearsal::Rehearsal;
use anyhow::{Context as _, Result};

use super::{Choice, Source, report, request};
use crate::commands::findings;
use crate::config::Config;
use crate::home::Home;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A request or a bare payload, as JSON [default: standard input]
    file: Option<PathBuf>,
    /// The method of a bare payload, such as toolCallResult [default: toolCallRequest]
    #[arg(long)]
    method: Option<String>,
    #[command(flatten)]
    policy: Choice,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print only the document that rules know as `input`, for `opa eval --stdin-input`
    #[arg(long, conflicts_with = "json")]
    input: bool,
}

pub(super) fn run(home: &Home, args: Args) -> Result<ExitCode> {
    let config = Config::load(home)?;
    let policy = Source::new(home, &config, args.policy, None)?.load()?.with_whole_input();
    let (name, text) = match args.file.filter(|path| path != "-") {
        Some(path) => (path.display().to_string(), fs::read_to_string(path)),
        None => ("standard input".to_owned(), io::read_to_string(io::stdin())),
    };
    let text = text.with_context(|| format!("cannot read {name}"))?;
    let given =
        json::parse(text.trim_start_matches('\u{feff}').as_bytes(), config.guardian.limits.depth)
            .with_context(|| format!("{name} is not JSON that a Guardian takes"))?;
    let case = match &args.method {
        None if given.get("params").is_some() => request::complete(given),
        method => request::around(method.as_deref().unwrap_or("toolCallRequest"), given),
    };
    let case = case.context(name)?;
    let trial = Rehearsal::new(policy, config.guardian)?.judge(&case);

    let mut out = findings::output();
    if args.input {
        writeln!(out, "{}", report::input(&trial))?;
        return Ok(ExitCode::SUCCESS);
    }
    match args.json {
        true => writeln!(out, "{}", report::json(&trial))?,
        false => report::text(&mut out, &trial)?,
    }
    Ok(if trial.is_failure { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
