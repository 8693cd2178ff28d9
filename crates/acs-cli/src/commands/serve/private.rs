//! What sets apart a Guardian that a client started: nobody is there to restart or to stop it.

use std::fs::File;
use std::time::Duration;

use acs_guardian::transport::Shutdown;
use anyhow::Result;

use crate::config::Config;
use crate::home::Home;
use crate::local::{self, Lease};

const CHECK_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Private {
    pub(super) claim: File,
    pub(super) tenure: Tenure,
}

/// What the Guardian was started on.
pub(super) struct Tenure {
    home: Home,
    lease: Lease,
    settings: Option<Config>,
}

impl Private {
    pub(super) fn begin(home: &Home) -> Result<Self> {
        // Hosts end their hooks by process group, and terminals do by session.
        rustix::process::setsid().ok();
        let claim = local::claim_socket(home)?;
        let (lease, settings) = (Lease::take(home)?, whole_settings(home));
        Ok(Self { claim, tenure: Tenure { home: home.clone(), lease, settings } })
    }
}

impl Tenure {
    /// Finishes when the lease is gone, or the settings have changed. The next client starts another.
    pub(super) async fn watch(self, shutdown: Shutdown) {
        let mut seen = None;
        while Lease::read(&self.home).as_ref() == Some(&self.lease) {
            let earlier = std::mem::replace(&mut seen, whole_settings(&self.home));
            if seen.is_some() && seen == earlier && seen != self.settings {
                tracing::info!("the settings have changed");
                break;
            }
            tokio::time::sleep(CHECK_INTERVAL).await;
        }
        shutdown.signal();
    }
}

/// An empty file is likely to be half saved.
fn whole_settings(home: &Home) -> Option<Config> {
    let (config, text) = Config::with_text(&home.settings()).ok()?;
    (!text.is_empty()).then_some(config)
}
