//! The home's own Guardian: who has its socket, and starting one when nobody has.
//!
//! Three files settle that. The Guardian with the socket holds `acs.lock`. Whoever is changing
//! which one that is holds `start.lock`. A *private* Guardian, which a client started, runs only for
//! as long as its [`Lease`] is on disk.

mod lease;
mod on_demand;

use std::fs::{File, TryLockError};
use std::os::unix::fs::OpenOptionsExt as _;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::{Context as _, Result, bail};

pub(crate) use self::lease::Lease;
pub(crate) use self::on_demand::OnDemand;
use crate::home::Home;

/// How long a Guardian may take to start or to finish. A hook gives up not long after.
const PATIENCE: Duration = Duration::from_secs(15);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// The right to the socket, for a private Guardian. Its forerunner may still be finishing.
pub(crate) fn claim_socket(home: &Home) -> Result<File> {
    lock_within(&home.socket_lock(), PATIENCE).context("another Guardian has this home's socket")
}

/// The right to the socket for `acs serve`, which a private Guardian makes way for. Clients start
/// no other until the second lock is dropped.
pub(crate) fn take_over_socket(home: &Home) -> Result<(File, File)> {
    let turn = wait_for_turn(home)?;
    let patience = if Lease::revoke(home) { PATIENCE } else { Duration::ZERO };
    let claim = lock_within(&home.socket_lock(), patience);
    Ok((claim.context("another Guardian has this home's socket")?, turn))
}

/// Whether `acs serve` has the socket, rather than a private Guardian or none.
pub(crate) fn is_served_by_hand(home: &Home) -> bool {
    // In this order, since a private Guardian takes its lease before it listens.
    UnixStream::connect(home.socket()).is_ok() && Lease::read(home).is_none()
}

fn wait_for_turn(home: &Home) -> Result<File> {
    lock_within(&home.start_lock(), PATIENCE)
        .context("another process is still starting a Guardian")
}

fn lock_within(path: &Path, patience: Duration) -> Result<File> {
    let (file, started) = (open_private(path)?, Instant::now());
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) if started.elapsed() < patience => {
                thread::sleep(POLL_INTERVAL);
            }
            Err(cause) => bail!("{}: {cause}", path.display()),
        }
    }
}

fn open_private(path: &Path) -> io::Result<File> {
    File::options().create(true).append(true).mode(0o600).open(path)
}
