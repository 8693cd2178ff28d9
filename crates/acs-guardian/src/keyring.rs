//! The keys that a Guardian accepts, and whose they are.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use acs_core::signing::{HmacKey, Key};

/// Keys by their ids. A principal may hold several, so that rotating one drops no session.
#[derive(Debug, Default)]
pub struct Keyring(HashMap<String, Arc<Credential>>);

#[derive(Debug)]
pub(crate) struct Credential {
    pub(crate) principal: String,
    pub(crate) key: HmacKey,
}

/// Two keys were given this id.
#[derive(Debug, thiserror::Error)]
#[error("two keys have the id `{0}`")]
pub struct DuplicateKey(pub String);

impl Keyring {
    /// Accepts `key`. Sessions that it opens belong to `principal`.
    pub fn add(&mut self, principal: impl Into<String>, key: HmacKey) -> Result<(), DuplicateKey> {
        match self.0.entry(key.id().to_owned()) {
            Entry::Occupied(taken) => Err(DuplicateKey(taken.key().clone())),
            Entry::Vacant(slot) => {
                slot.insert(Arc::new(Credential { principal: principal.into(), key }));
                Ok(())
            }
        }
    }

    pub(crate) fn get(&self, key_id: &str) -> Option<&Arc<Credential>> {
        self.0.get(key_id)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
