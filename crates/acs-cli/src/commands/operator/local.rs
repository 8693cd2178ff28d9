//! Operating this home's store, whether or not a Guardian is serving it.

use std::fs;
use std::io::{self, Write as _};
use std::net::TcpStream;

use acs_core::uri::is_loopback;
use acs_core::wire::Id;
use acs_guardian::approvers::{Proof, Role};
use acs_guardian::operator::Operator;
use acs_guardian::store::{Database, Location, Reader};
use acs_guardian::{Guardian, Keyring, Settings};
use acs_policy::Policy;
use anyhow::Result;
use tokio::runtime::{self, Runtime};

use super::desk::Needs;
use crate::commands::session::find_session;
use crate::commands::trace;
use crate::config::Config;
use crate::home::Home;
use crate::keys::{self, Overrides, approvers};

/// A Guardian of its own that takes no steps, so that what is done is logged and traced as usual.
pub(super) struct Local {
    pub(super) operator: Operator,
    pub(super) is_signed_in: bool,
    pub(super) guardian: Guardian,
    store: Location,
    runtime: Runtime,
}

impl Local {
    pub(super) fn open(
        home: &Home,
        config: &Config,
        store_flag: Option<&str>,
        proof: Option<Proof>,
        needs: Needs,
    ) -> Result<Self> {
        let store = config.store(home, store_flag)?;
        let store = if store_flag.is_some() { store.existing()? } else { store };
        let settings =
            Settings { approvals: config.guardian.approvals.clone(), ..Settings::default() };
        let builder = || -> Result<_> {
            let builder = Guardian::builder(
                keyring(home, config)?,
                Policy::without_pack(),
                Database::join(&store)?,
            );
            Ok(builder.settings(settings.clone()).approvers(approvers::source(home)))
        };
        let builder = trace::add_sinks(builder()?, home, config, &store).or_else(|fault| {
            writeln!(io::stderr(), "acs: this is recorded, but not traced: {fault:#}")?;
            builder()
        })?;
        let guardian = builder.build()?;
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        let mut local =
            Self { operator: guardian.operator(), is_signed_in: false, guardian, store, runtime };
        if let Some(proof) = proof {
            approvers::read(home)?;
            match local.run(local.guardian.sign_in(proof)) {
                // The home lets them do more than their account does.
                Ok(it) if it.me().role == Some(Role::Viewer) && needs == Needs::Home => {}
                Ok(operator) => (local.operator, local.is_signed_in) = (operator, true),
                Err(fault) if needs == Needs::Credential => return Err(fault.into()),
                Err(_) => writeln!(
                    io::stderr(),
                    "acs: that is no approver's credential, so this is done without one"
                )?,
            }
        }
        Ok(local)
    }

    pub(super) fn run<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }

    pub(super) fn session(&self, start: &str) -> Result<Id> {
        Ok(find_session(&Reader::open(&self.store)?, start)?.into())
    }
}

impl Drop for Local {
    fn drop(&mut self) {
        self.run(self.guardian.close());
    }
}

/// The keys that sign the log. No agent's are needed, and a Guardian cannot be without one.
fn keyring(home: &Home, config: &Config) -> Result<Keyring> {
    let (mut keyring, _) = keys::usable_keys(home, config, &Overrides::default())?;
    let unused =
        acs_core::signing::HmacKey::new("operator", crate::home::new_secret()?.as_bytes())?;
    keyring.add("operator", unused).ok();
    Ok(keyring)
}

/// Whether `url` leads to this home's Guardian, running or not. Loopback may lead to a container.
pub(super) fn is_at(home: &Home, url: &str) -> bool {
    let uri: ureq::http::Uri = url.parse().unwrap_or_default();
    let is_own_port =
        |port: &u16| fs::read_to_string(home.port()).is_ok_and(|own| own == port.to_string());
    let Some(port) =
        uri.port_u16().filter(is_own_port).filter(|_| uri.host().is_some_and(is_loopback))
    else {
        return false;
    };
    let address = format!("{}:{port}", uri.host().unwrap_or_default());
    home.is_served() || TcpStream::connect(address).is_err()
}
