//! Stopping on SIGTERM or SIGINT.

use std::io;
use std::time::Duration;

use acs_guardian::Guardian;
use acs_guardian::transport::Shutdown;
use tokio::signal::unix::{SignalKind, signal};

/// After a signal the Guardian is not ready, and serves on for `drain` so that a load balancer can
/// notice. A second signal cuts that short.
pub(crate) fn watch(guardian: Guardian, drain: Duration) -> io::Result<Shutdown> {
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let shutdown = Shutdown::default();
    let trigger = shutdown.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        guardian.drain();
        if !drain.is_zero() {
            tracing::info!("not ready, and serving for {} s more", drain.as_secs());
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
                () = tokio::time::sleep(drain) => {}
            }
        }
        tracing::info!("finishing open steps");
        trigger.signal();
    });
    Ok(shutdown)
}
