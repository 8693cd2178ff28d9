//! Serving HTTP and the home's socket.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt as _;
use std::path::Path;

use acs_guardian::Guardian;
use acs_guardian::transport::{Shutdown, http, socket};
use anyhow::{Context as _, Result};
use tokio::net::{TcpListener, UnixListener};

use crate::home::Home;

pub(super) async fn listen(
    home: &Home,
    guardian: &Guardian,
    address: &str,
    store: &Path,
    shutdown: Shutdown,
) -> Result<()> {
    let listener =
        TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
    let local = bind_socket(home, store)
        .inspect_err(|cause| tracing::warn!("hooks need a URL to reach this Guardian: {cause:#}"));
    tracing::info!("listening on http://{}/acs", listener.local_addr()?);
    let serve_socket = async {
        if let Ok((listener, _lock)) = local {
            socket::serve(guardian.clone(), listener, shutdown.clone()).await;
            fs::remove_file(home.socket()).ok();
        }
    };
    let (served, ()) =
        tokio::join!(http::serve(guardian.clone(), listener, shutdown.clone()), serve_socket);
    Ok(served?)
}

/// The socket, and the lock that says whose it is. A socket without a lock was left by a crash.
fn bind_socket(home: &Home, store: &Path) -> Result<(UnixListener, File)> {
    let path = home.socket();
    let lock = File::options().create(true).append(true).open(home.socket_lock())?;
    lock.set_permissions(Permissions::from_mode(0o600))?;
    lock.try_lock().context("another Guardian has this home's socket")?;
    fs::write(home.socket_lock(), store.as_os_str().as_encoded_bytes())?;
    fs::remove_file(&path).ok();
    let listener =
        UnixListener::bind(&path).with_context(|| format!("cannot open {}", path.display()))?;
    fs::set_permissions(&path, Permissions::from_mode(0o600))?;
    Ok((listener, lock))
}
