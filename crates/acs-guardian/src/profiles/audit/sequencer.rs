//! Numbering records after their commit, off the request path, and handing out checkpoints.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use acs_audit::{Checkpoint, Log};
use parking_lot::Mutex;

use super::{StoredLog, Witness};
use crate::keyring::CurrentKeys;

/// A record is under a signed checkpoint about this soon after its commit.
const SEQUENCE_EVERY: Duration = Duration::from_millis(250);
/// With nothing committed here, other processes and a change of keys are looked for this seldom.
const IDLE_ROUNDS: u32 = 20;
const WITNESS_EVERY: Duration = Duration::from_secs(5);

pub(super) struct Sequencer {
    has_work: Arc<AtomicBool>,
    /// Dropping the sender tells the thread to catch up a last time and end.
    running: Mutex<Option<(Sender<()>, JoinHandle<()>)>>,
}

impl Sequencer {
    pub(super) fn start(
        log: Log<StoredLog>,
        keys: CurrentKeys,
        witnesses: Vec<Witness>,
    ) -> io::Result<Self> {
        let witnesses = witnesses.into_iter().map(spawn_witness).collect::<io::Result<Vec<_>>>()?;
        let ((stop, stopped), has_work) = (mpsc::channel(), Arc::new(AtomicBool::new(false)));
        let flag = Arc::clone(&has_work);
        let thread = thread::Builder::new().name("acs-audit".to_owned()).spawn(move || {
            let (outboxes, threads): (Vec<_>, Vec<_>) = witnesses.into_iter().unzip();
            sequence(log, &keys, &flag, &stopped, &outboxes);
            drop(outboxes);
            threads.into_iter().for_each(|thread| drop(thread.join()));
        })?;
        Ok(Self { has_work, running: Mutex::new(Some((stop, thread))) })
    }

    pub(super) fn wake(&self) {
        self.has_work.store(true, Ordering::Relaxed);
    }

    /// Waits until every committed record is in the log and the witnesses have been told.
    pub(super) fn stop(&self) {
        if let Some((stop, thread)) = self.running.lock().take() {
            drop(stop);
            thread.join().ok();
        }
    }
}

/// The first round catches up with whatever a crash left unnumbered.
fn sequence(
    mut log: Log<StoredLog>,
    keys: &CurrentKeys,
    has_work: &AtomicBool,
    stopped: &Receiver<()>,
    witnesses: &[Sender<Checkpoint>],
) {
    let mut last_fault = None;
    let mut catch_up = || match keys
        .get()
        .log_keys()
        .map(|keys| log.catch_up(&keys).map_err(|fault| fault.to_string()))
    {
        Some(Ok(checkpoint)) => {
            last_fault = None;
            witnesses.iter().for_each(|witness| drop(witness.send(checkpoint.clone())));
        }
        failed => {
            let fault = failed
                .and_then(Result::err)
                .unwrap_or_else(|| "there is no key to sign it with".to_owned());
            if last_fault.as_ref() != Some(&fault) {
                tracing::error!(
                    "records are being stored, but the audit log has stopped growing: {fault}"
                );
            }
            last_fault = Some(fault);
        }
    };
    for round in (0..IDLE_ROUNDS).cycle() {
        if has_work.swap(false, Ordering::Relaxed) || round == 0 {
            catch_up();
        }
        if stopped.recv_timeout(SEQUENCE_EVERY) != Err(RecvTimeoutError::Timeout) {
            return catch_up();
        }
    }
}

/// A slow or dead witness holds up nothing but itself.
fn spawn_witness(mut witness: Witness) -> io::Result<(Sender<Checkpoint>, JoinHandle<()>)> {
    let (outbox, inbox) = mpsc::channel::<Checkpoint>();
    let thread = thread::Builder::new().name("acs-witness".to_owned()).spawn(move || {
        let mut delivered = None;
        while let Ok(mut newest) = inbox.recv() {
            // Each checkpoint covers those before it, so only the newest of a period is sent.
            let period = Instant::now();
            while let Ok(newer) = inbox.recv_timeout(WITNESS_EVERY.saturating_sub(period.elapsed()))
            {
                newest = newer;
            }
            if delivered.as_ref() != Some(&newest) {
                match witness(&newest) {
                    Ok(()) => delivered = Some(newest),
                    Err(cause) => tracing::warn!("a checkpoint was not delivered: {cause}"),
                }
            }
        }
    })?;
    Ok((outbox, thread))
}
