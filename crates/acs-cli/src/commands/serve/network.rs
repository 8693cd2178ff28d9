//! The Guardian's TCP ports.

use std::net::SocketAddr;

use acs_guardian::Guardian;
use acs_guardian::transport::tls::Tls;
use acs_guardian::transport::{Shutdown, http};
use anyhow::{Context as _, Result};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::TcpListener;

use super::tls;
use crate::config::Config;
use crate::home::Home;

const DEFAULT_ADDRESS: &str = "127.0.0.1:8787";
/// For the store, sinks and outgoing calls.
const SPARE_DESCRIPTORS: usize = 512;

pub(super) struct Network {
    listener: TcpListener,
    pub(super) address: SocketAddr,
    tls: Option<Tls>,
    probes: Option<TcpListener>,
}

impl Network {
    pub(super) async fn bind(home: &Home, config: &Config, flag: Option<&str>) -> Result<Self> {
        let settings = &config.serve;
        let tls = settings.tls.as_ref().map(|files| tls::start(home, files)).transpose()?;
        allow_descriptors(config.guardian.limits.connections);
        let listener = bind(flag.or(settings.listen.as_deref()).unwrap_or(DEFAULT_ADDRESS)).await?;
        let address = listener.local_addr()?;
        if tls.is_none() && !address.ip().is_loopback() {
            tracing::warn!(
                "without `[serve.tls]` or a proxy that ends TLS, the network can read every step"
            );
        }
        let mut probes = None;
        if let Some(address) = &settings.probes_listen {
            let address = probes.insert(bind(address).await?).local_addr()?;
            tracing::info!("probes and metrics are at http://{address}");
        }
        Ok(Self { listener, address, tls, probes })
    }

    pub(super) async fn serve(self, guardian: &Guardian, shutdown: Shutdown) {
        let Self { listener, address, tls, probes } = self;
        let scheme = if tls.is_some() { "https" } else { "http" };
        tracing::info!("listening on {scheme}://{address}/acs");
        let main = async {
            match tls {
                Some(tls) => {
                    http::serve_tls(guardian.clone(), listener, tls, shutdown.clone()).await
                }
                None => http::serve(guardian.clone(), listener, shutdown.clone()).await,
            }
        };
        let probes = async {
            if let Some(listener) = probes {
                http::serve_probes(guardian.clone(), listener, shutdown.clone()).await;
            }
        };
        tokio::join!(main, probes);
    }
}

async fn bind(address: &str) -> Result<TcpListener> {
    TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))
}

/// The usual soft limit of 1024 would run out long before `limits.connections` does.
fn allow_descriptors(connections: usize) {
    // The port and the home's socket each take that many.
    let others = http::SIDE_PORT_CONNECTIONS + SPARE_DESCRIPTORS;
    let wanted = connections.saturating_mul(2).saturating_add(others) as u64;
    let limit = getrlimit(Resource::Nofile);
    let allowed = limit.maximum.map_or(wanted, |maximum| maximum.min(wanted));
    if limit.current.is_some_and(|current| current < allowed) {
        setrlimit(Resource::Nofile, Rlimit { current: Some(allowed), ..limit }).ok();
    }
    if let Some(current) = getrlimit(Resource::Nofile).current.filter(|&it| it < wanted) {
        tracing::warn!("only {current} files may be open, and `limits.connections` needs {wanted}");
    }
}
