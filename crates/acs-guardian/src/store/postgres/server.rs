//! Reaching the database.

use std::env;
use std::sync::Arc;
use std::time::Duration;

use tokio_postgres::Config;
use tokio_postgres::config::{Host, TargetSessionAttrs};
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
const USUAL_PORT: u16 = 5432;

#[derive(Clone)]
pub(super) struct Server {
    /// One for each host, since the driver would wait for ever on one that hangs once it is reached.
    hosts: Arc<[Config]>,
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
        let whole: Config = url.to_string().parse()?;
        let mut config: Config = url.clone().without_hosts().to_string().parse()?;
        let mode = mode.as_deref().unwrap_or_else(|| tls::default_mode(&whole, roots.as_deref()));
        let tls = tls::configure(&mut config, mode, roots.as_deref())?;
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
        // A standby may be any way behind, so even a reader takes one only if the URL says so.
        if url.take("target_session_attrs").is_none() || access != Access::Read {
            config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        }
        Ok(Self { hosts: each_host(&whole, &config)?.into(), tls, driver: Driver::get()? })
    }

    /// Goes on even if the caller stops waiting.
    pub(super) async fn connect(&self, pace: Pace) -> Result<Link, StoreError> {
        let server = self.clone();
        self.driver.run(async move { server.first_host(pace).await }).await
    }

    async fn first_host(&self, pace: Pace) -> Result<Link, StoreError> {
        let mut faults = Vec::new();
        for host in self.hosts.iter() {
            let timeout = host.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT);
            let opening = async {
                let (client, connection) = host.connect(self.tls.clone()).await?;
                Link::new(client, tokio::spawn(connection).abort_handle(), pace).await
            };
            match self.driver.within(timeout.saturating_add(GREETING_TIME), opening).await {
                Ok(Ok(link)) => return Ok(link),
                Ok(Err(fault)) | Err(fault) => faults.push(fault.0),
            }
        }
        Err(StoreError(faults.join("; at the next host, ")))
    }
}

/// `common`, once with each of the hosts of `whole`.
fn each_host(whole: &Config, common: &Config) -> Result<Vec<Config>, StoreError> {
    let (names, addresses, ports) = (whole.get_hosts(), whole.get_hostaddrs(), whole.get_ports());
    let count = names.len().max(addresses.len());
    let fits = |length: usize| length == 0 || length == count;
    if count == 0 {
        return Err(StoreError("its URL names no host".to_owned()));
    }
    if !fits(names.len()) || !fits(addresses.len()) || !(fits(ports.len()) || ports.len() == 1) {
        return Err(StoreError("its URL's hosts, ports and `hostaddr` do not pair up".to_owned()));
    }
    let one = |index: usize| {
        let mut config = common.clone();
        config.port(ports.get(index).or(ports.first()).copied().unwrap_or(USUAL_PORT));
        if let Some(address) = addresses.get(index) {
            config.hostaddr(*address);
            if names.is_empty() {
                // The driver starts no TLS without a name.
                config.host(address.to_string());
            }
        }
        match names.get(index) {
            Some(Host::Tcp(name)) => config.host(name),
            #[cfg(unix)]
            Some(Host::Unix(folder)) => config.host_path(folder),
            None => &mut config,
        };
        config
    };
    Ok((0..count).map(one).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn server(url: &str, access: Access) -> Result<Server, StoreError> {
        Server::new(&format!("postgres://{url}sslmode=disable").parse().unwrap(), access)
    }

    #[test]
    fn each_host_is_tried_apart_with_all_else_that_the_url_says() {
        for (url, apart) in [
            ("ann@a:1,[::1]/acs?", ["ann@a:1/acs?", "ann@[::1]:5432/acs?"]),
            ("a,b?user=ann&", ["ann@a?", "ann@b?"]),
            ("/acs?host=a&host=b&port=7&", ["a:7/acs?", "b:7/acs?"]),
            ("a,b?hostaddr=::1,::2&", ["a?hostaddr=::1&", "b?hostaddr=::2&"]),
            ("/acs?hostaddr=::1,::2&", ["[::1]/acs?hostaddr=::1&", "[::2]/acs?hostaddr=::2&"]),
        ] {
            let hosts = |url: &str| server(url, Access::Read).unwrap().hosts.to_vec();
            assert_eq!(hosts(url), apart.map(hosts).concat());
        }
        let hosts = server("ann@a:1,b:2/acs?", Access::Read).unwrap().hosts;
        assert_eq!((hosts[1].get_user(), hosts[1].get_dbname()), (Some("ann"), Some("acs")));
        assert_eq!(hosts[1].get_hosts(), [Host::Tcp("b".to_owned())]);
        assert_eq!(hosts[1].get_ports(), [2]);
        for url in ["/acs?", "a,b?hostaddr=::1&", "a,b?port=7&"] {
            assert!(server(url, Access::Read).is_err(), "{url}");
        }
    }

    #[test]
    fn a_standby_is_taken_only_by_a_reader_that_asks_for_one() {
        for (url, access, wanted) in [
            ("a?", Access::Read, TargetSessionAttrs::ReadWrite),
            ("a?target_session_attrs=any&", Access::Read, TargetSessionAttrs::Any),
            ("a?target_session_attrs=any&", Access::Write, TargetSessionAttrs::ReadWrite),
        ] {
            assert_eq!(server(url, access).unwrap().hosts[0].get_target_session_attrs(), wanted);
        }
    }
}
