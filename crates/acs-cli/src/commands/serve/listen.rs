//! Serving HTTP and the home's socket.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt as _, PermissionsExt as _};
use std::path::PathBuf;

use acs_guardian::Guardian;
use acs_guardian::store::Location;
use acs_guardian::transport::{Shutdown, socket};
use anyhow::{Context as _, Result};
use tokio::net::UnixListener;

use super::network::Network;
use crate::home::Home;
use crate::local;

/// The home's socket, which is this Guardian's for as long as it holds the claim.
pub(super) struct Socket {
    listener: UnixListener,
    path: PathBuf,
    claim: File,
}

pub(super) async fn listen(
    home: &Home,
    guardian: &Guardian,
    network: Network,
    store: &Location,
    shutdown: Shutdown,
) -> Result<()> {
    let socket = local::take_over_socket(home)
        .and_then(|(claim, _turn)| Socket::bind(home, claim, store))
        .inspect_err(|cause| tracing::warn!("hooks need a URL to reach this Guardian: {cause:#}"));
    fs::write(home.port(), network.address.port().to_string())?;
    let serve_socket = async {
        if let Ok(socket) = socket {
            socket.serve(guardian, shutdown.clone()).await;
        }
    };
    tokio::join!(network.serve(guardian, shutdown.clone()), serve_socket);
    Ok(())
}

impl Socket {
    pub(super) fn bind(home: &Home, claim: File, store: &Location) -> Result<Self> {
        let path = home.socket();
        fs::write(home.socket_lock(), store.to_string())?;
        fs::remove_file(&path).ok();
        let listener =
            UnixListener::bind(&path).with_context(|| format!("cannot open {}", path.display()))?;
        fs::set_permissions(&path, Permissions::from_mode(0o600))?;
        Ok(Self { listener, path, claim })
    }

    pub(super) async fn serve(self, guardian: &Guardian, shutdown: Shutdown) {
        socket::serve(guardian.clone(), self.listener, shutdown).await;
        // A home that was deleted may by now be a new one, with another Guardian's socket.
        if self.claim.metadata().is_ok_and(|claim| claim.nlink() > 0) {
            fs::remove_file(self.path).ok();
        }
    }
}
