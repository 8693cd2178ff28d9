//! A real Guardian, with the pack, on a temporary store.

use std::sync::Arc;

use acs_core::signing::HmacKey;
use acs_guardian::store::Database;
use acs_guardian::{Guardian, Keyring};
use acs_policy::Policy;
use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::runtime::{self, Runtime};

/// A tool that the policy denies, whatever else a message says.
pub(crate) const FORBIDDEN: &str = "forbidden";
/// Then the store is thrown away, so that a long run fills neither the disk nor a quota.
const USES: usize = 5000;

pub(crate) struct Stage {
    pub(crate) guardian: Guardian,
    pub(crate) runtime: Runtime,
    _folder: TempDir,
}

pub(crate) fn key() -> HmacKey {
    HmacKey::new("fuzz", &[7; 32]).unwrap()
}

impl Stage {
    /// Loading the pack takes too long to do for each input.
    pub(crate) fn shared() -> Arc<Self> {
        static CURRENT: Mutex<(usize, Option<Arc<Stage>>)> = Mutex::new((0, None));
        let (uses, stage) = &mut *CURRENT.lock();
        *uses += 1;
        if uses.is_multiple_of(USES) {
            *stage = None;
        }
        Arc::clone(stage.get_or_insert_with(|| Arc::new(Self::new())))
    }

    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let store = Database::open(&folder.path().join("acs.db")).unwrap();
        let mut keys = Keyring::default();
        keys.add("fuzzers", key()).unwrap();
        let rule =
            format!("package acs\ndeny contains \"no\" if input.facts.tool.name == {FORBIDDEN:?}");
        let policy = Policy::with_pack().unwrap().with_rego("fuzz.rego", &rule).unwrap();
        Self {
            guardian: Guardian::builder(keys, policy, store).build().unwrap(),
            runtime: runtime::Builder::new_current_thread().enable_all().build().unwrap(),
            _folder: folder,
        }
    }

    pub(crate) fn handle(&self, message: Vec<u8>) -> Vec<u8> {
        self.runtime.block_on(self.guardian.handle(message))
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        self.runtime.block_on(self.guardian.close());
    }
}
