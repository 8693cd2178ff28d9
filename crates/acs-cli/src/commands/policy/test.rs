//! `acs policy test`.

use std::io::Write as _;
use std::path::PathBuf;
use std::process::ExitCode;

use acs_core::text::printable;
use acs_policy::Policy;
use acs_policy::testing::{self, Outcome};
use anyhow::Result;
use serde_json::json;

use super::Subject;
use crate::commands::findings;
use crate::home::Home;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    subject: Subject,
    /// Run the tests in DIR against the built-in rules alone, with default settings
    #[arg(long, value_name = "DIR", conflicts_with_all = ["folder", "no_pack"])]
    pack: Option<PathBuf>,
    /// Print every test's outcome as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(home: &Home, args: Args) -> Result<ExitCode> {
    let (policy, folder) = match args.pack {
        Some(folder) => (Policy::with_pack()?, folder),
        None => {
            let source = args.subject.source(home)?;
            (source.load()?, source.folder)
        }
    };
    acs_guardian::check_policy(&policy)?;
    let outcomes = testing::run(&folder, &policy)?;
    let failed = outcomes.iter().filter(|outcome| outcome.failure.is_some()).count();
    let passed = outcomes.len() - failed;
    let mut out = findings::output();
    if args.json {
        writeln!(out, "{}", json!({"passed": passed, "failed": failed, "tests": outcomes}))?;
    } else if outcomes.is_empty() {
        writeln!(out, "{} has no `*_test.toml` case and no `test_*` rule", folder.display())?;
    } else {
        for Outcome { location, name, failure } in &outcomes {
            if let Some(failure) = failure {
                let test = printable(&format!("{location}: {name}"));
                writeln!(out, "FAIL {test}\n    {}", printable(failure))?;
            }
        }
        writeln!(out, "{passed} passed, {failed} failed")?;
    }
    // Tests that were not found must not look like tests that passed.
    Ok(if failed == 0 && passed > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
