//! `acs hook`. Hosts take a crash or a timeout for consent, so neither may happen in the open.

use std::io::{self, Read as _, Write as _};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{panic, thread};

use acs_hosts::install::{Launch, Scope, Site, TIMEOUT_SECONDS};
use acs_hosts::{
    Conversations, Event, HOSTS, Hook, Host, Places, Reply, Response, Unreadable, workspace,
};
use anyhow::{Context as _, Result, anyhow, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::install::{is_same, is_this_binary};
use crate::home::Home;
use crate::reach::{self, Address, Link};

/// Well short of the time that a host is told to give the hook.
const DEADLINE: Duration = Duration::from_secs(TIMEOUT_SECONDS - 10);
/// Far above any message that a Guardian takes, so that an oversized one is still understood.
const MAX_INPUT_BYTES: u64 = 256 << 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The coding agent that calls the hook
    #[arg(value_parser = host_parser())]
    host: &'static Host,
    #[command(flatten)]
    address: Address,
    /// The scope that `acs install` wired this hook for. Of several, only one judges each event
    #[arg(long, value_parser = scope_parser())]
    scope: Option<Scope>,
}

pub(super) fn host_parser() -> impl TypedValueParser<Value = &'static Host> {
    PossibleValuesParser::new(HOSTS.map(|host| host.name))
        .try_map(|name| Host::named(&name).ok_or("there is no such host"))
}

pub(super) fn scope_parser() -> impl TypedValueParser<Value = Scope> {
    PossibleValuesParser::new(Scope::ALL.map(Scope::name)).try_map(|name| {
        Scope::ALL.into_iter().find(|scope| scope.name() == name).ok_or("there is no such scope")
    })
}

/// An error here exits with status 2, which is the one that blocks.
pub(crate) fn run(home: Option<PathBuf>, args: Args) -> Result<ExitCode> {
    let reply = panic::catch_unwind(panic::AssertUnwindSafe(|| answer(home, args)));
    if let Some(reply) = reply.map_err(|_| anyhow!("the hook crashed"))?? {
        io::stdout()
            .write_all(format!("{reply}\n").as_bytes())
            .map_err(|cause| anyhow!("cannot print the answer: {cause}"))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn answer(home: Option<PathBuf>, args: Args) -> Result<Option<serde_json::Value>> {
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
    let (sender, event) = match args.host.read(&input) {
        Ok(Some((sender, event))) => (sender, Arc::new(event)),
        Ok(None) => return Ok(None),
        Err(Unreadable { reply: reply @ Some(_), .. }) => return Ok(reply),
        Err(cause) => bail!("standard input is not a {} hook event: {cause}", args.host.name),
    };
    let reply = judge_in_time(sender, Arc::clone(&event), home, args).unwrap_or_else(|cause| {
        Reply::undecided(
            &event,
            &format!("acs failed: {cause:#}. The user should run `acs doctor`."),
        )
    });
    Ok(sender.write(&event, reply))
}

fn judge_in_time(
    sender: &'static Host,
    event: Arc<Event>,
    home: Option<PathBuf>,
    args: Args,
) -> Result<Reply> {
    let (done, response) = mpsc::channel();
    thread::Builder::new().spawn(move || done.send(judge(sender, &event, home, &args)).ok())?;
    response.recv_timeout(DEADLINE).map_err(|cause| match cause {
        mpsc::RecvTimeoutError::Timeout => {
            anyhow!("there was no decision within {} s", DEADLINE.as_secs())
        }
        mpsc::RecvTimeoutError::Disconnected => anyhow!("the hook crashed"),
    })?
}

fn judge(
    sender: &'static Host,
    event: &Event,
    home: Option<PathBuf>,
    args: &Args,
) -> Result<Reply> {
    let is_home_given = home.is_some();
    let (home, url) = (Home::open(home)?, args.address.given());
    let is_like_this = |other: Launch| {
        let has_this_home =
            other.home.map_or(!is_home_given, |it| is_same(Path::new(&it), home.root()));
        has_this_home && other.url == url && is_this_binary(&other.program)
    };
    if sender.reports_again(event) && installations(sender, event, args).any(is_like_this) {
        return Ok(Response::Proceed.into());
    }
    let conversations = Conversations { folder: home.conversations(), url };
    conversations.note_past(sender, event).context("cannot keep the conversation's state")?;
    let Link { config, transport, settings_fault, policy_fault } =
        reach::connect(&home, &args.address, sender.name)?;
    let hook = Hook {
        config,
        transport,
        conversations,
        home: Some(home.root().to_owned()),
        installation: args.scope.map(|scope| format!("{} {scope}", args.host.name)),
        settings_fault,
        policy_fault,
    };
    Ok(hook.judge(sender, event))
}

/// Those that are sure to get all of the sender's events. It may be running another host's hook.
fn installations(
    sender: &'static Host,
    event: &Event,
    args: &Args,
) -> impl Iterator<Item = Launch> {
    // A host may skip a project's hooks, unless this is one of them.
    let is_projects = sender.name == args.host.name && args.scope == Some(Scope::Project);
    let origin = event.setting.origin().filter(|_| is_projects);
    let project = origin.map(Path::new).and_then(workspace::project_around);
    let places = Places { project, ..Places::around(None) };
    Scope::ALL
        .into_iter()
        .filter_map(move |scope| Site::find(sender, scope, &places)?.whole_launch())
}
