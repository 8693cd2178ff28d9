//! Accepting HTTP connections, up to a limit.
//!
//! At the limit the oldest connection is asked to leave, so that a peer that opens connections and
//! never closes them cannot keep the others out.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::Shutdown;
use super::connection::Site;
use crate::metrics::CutOff;

/// How long a connection gets to leave before the next one is asked too.
const TURNOVER: Duration = Duration::from_millis(10);

#[derive(Default)]
struct Connections {
    tasks: JoinSet<()>,
    /// Dropping one asks its connection to leave. The oldest is first.
    leases: VecDeque<oneshot::Sender<()>>,
}

pub(super) async fn serve(site: Site, listener: TcpListener, shutdown: Shutdown) {
    let mut connections = Connections::default();
    tokio::select! {
        () = shutdown.signalled() => {}
        () = connections.accept(&site, &listener) => {}
    }
    drop(listener);
    site.guardian.drain();
    site.guardian.0.waiters.dismiss();
    connections.leases.clear();
    while connections.tasks.join_next().await.is_some() {}
}

impl Connections {
    async fn accept(&mut self, site: &Site, listener: &TcpListener) {
        let limit = site.guardian.0.settings.limits.connections;
        loop {
            match listener.accept().await {
                Ok((stream, address)) => {
                    while self.count() >= limit {
                        self.make_room(site, &"too many connections are open").await;
                    }
                    let (lease, revoked) = oneshot::channel();
                    self.leases.push_back(lease);
                    self.tasks.spawn(site.clone().serve(stream, address, revoked));
                }
                Err(gone) if gone.kind() == std::io::ErrorKind::ConnectionAborted => {}
                // File descriptors have run out, most likely.
                Err(cause) => self.make_room(site, &cause).await,
            }
        }
    }

    fn count(&mut self) -> usize {
        while self.tasks.try_join_next().is_some() {}
        if self.leases.len() > 2 * self.tasks.len() {
            self.leases.retain(|lease| !lease.is_closed());
        }
        self.tasks.len()
    }

    async fn make_room(&mut self, site: &Site, why: &(dyn std::fmt::Display + Sync)) {
        if std::iter::from_fn(|| self.leases.pop_front()).any(|lease| !lease.is_closed()) {
            site.guardian.0.metrics.cut_off(CutOff::Crowded, why);
        }
        if let Ok(None) = timeout(TURNOVER, self.tasks.join_next()).await {
            tokio::time::sleep(TURNOVER).await;
        }
    }
}
