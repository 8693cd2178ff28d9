//! The audit profile: a Merkle log over every session's records, whatever it negotiated.

mod sequencer;
mod sqlite;

use std::sync::Arc;

use acs_audit::storage::Storage;
use acs_audit::{Checkpoint, Keys, Log};
use acs_core::record::Record;
use acs_core::signing::Verifier;
use acs_core::wire::Profile;

use self::sequencer::Sequencer;
pub use self::sqlite::SqliteLog;
use super::{ProfileModule, Wiring};
use crate::{BuildError, Builder, Keyring};

/// Takes checkpoints somewhere outside the Guardian's control. It runs on a thread of its own, and
/// after a failure it is given the next one.
pub type Witness = Box<dyn FnMut(&Checkpoint) -> Result<(), String> + Send>;

#[derive(Default)]
pub(crate) struct Options {
    witnesses: Vec<Witness>,
}

/// The part of a store that holds its log.
pub type LogStorage = Box<dyn Storage>;

pub(super) struct Audit(Sequencer);

impl Builder {
    /// Sends each new checkpoint to `witness`, every few seconds and at the close.
    #[must_use]
    pub fn witness(mut self, witness: Witness) -> Self {
        self.options.audit.witnesses.push(witness);
        self
    }
}

impl Keyring {
    /// What signs the audit log.
    pub fn log_keys(&self) -> Option<Keys> {
        let (current, earlier) = self.for_log.split_last()?;
        let earlier = earlier.iter().map(|key| Arc::clone(key) as Arc<dyn Verifier>);
        Some(Keys {
            current: Arc::clone(current),
            earlier: earlier.chain(self.revoked.iter().map(|(key, _)| Arc::clone(key))).collect(),
        })
    }
}

impl Audit {
    /// `None` on a store that keeps no log, where the profile is then not declared.
    pub(super) fn start(wiring: &Wiring<'_>, options: Options) -> Result<Option<Self>, BuildError> {
        let failed = |cause: &dyn std::fmt::Display| {
            BuildError::Profile(format!("the audit log cannot start: {cause}"))
        };
        let Some(storage) = wiring.store.audit_log().map_err(|cause| failed(&cause))? else {
            return Ok(None);
        };
        if wiring.keys.get().log_keys().is_none() {
            return Err(failed(&"the keyring has no key to sign it with"));
        }
        let sequencer =
            Sequencer::start(Log::boxed(storage), wiring.keys.clone(), options.witnesses);
        Ok(Some(Self(sequencer.map_err(|cause| failed(&cause))?)))
    }
}

impl ProfileModule for Audit {
    fn profile(&self) -> Profile {
        Profile::Audit
    }

    fn observe(&self, _: &Record) {
        self.0.wake();
    }

    fn close(&self) {
        self.0.stop();
    }
}
