//! Reaching the database.

use std::env;
use std::sync::Arc;
use std::time::Duration;

use tokio_postgres::Config;
use tokio_postgres::config::TargetSessionAttrs;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::link::{Link, Pace};
use super::runtime::Driver;
use super::tls;
use crate::store::location::Access;
use crate::store::{PostgresUrl, StoreError};

/// For each host, unless the URL has `connect_timeout`.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// What TLS and signing in may take on top of that.
const GREETING_TIME: Duration = Duration::from_secs(2);
const KEEPALIVE: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(super) struct Server {
    config: Arc<Config>,
    tls: MakeRustlsConnect,
    pub(super) driver: Driver,
}

impl Server {
    pub(super) fn new(url: &PostgresUrl, access: Access) -> Result<Self, StoreError> {
        let mut url = url.clone();
        let mut option = |name, variable| {
            url.take(name).or_else(|| env::var(variable).ok()).filter(|value| !value.is_empty())
        };
        let (mode, roots) =
            (option("sslmode", "PGSSLMODE"), option("sslrootcert", "PGSSLROOTCERT"));
        let mut config: Config = url.to_string().parse()?;
        let tls = tls::configure(&mut config, mode.as_deref(), roots.as_deref())?;
        if let Some(password) = url.password().or_else(|| env::var("PGPASSWORD").ok()) {
            config.password(password);
        }
        if config.get_application_name().is_none() {
            config.application_name("acs");
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        if config.get_keepalives_interval().is_none() {
            config.keepalives_idle(KEEPALIVE).keepalives_interval(KEEPALIVE);
        }
        if access == Access::Write {
            config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        }
        Ok(Self { config: Arc::new(config), tls, driver: Driver::get()? })
    }

    pub(super) async fn connect(&self, pace: Pace) -> Result<Link, StoreError> {
        let Self { config, tls, driver } = self.clone();
        let hosts = u32::try_from(config.get_hosts().len().max(1)).unwrap_or(1);
        let each = config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT);
        let patience = each.saturating_mul(hosts).saturating_add(GREETING_TIME);
        let connecting = self.driver.0.spawn(async move {
            let opening = async {
                let (client, connection) = config.connect(tls).await?;
                Link::new(client, tokio::spawn(connection).abort_handle(), pace).await
            };
            driver.within(patience, opening).await?
        });
        connecting.await.map_err(|cause| StoreError(cause.to_string()))?
    }
}
