//! `acs hook`. Hosts take a crash or a timeout for consent, so neither may happen in the open.

use std::io::{self, Read as _, Write as _};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{panic, thread};

use acs_hosts::{ClaudeCode, Dialect, Event, Hook, Reply, Response};
use anyhow::{Context as _, Result, anyhow, ensure};

use crate::home::Home;
use crate::reach::{self, Address, Link};

/// Shorter than the time that a host gives its hooks.
const DEADLINE: Duration = Duration::from_secs(20);
/// Far above any message that a Guardian takes, so that an oversized one is still understood.
const MAX_INPUT_BYTES: u64 = 256 << 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The coding agent that calls the hook
    host: Host,
    #[command(flatten)]
    address: Address,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Host {
    ClaudeCode,
}

/// An error here exits with status 2, which is the one that blocks.
pub(crate) fn run(home: Option<PathBuf>, Args { host, address }: Args) -> Result<ExitCode> {
    let host: &'static dyn Dialect = match host {
        Host::ClaudeCode => &ClaudeCode,
    };
    let reply = panic::catch_unwind(panic::AssertUnwindSafe(|| answer(host, home, address)));
    if let Some(reply) = reply.map_err(|_| anyhow!("the hook crashed"))?? {
        io::stdout()
            .write_all(format!("{reply}\n").as_bytes())
            .map_err(|cause| anyhow!("cannot print the answer: {cause}"))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn answer(
    host: &'static dyn Dialect,
    home: Option<PathBuf>,
    address: Address,
) -> Result<Option<serde_json::Value>> {
    let mut input = Vec::new();
    let length = io::stdin()
        .take(MAX_INPUT_BYTES)
        .read_to_end(&mut input)
        .context("cannot read the event")?;
    ensure!(
        (length as u64) < MAX_INPUT_BYTES,
        "the event is larger than {} MiB",
        MAX_INPUT_BYTES >> 20
    );
    let event = match host.read(&input) {
        Ok(Some(event)) => Arc::new(event),
        Ok(None) => return Ok(None),
        Err(cause) => {
            let reply = host.write_unread(
                &input,
                format!("acs cannot read this event, so it is blocked: {cause}"),
            );
            return reply.map(Some).with_context(|| {
                format!("standard input is not a {} hook event: {cause}", host.name())
            });
        }
    };
    let Reply { response, warning } = judge_in_time(host, Arc::clone(&event), home, address)
        .unwrap_or_else(|cause| {
            Response::Block(format!("acs failed, so this is blocked: {cause:#}")).into()
        });
    let written = host.write(&event, response);
    Ok(match warning {
        Some(warning) => Some(host.add_warning(written, &warning)),
        None => written,
    })
}

fn judge_in_time(
    host: &'static dyn Dialect,
    event: Arc<Event>,
    home: Option<PathBuf>,
    address: Address,
) -> Result<Reply> {
    let (done, response) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        done.send(set_up(host, home, &address).map(|hook| hook.judge(host, &event))).ok()
    })?;
    response.recv_timeout(DEADLINE).map_err(|cause| match cause {
        mpsc::RecvTimeoutError::Timeout => {
            anyhow!("there was no decision within {} s", DEADLINE.as_secs())
        }
        mpsc::RecvTimeoutError::Disconnected => anyhow!("the hook crashed"),
    })?
}

fn set_up(host: &dyn Dialect, home: Option<PathBuf>, address: &Address) -> Result<Hook> {
    let home = Home::open(home)?;
    let Link { config, transport, settings_fault, policy_fault } =
        reach::connect(&home, address, host.name())?;
    Ok(Hook {
        config,
        transport,
        state_folder: home.conversations(),
        home: Some(home.root().to_owned()),
        settings_fault,
        policy_fault,
    })
}
