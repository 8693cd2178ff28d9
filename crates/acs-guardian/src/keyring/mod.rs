//! The keys that a Guardian accepts, whose they are, and its own.

mod answering;

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock};

use acs_core::signing::{HmacKey, OwnKey, Verifier};
use acs_core::wire::{Hash, Timestamp};
use serde_json::{Value, json};
use uuid::Uuid;

pub(crate) use self::answering::Wish;

/// Keys by their ids. A principal may hold several, so that rotating one drops no session.
#[derive(Clone, Default)]
pub struct Keyring {
    pub(crate) peers: HashMap<String, Arc<Credential>>,
    /// The keys that sign answers, the newest last, each with the time that it came into use.
    pub(crate) own: Vec<(Arc<dyn OwnKey>, Timestamp)>,
    /// The one of them that was generated because it was given none.
    pub(crate) generated: Option<(Arc<dyn OwnKey>, Timestamp)>,
    /// Its own keys that sign no more, each with the time that it was revoked.
    pub(crate) revoked: Vec<(Arc<dyn Verifier>, Timestamp)>,
    /// The keys that sign the audit log, the current one last.
    pub(crate) for_log: Vec<Arc<dyn OwnKey>>,
    for_hashes: Option<Arc<HmacKey>>,
}

pub(crate) struct Credential {
    pub(crate) principal: Arc<str>,
    pub(crate) verifier: Arc<dyn Verifier>,
    /// A shared secret signs the answers too.
    pub(crate) shared: Option<Arc<HmacKey>>,
}

/// Two keys were given this id.
#[derive(Debug, thiserror::Error)]
#[error("two keys have the id `{0}`")]
pub struct DuplicateKey(pub String);

impl Keyring {
    /// Accepts requests signed with a shared secret. Sessions that it opens belong to `principal`.
    pub fn add(&mut self, principal: impl Into<String>, key: HmacKey) -> Result<(), DuplicateKey> {
        let key = Arc::new(key);
        if self.for_log.is_empty() {
            self.sign_log_with(key.clone());
        }
        self.for_hashes.get_or_insert_with(|| key.clone());
        self.insert(Credential {
            principal: principal.into().into(),
            verifier: key.clone(),
            shared: Some(key),
        })
    }

    /// Accepts requests that a peer's public key verifies, in the same way.
    pub fn trust(
        &mut self,
        principal: impl Into<String>,
        key: Arc<dyn Verifier>,
    ) -> Result<(), DuplicateKey> {
        self.insert(Credential { principal: principal.into().into(), verifier: key, shared: None })
    }

    /// Adds a private key of the Guardian's own, newer than those added before. It signs answers
    /// to clients that ask for a public-key signature.
    pub fn answer_with(&mut self, key: Arc<dyn OwnKey>, since: Timestamp) {
        self.own.push((key, since));
    }

    /// Publishes that a key of the Guardian's own is no longer to be trusted.
    pub fn revoked(&mut self, key: Arc<dyn Verifier>, since: Timestamp) {
        self.revoked.push((key, since));
    }

    /// Has this key sign the audit log from now on. With no such call, the first secret that was
    /// [added](Self::add) does. The log grows only while the key that last signed it is known, so
    /// give each earlier one first, or as [`revoked`](Self::revoked).
    pub fn sign_log_with(&mut self, key: Arc<dyn OwnKey>) {
        self.for_log.push(key);
    }

    /// Keys the hashes by which an action is recognised when it is sent again. With no such call,
    /// the first secret that was [added](Self::add) does, or else one that ends with the process.
    /// Under another key, grants are not found and their actions are asked about again.
    pub fn hash_with(&mut self, key: HmacKey) {
        self.for_hashes = Some(Arc::new(key));
    }

    /// A hash that can be stored although `value` may hold a secret.
    pub fn keyed_hash(&self, value: &Value) -> Hash {
        static OF_PROCESS: LazyLock<HmacKey> =
            LazyLock::new(|| HmacKey::unlabelled(Hash::of(Uuid::new_v4().as_bytes()).0));
        self.for_hashes
            .as_deref()
            .unwrap_or(&OF_PROCESS)
            .keyed_hash(&acs_core::json::canonical(value))
    }

    /// The same for keyrings that accept, answer and sign alike. It gives no secret away.
    pub(crate) fn fingerprint(&self) -> Hash {
        let public = |key: &dyn Verifier| json!([key.id(), key.fingerprint()]);
        let peers = self.peers.iter().map(|(id, peer)| {
            let secret = peer.shared.as_ref().map(|key| key.keyed_hash(b"replica"));
            (id, json!([peer.principal, peer.verifier.fingerprint(), secret]))
        });
        Hash::of(&acs_core::json::canonical(&json!([
            BTreeMap::from_iter(peers),
            Vec::from_iter(self.own.iter().map(|(key, _)| public(key.as_ref()))),
            self.for_log.last().map(|key| public(key.as_ref())),
            self.keyed_hash(&"replica".into()),
        ])))
    }

    fn insert(&mut self, credential: Credential) -> Result<(), DuplicateKey> {
        match self.peers.entry(credential.verifier.id().to_owned()) {
            Entry::Occupied(taken) => Err(DuplicateKey(taken.key().clone())),
            Entry::Vacant(slot) => {
                slot.insert(Arc::new(credential));
                Ok(())
            }
        }
    }

    pub(crate) fn get(&self, key_id: &str) -> Option<&Arc<Credential>> {
        self.peers.get(key_id)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.peers.is_empty()
    }
}

/// The keys in force, which can be replaced while the Guardian runs.
#[derive(Clone)]
pub(crate) struct CurrentKeys(Arc<parking_lot::RwLock<Arc<Keyring>>>);

impl CurrentKeys {
    pub(crate) fn new(keys: Keyring) -> Self {
        Self(Arc::new(Arc::new(keys).into()))
    }

    pub(crate) fn get(&self) -> Arc<Keyring> {
        Arc::clone(&self.0.read())
    }

    /// Clients may trust a generated key, so it stays until another is given or it is revoked.
    pub(crate) fn replace(&self, mut keys: Keyring) {
        let mut current = self.0.write();
        if keys.own.is_empty() {
            keys.generated = current.generated.clone().filter(|(key, _)| {
                keys.revoked.iter().all(|(revoked, _)| revoked.id() != key.id())
            });
            keys.own.extend(keys.generated.clone());
        }
        *current = Arc::new(keys);
    }
}
