//! How a hook or the proxy reaches its Guardian.

use std::path::PathBuf;
use std::sync::Arc;

use acs_client::environment;
use acs_client::transport::BlockingTransport;
use anyhow::Result;

use crate::commands::trace;
use crate::config::Config;
use crate::home::Home;
use crate::local::{self, OnDemand};
use crate::{keys, last_good};

/// The flags that say where the Guardian is.
#[derive(Clone, Default, clap::Args)]
pub(crate) struct Address {
    /// The Guardian's URL, or several with commas [default: $ACS_GUARDIAN_URL, the settings, or else the home's own Guardian]
    #[arg(long)]
    pub(crate) url: Option<String>,
    /// Ignore $ACS_GUARDIAN_URL, which a repository may have set
    #[arg(long)]
    pub(crate) pinned: bool,
}

/// All that a client needs.
pub(crate) struct Link {
    pub(crate) config: acs_client::Config,
    pub(crate) transport: Arc<dyn BlockingTransport>,
    /// Why `config` comes from earlier settings than the present ones, if it does.
    pub(crate) settings_fault: Option<String>,
    /// The file in which the home's own Guardian says why its policy is out of date.
    pub(crate) policy_fault: Option<PathBuf>,
}

impl Address {
    /// The URL that the flags or the environment give.
    pub(crate) fn given(&self) -> Option<String> {
        self.url.clone().or_else(|| environment::guardian_url().filter(|_| !self.pinned))
    }
}

/// The way to the Guardian, for an agent that is called `agent` unless the settings name it.
///
/// With no URL, the transport starts the home's own Guardian whenever it finds none running.
pub(crate) fn connect(home: &Home, address: &Address, agent: &str) -> Result<Link> {
    let (link, fault) = last_good::keep_or_use(home, &home.last_good_settings(), |settings| {
        link(home, settings, address, agent)
    })?;
    Ok(Link { settings_fault: fault.map(|fault| format!("{fault:#}")), ..link })
}

fn link(home: &Home, settings: Config, address: &Address, agent: &str) -> Result<Link> {
    let client = &settings.client;
    let url = address.given().or_else(|| client.guardian_url.clone());
    let agent = client.agent_id.as_deref().unwrap_or(agent);
    // A Guardian that a client starts has no environment.
    let may_share_environment = || url.is_some() || local::is_served_by_hand(home);
    let mut config = keys::client(home, &settings, agent, may_share_environment)?;
    config.on_decision_failure = client.on_decision_failure;
    config.on_startup_failure = client.on_startup_failure;
    config.audit = Arc::new(home.client_log());
    Ok(Link {
        config: trace::for_hook(config, home, &settings.trace),
        policy_fault: url.is_none().then(|| home.policy_fault()),
        transport: match url {
            None => Arc::new(OnDemand::new(home)?),
            Some(url) => Arc::new(client.http(home, &url)?),
        },
        settings_fault: None,
    })
}
