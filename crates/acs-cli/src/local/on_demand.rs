//! The home's socket, behind which a Guardian is started when it is needed.

use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use acs_client::transport::{BlockingSocket, BlockingTransport, Reply, TransportError};
use acs_core::wire;
use anyhow::{Context as _, Result, bail, ensure};

use super::{Lease, PATIENCE, POLL_INTERVAL, lock_within, open_private, wait_for_turn};
use crate::home::Home;

pub(crate) struct OnDemand {
    home: Home,
    socket: BlockingSocket,
    /// Found early, since a process whose binary has been replaced can no longer name it.
    binary: PathBuf,
}

impl OnDemand {
    pub(crate) fn new(home: &Home) -> Result<Self> {
        let binary = env::current_exe().context("cannot find the acs binary")?;
        let local = Self { home: home.clone(), socket: BlockingSocket::new(home.socket()), binary };
        local.retire_outdated().context("cannot replace the Guardian of an older acs")?;
        Ok(local)
    }

    fn retire_outdated(&self) -> Result<()> {
        let is_outdated =
            || Lease::read(&self.home).is_some_and(|lease| lease.is_older_than(&self.binary));
        if is_outdated() {
            let _turn = wait_for_turn(&self.home)?;
            if is_outdated() && Lease::revoke(&self.home) {
                lock_within(&self.home.socket_lock(), PATIENCE)?;
            }
        }
        Ok(())
    }

    fn start(&self) -> Result<()> {
        let is_listening = || UnixStream::connect(self.home.socket()).is_ok();
        let _turn = wait_for_turn(&self.home)?;
        if is_listening() {
            return Ok(());
        }
        // One that has lost its socket would keep its claim for ever.
        Lease::revoke(&self.home);
        let log = self.home.guardian_log();
        fs::rename(&log, log.with_extension("log.1")).ok();
        // It outlives the hook, and would hold open whatever pipe or lock the host left to that.
        close_fds::set_fds_cloexec_threadsafe(3, &[]);
        // A host's environment holds its API keys, and a repository may have added to it.
        let mut child = Command::new(&self.binary)
            .args(["serve", "--private", "--home"])
            .arg(self.home.root())
            .env_clear()
            .current_dir("/")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(open_private(&log)?)
            .spawn()?;
        let started = Instant::now();
        while !is_listening() {
            if let Some(status) = child.try_wait()? {
                let said = fs::read_to_string(&log)?;
                bail!("{:.600}", said.split_once("acs: ").map_or(&*status.to_string(), |it| it.1));
            }
            ensure!(started.elapsed() < PATIENCE, "it is still starting");
            thread::sleep(POLL_INTERVAL);
        }
        // A proxy may outlive it, and must then leave no zombie.
        thread::Builder::new().spawn(move || child.wait())?;
        Ok(())
    }
}

impl BlockingTransport for OnDemand {
    fn kind(&self) -> wire::Transport {
        self.socket.kind()
    }

    fn exchange(&self, message: Vec<u8>, timeout: Duration) -> Result<Reply, TransportError> {
        match self.socket.exchange(message.clone(), timeout) {
            // If the message did arrive, its second copy is refused as a replay.
            Err(TransportError::Unreachable(_)) => {
                self.start().map_err(|cause| {
                    let cause = format!("{cause:#}");
                    TransportError::Unreachable(format!("it did not start: {}", cause.trim_end()))
                })?;
                self.socket.exchange(message, timeout)
            }
            outcome => outcome,
        }
    }
}
