//! Ways for messages to reach a [`Guardian`](crate::Guardian).
//!
//! Each serves until its [`Shutdown`] is signalled, finishes the messages that it has begun, and
//! returns. Close the Guardian after that.

mod bodies;
pub(crate) mod budget;
mod connection;
pub mod http;
mod listener;
mod probes;
mod seats;
#[cfg(unix)]
pub mod socket;
pub mod stream;
pub mod tls;

use tokio::sync::watch;

/// Tells transports to stop. Clones share one signal.
#[derive(Clone, Debug, Default)]
pub struct Shutdown(watch::Sender<bool>);

impl Shutdown {
    /// Gives the signal.
    pub fn signal(&self) {
        self.0.send_replace(true);
    }

    /// Waits for the signal.
    pub async fn signalled(&self) {
        // This holds a sender, so the channel cannot close.
        self.0.subscribe().wait_for(|&signalled| signalled).await.ok();
    }
}
