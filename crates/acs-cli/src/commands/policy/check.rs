//! `acs policy check`.

use std::env;
use std::io::Write as _;
use std::process::ExitCode;

use acs_core::facts::Level;
use acs_core::text::printable;
use acs_hosts::workspace;
use acs_policy::{LoadError, Policy, Warning};
use anyhow::{Context as _, Result};
use serde_json::json;

use super::Subject;
use crate::commands::findings;
use crate::home::Home;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    subject: Subject,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(home: &Home, args: Args) -> Result<ExitCode> {
    let source = args.subject.source(home)?;
    let checked = source.load().and_then(|policy| {
        acs_guardian::check_policy(&policy)?;
        Ok([policy.warnings(), check_project(&policy)?].concat())
    });
    let (errors, warnings): (_, Vec<Warning>) = match checked {
        Ok(warnings) => (Vec::new(), warnings),
        Err(error) if matches!(error.downcast_ref(), Some(LoadError::Invalid(_))) => {
            (vec![format!("{error:#}")], Vec::new())
        }
        Err(error) => return Err(error),
    };
    let is_sound = errors.is_empty() && warnings.is_empty();
    let mut out = findings::output();
    if args.json {
        writeln!(out, "{}", json!({"errors": errors, "warnings": warnings}))?;
    } else if is_sound {
        writeln!(out, "{}: no findings", source.folder.display())?;
    } else {
        let errors = errors.iter().map(|error| format!("error: {error}"));
        for line in errors.chain(warnings.iter().map(|warning| format!("warning: {warning}"))) {
            writeln!(out, "{}", printable(&line))?;
        }
    }
    Ok(if is_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Holds the current project's own settings against the policy.
fn check_project(policy: &Policy) -> Result<Vec<Warning>> {
    let cwd = env::current_dir().context("cannot find the current folder")?;
    let here =
        workspace::discover(cwd.to_str()).map_err(|fault| LoadError::Invalid(fault.to_string()))?;
    let Some((root, tightenings)) = here.project_root.zip(here.tightenings) else {
        return Ok(Vec::new());
    };
    let fault = |(id, level): (&String, &Level)| match policy.check_rule_ids([id.as_str()]) {
        Err(unknown) => Some(unknown.to_string()),
        Ok(()) if *level == Level::Off => {
            Some(format!("a repository can only tighten, so `{id}` is not switched off"))
        }
        Ok(()) => None,
    };
    let warning =
        |message| Warning { location: format!("{root}/{}", workspace::SETTINGS), message };
    Ok(tightenings.rules.iter().filter_map(fault).map(warning).collect())
}
