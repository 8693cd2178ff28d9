//! `acs serve`.

mod disk;
mod faults;
pub(crate) mod keys;
mod listen;
mod logs;
mod network;
mod policy;
mod private;
pub(crate) mod signals;
mod spare;
mod stamp;
mod tls;

use std::process::ExitCode;
use std::sync::Arc;
use std::thread::available_parallelism;
use std::time::Duration;
use std::{env, thread};

use acs_core::wire::Algorithm;
use acs_guardian::Guardian;
use acs_guardian::store::{Database, Location};
use acs_guardian::transport::stream;
use anyhow::{Context as _, Result};
use tokio::runtime;

use self::faults::Faults;
use self::listen::{Socket, listen};
use self::network::Network;
use self::policy::Watch;
use self::private::Private;
use self::spare::Spare;
use crate::commands::policy::{Choice, Source};
use crate::commands::{audit, trace};
use crate::config::{Config, LogFormat};
use crate::home::Home;
use crate::keys::{Overrides, approvers, keyring};
use crate::last_good;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The address to serve HTTP or HTTPS on [default: 127.0.0.1:8787]
    #[arg(long, value_name = "ADDR", conflicts_with = "stdio")]
    listen: Option<String>,
    /// Serve one client on standard input and output, instead of listening
    #[arg(long)]
    stdio: bool,
    /// Serve only the home's socket, as the Guardian that a hook starts does
    #[arg(long, hide = true, conflicts_with_all = ["listen", "stdio"])]
    private: bool,
    #[command(flatten)]
    policy: Choice,
    /// The store: a file's path, or postgres://USER@HOST/DATABASE [default: data/acs.db in the home]
    #[arg(long, value_name = "URL")]
    store: Option<String>,
}

/// A Guardian, and what it was made from.
struct Built {
    guardian: Guardian,
    config: Config,
    overrides: Overrides,
    store: Location,
    watch: Watch,
    /// Why it has the last good policy, and not the present one.
    policy_fault: Option<anyhow::Error>,
}

pub(crate) fn run(home: &Home, args: Args) -> Result<ExitCode> {
    let is_json = logs::start(home) == LogFormat::Json;
    match (args.private, serve(home, args)) {
        // A hook reads why its Guardian did not start, and expects text.
        (false, Err(fault)) if is_json => {
            tracing::error!("{fault:#}");
            Ok(ExitCode::from(2))
        }
        (_, outcome) => outcome,
    }
}

fn serve(home: &Home, args: Args) -> Result<ExitCode> {
    let private = args.private.then(|| Private::begin(home)).transpose()?;
    let (copy, build) = (home.last_good_guardian_settings(), |config| build(home, &args, config));
    // Somebody who runs this command sees a fault at once. A hook's user would be locked out by it.
    let (built, settings_fault) = match args.private {
        true => last_good::keep_or_use(home, &copy, build)?,
        false => {
            last_good::keep(home, &home.last_good_settings(), |_| Ok(()))?;
            (last_good::keep(home, &copy, build)?, None)
        }
    };
    let Built { guardian, config, overrides, store, watch, policy_fault } = built;
    let mut faults = Faults::new(home.policy_fault(), settings_fault, &guardian);
    policy_fault.iter().for_each(|cause| faults.report(&guardian, cause));
    let config = Arc::new(config);
    let (watched_home, settings, watcher) = (home.clone(), Arc::clone(&config), guardian.clone());
    thread::Builder::new()
        .name("acs-keys".to_owned())
        .spawn(move || keys::follow(&watched_home, &settings, &overrides, &watcher))?;
    let watcher = guardian.clone();
    thread::Builder::new()
        .name("acs-policy".to_owned())
        .spawn(move || policy::follow(watch, &watcher, faults))?;

    // On one core, work stealing has nothing to offer but its cost.
    let is_single_core = available_parallelism().is_ok_and(|cores| cores.get() == 1);
    let runtime = if is_single_core {
        runtime::Builder::new_current_thread()
    } else {
        runtime::Builder::new_multi_thread()
    }
    .enable_all()
    .build()?;
    let served = runtime.block_on(async {
        // A hook waits for its Guardian's forerunner to finish.
        let drain = if args.private || args.stdio { 0 } else { config.serve.drain_seconds };
        let shutdown = signals::watch(guardian.clone(), Duration::from_secs(drain.into()))?;
        if let Some(file) = store.file() {
            tokio::spawn(disk::watch(file.to_owned()));
        }
        let served = match private {
            Some(Private { claim, tenure }) => {
                tokio::spawn(tenure.watch(shutdown.clone()));
                Socket::bind(home, claim, &store)?.serve(&guardian, shutdown).await;
                Ok(())
            }
            None if args.stdio => {
                stream::serve(guardian.clone(), tokio::io::stdin(), tokio::io::stdout(), shutdown)
                    .await
                    .map_err(Into::into)
            }
            None => match Network::bind(home, &config, args.listen.as_deref()).await {
                Ok(network) => listen(home, &guardian, network, &store, shutdown).await,
                Err(fault) => Err(fault),
            },
        };
        guardian.close().await;
        served
    });
    // A read of standard input cannot be cancelled, so it is not waited for.
    runtime.shutdown_background();
    served.map(|()| ExitCode::SUCCESS)
}

fn build(home: &Home, args: &Args, config: Config) -> Result<Built> {
    let overrides = Overrides::from_environment(home, &config)?;
    let keyring = keyring(home, &config, &overrides)?;
    let source = Source::new(home, &config, args.policy.clone(), args.store.as_deref())?;
    let is_homes_own = args.policy == Choice::default();
    let mut watch = Watch::new(source.clone(), is_homes_own.then(|| Spare::of(home)));
    let (policy, policy_fault) =
        if args.private { watch.first_or_last_good()? } else { (watch.first()?, None) };
    if policy.is_empty() {
        tracing::warn!(
            "the pack is off and {} has no rules, so policy allows everything",
            source.folder.display()
        );
    }
    let store = config.store_to_serve(home, args.store.as_deref())?;
    let mut settings = config.guardian.clone();
    if let Some(name) = env::var("ACS_RESPONSE_SIGNING").ok().filter(|name| !name.is_empty()) {
        settings.response_signing =
            Some(serde_json::from_value(name.into()).context("ACS_RESPONSE_SIGNING")?);
    }
    settings.response_signing.take_if(|algorithm| *algorithm == Algorithm::HmacSha256);
    if let Some(file) = settings.review.as_mut().and_then(|review| review.api_key_file.as_mut()) {
        *file = home.join(&file);
    }
    approvers::read(home)?;
    // Nobody chose the moment at which a hook starts one, so it must not migrate what others share.
    let database = if args.private { Database::join(&store) } else { Database::open(&store) }?;
    let builder = Guardian::builder(keyring, policy, database)
        .settings(settings)
        .approvers(approvers::source(home));
    let builder = trace::add_sinks(builder, home, &config, &store)?;
    let guardian = audit::add_witnesses(builder, home, &config.audit)?.build()?;
    Ok(Built { guardian, config, overrides, store, watch, policy_fault })
}
