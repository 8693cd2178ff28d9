//! A Unix socket, each of whose connections is a [`stream`].

use std::time::Duration;

use tokio::net::UnixListener;
use tokio::task::JoinSet;

use super::{Shutdown, stream};
use crate::Guardian;

/// Accepting fails when file descriptors run out, and would fail again at once.
const ACCEPT_BACKOFF: Duration = Duration::from_millis(50);
/// How long a shutdown waits for a peer that does not read its answer.
const PATIENCE: Duration = Duration::from_secs(10);

/// Serves the connections to `listener`. Past the limit, they wait to be accepted.
pub async fn serve(guardian: Guardian, listener: UnixListener, shutdown: Shutdown) {
    let mut connections = JoinSet::new();
    let limit = guardian.0.settings.limits.connections;
    loop {
        tokio::select! {
            () = shutdown.signalled() => break,
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if connections.len() < limit => match accepted {
                Ok((connection, _)) => {
                    let (input, output) = connection.into_split();
                    connections.spawn(stream::serve(guardian.clone(), input, output, shutdown.clone()));
                }
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a local connection");
                    tokio::time::sleep(ACCEPT_BACKOFF).await;
                }
            },
        }
    }
    drop(listener);
    tokio::time::timeout(PATIENCE, connections.join_all()).await.ok();
}
