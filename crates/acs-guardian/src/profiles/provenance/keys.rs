//! The keys of fingerprints. They derive from a shared secret, which every Guardian that serves the
//! session has and the store never does, so the store cannot confirm a guess at what was typed.

use std::sync::LazyLock;

use acs_core::json::canonical;
use acs_core::signing::{HmacKey, Key as _, Signer as _};
use acs_provenance::Key;
use serde_json::Value;
use uuid::Uuid;

use crate::Keyring;
use crate::pipeline::Step;
use crate::store::StoreError;

/// For a Guardian with only public keys. What it fingerprints counts as forgotten once it restarts.
static OF_PROCESS: LazyLock<Option<HmacKey>> = LazyLock::new(|| {
    HmacKey::new("process", format!("{}{}", Uuid::new_v4(), Uuid::new_v4()).as_bytes()).ok()
});

/// A conversation's key, and the id of the secret that it is from: `earlier`, while that exists.
pub(super) fn of_conversation(
    keyring: &Keyring,
    step: &Step,
    earlier: Option<&str>,
    conversation: Uuid,
) -> Result<(Key, String), StoreError> {
    let secret = secret(keyring, step, earlier)?;
    let derived = secret.sign("acs fingerprints", conversation.as_bytes()).map_err(|_| no_key())?;
    Ok((Key::new(derived.first_chunk().ok_or_else(no_key)?), secret.id().to_owned()))
}

/// Names a memory's content in any session.
pub(super) fn of_memory(
    keyring: &Keyring,
    step: &Step,
    content: &Value,
) -> Result<Vec<u8>, StoreError> {
    secret(keyring, step, None)?.sign("acs memories", &canonical(content)).map_err(|_| no_key())
}

fn secret<'a>(
    keyring: &'a Keyring,
    step: &Step,
    earlier: Option<&str>,
) -> Result<&'a HmacKey, StoreError> {
    let own = step.params.signature.as_ref().map(|signature| signature.key_id.as_str());
    let named = earlier.into_iter().chain(own).find_map(|id| keyring.get(id)?.shared.as_deref());
    named.or_else(|| any_shared(keyring)).or(OF_PROCESS.as_ref()).ok_or_else(no_key)
}

/// The same shared secret each time, if there is any.
fn any_shared(keyring: &Keyring) -> Option<&HmacKey> {
    let shared = keyring.peers.iter().filter_map(|(id, it)| Some((id, it.shared.as_deref()?)));
    shared.min_by_key(|(id, _)| *id).map(|(_, key)| key)
}

fn no_key() -> StoreError {
    StoreError("no key for fingerprints can be derived".to_owned())
}
