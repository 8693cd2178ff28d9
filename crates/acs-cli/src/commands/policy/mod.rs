//! `acs policy`: tools for those who write rules.

mod check;
mod eval;
mod lineage;
mod replay;
pub(crate) mod report;
pub(crate) mod request;
#[cfg_attr(not(feature = "cedar"), path = "schema_absent.rs")]
mod schema;
mod source;
mod test;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

pub(crate) use self::source::{Choice, Source};
use crate::config::Config;
use crate::home::Home;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Load the policy, and report what is wrong with it
    Check(check::Args),
    /// Run the policy's tests
    Test(test::Args),
    /// Print the schema that Cedar rules must fit
    Schema,
    /// Judge one request or payload, and show the rules that fire
    Eval(eval::Args),
    /// Run a policy over the record, and list the decisions that would change
    Replay(replay::Args),
}

/// The policy to check or test.
#[derive(clap::Args)]
struct Subject {
    /// The folder of rules and tests [default: policy/ in the home]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Leave out the built-in rules
    #[arg(long)]
    no_pack: bool,
}

impl Subject {
    fn source(self, home: &Home) -> Result<Source> {
        let Self { folder, no_pack } = self;
        Source::new(home, &Config::load(home)?, Choice { folder, no_pack }, None)
    }
}

pub(crate) fn run(home: &Home, Args { action }: Args) -> Result<ExitCode> {
    match action {
        Action::Check(args) => check::run(home, args),
        Action::Schema => schema::run(),
        Action::Test(args) => test::run(home, args),
        Action::Eval(args) => eval::run(home, args),
        Action::Replay(args) => replay::run(home, args),
    }
}
