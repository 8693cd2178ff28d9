//! The audit profile: a Merkle log over every session's records, whatever it negotiated.

mod sequencer;
mod stored;

use std::sync::Arc;

use acs_audit::storage::Storage as _;
use acs_audit::{Checkpoint, Keys, Log};
use acs_core::record::Record;
use acs_core::signing::Verifier;
use acs_core::wire::{Algorithm, Profile};

use self::sequencer::Sequencer;
pub use self::stored::StoredLog;
use super::{ProfileModule, Wiring};
use crate::{BuildError, Builder, Keyring};

/// Takes checkpoints somewhere outside the Guardian's control. It runs on a thread of its own, and
/// after a failure it is given the next one.
pub type Witness = Box<dyn FnMut(&Checkpoint) -> Result<(), String> + Send>;

#[derive(Default)]
pub(crate) struct Options {
    witnesses: Vec<Witness>,
}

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
        // Agents hold a shared secret too.
        let (mut doubtful, earlier): (Vec<_>, _) = earlier
            .partition(|key| key.algorithm() == Algorithm::HmacSha256 && key.id() != current.id());
        doubtful.extend(self.revoked.iter().map(|(key, _)| Arc::clone(key)));
        Some(Keys { current: Arc::clone(current), earlier, doubtful })
    }
}

impl Audit {
    /// `None` on a store that keeps no log, where the profile is then not declared.
    pub(super) fn start(wiring: &Wiring<'_>, options: Options) -> Result<Option<Self>, BuildError> {
        let failed = |cause: &dyn std::fmt::Display| {
            BuildError::Profile(format!("the audit log cannot start: {cause}"))
        };
        let Some(location) = wiring.store.location() else { return Ok(None) };
        let storage = StoredLog::open(location).map_err(|cause| failed(&cause))?;
        let keys = wiring
            .keys
            .get()
            .log_keys()
            .ok_or_else(|| failed(&"the keyring has no key to sign it with"))?;
        let is_new = storage
            .state()
            .and_then(|state| Ok(state.is_none() && storage.count()? == 0))
            .map_err(|cause| failed(&cause))?;
        let mut log = Log::new(storage);
        if is_new {
            // Begun before the first record, the log has nothing to take on trust.
            log.catch_up(&keys).map_err(|cause| failed(&cause))?;
        }
        let sequencer = Sequencer::start(log, wiring.keys.clone(), options.witnesses);
        Ok(Some(Self(sequencer.map_err(|cause| failed(&cause))?)))
    }
}

impl ProfileModule for Audit {
    fn profile(&self) -> Profile {
        Profile::Audit
    }

    fn observe(&self, _: &Arc<Record>) {
        self.0.wake();
    }

    fn close(&self) {
        self.0.stop();
    }
}
