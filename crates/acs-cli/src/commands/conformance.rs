//! `acs conformance`: testing any Guardian from outside.

use std::ffi::OsString;
use std::fs;
use std::io::Write as _;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::sync::Arc;
use std::time::Duration;

use acs_client::transport::BlockingTransport;
use acs_conformance::{Program, Suite, Target};
use anyhow::{Context as _, Result};

use crate::commands::findings;
use crate::config::Config;
use crate::home::Home;
use crate::keys;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The Guardian's URL
    #[arg(required_unless_present = "command", conflicts_with = "command")]
    url: Option<String>,
    /// The command that runs a Guardian on standard input and output
    #[arg(last = true)]
    command: Vec<OsString>,
    /// The `agent_id` to use
    #[arg(long, value_name = "ID", default_value = "acs-conformance")]
    agent: String,
    /// How long to wait for each response
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Also write the report to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

pub(crate) fn run(home: Option<PathBuf>, args: Args) -> Result<ExitCode> {
    let home = Home::open(home)?;
    let settings = Config::load(&home)?;
    let client = keys::client(&home, &settings, &args.agent, || true)?;
    let transport: Arc<dyn BlockingTransport> = match &args.url {
        Some(url) => Arc::new(settings.client.http(&home, url)?),
        None => {
            let (program, arguments) = args.command.split_first().context("no command is given")?;
            let mut command = Command::new(program);
            // So that `acs serve --stdio` has the same key under `--home` too.
            command.args(arguments).env("ACS_HOME", home.root());
            Arc::new(Program::new(command)?)
        }
    };
    let target = Target {
        transport,
        key: client.key,
        guardian_keys: client.guardian_keys,
        agent_id: args.agent,
        timeout: Duration::from_secs(args.timeout),
    };
    let report = Suite::connect(target)?.run();

    if let Some(path) = &args.junit {
        fs::File::create(path)
            .and_then(|file| report.write_junit(file))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    let text = if args.json { serde_json::to_string(&report)? + "\n" } else { report.to_string() };
    findings::output().write_all(text.as_bytes())?;
    Ok(if report.conforms() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
