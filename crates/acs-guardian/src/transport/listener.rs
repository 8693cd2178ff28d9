//! Accepting HTTP connections, up to a limit.

use std::fmt::Display;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::Shutdown;
use super::connection::Site;
use super::seats::Seats;
use crate::metrics::CutOff;

/// How long a connection gets to leave before the next one is asked too.
const TURNOVER: Duration = Duration::from_millis(10);

struct Connections {
    limit: usize,
    tasks: JoinSet<()>,
    seats: Seats,
}

pub(super) async fn serve(site: Site, listener: TcpListener, limit: usize, shutdown: Shutdown) {
    let mut connections = Connections { limit, tasks: JoinSet::new(), seats: Seats::new(limit) };
    tokio::select! {
        () = shutdown.signalled() => {}
        () = connections.accept(&site, &listener) => {}
    }
    drop(listener);
    site.guardian.drain();
    site.guardian.0.waiters.dismiss();
    connections.seats.dismiss_all();
    while connections.tasks.join_next().await.is_some() {}
}

impl Connections {
    async fn accept(&mut self, site: &Site, listener: &TcpListener) {
        loop {
            match listener.accept().await {
                Ok((stream, address)) => {
                    while self.is_full() {
                        self.make_room(site, &"too many connections are open").await;
                    }
                    let (seat, revoked) = self.seats.take();
                    self.tasks.spawn(site.clone().serve(stream, address, seat, revoked));
                }
                Err(gone) if gone.kind() == std::io::ErrorKind::ConnectionAborted => {}
                // File descriptors have run out, most likely.
                Err(cause) => self.make_room(site, &cause).await,
            }
        }
    }

    fn is_full(&mut self) -> bool {
        while self.tasks.try_join_next().is_some() {}
        self.tasks.len() >= self.limit
    }

    async fn make_room(&mut self, site: &Site, why: &(dyn Display + Sync)) {
        if self.seats.dismiss_a_stranger() {
            site.guardian.0.metrics.cut_off(CutOff::Crowded, why);
        }
        if let Ok(None) = timeout(TURNOVER, self.tasks.join_next()).await {
            tokio::time::sleep(TURNOVER).await;
        }
    }
}
