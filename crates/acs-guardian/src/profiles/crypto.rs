//! The crypto profile. The pipeline signs and verifies with whatever keys it is given, so all that
//! is left here is to declare the algorithms and to publish the keys.

use std::sync::Arc;

use acs_core::wire::{Algorithm, ClientHello, Profile, RpcError, ServerHello};
use acs_crypto::{KeyDocument, PrivateKey};
use serde_json::{Value, json};

use super::{ProfileModule, Wiring};
use crate::keyring::CurrentKeys;
use crate::{BuildError, Keyring};

pub(super) struct Crypto(CurrentKeys);

impl Crypto {
    pub(super) fn start(wiring: &Wiring<'_>) -> Result<Self, BuildError> {
        // So that the profile works with no configuration. Clients can learn it from `GET /keys`.
        if wiring.keys.get().own.is_empty() {
            let key = PrivateKey::generate(Algorithm::MlDsa65)
                .map_err(|cause| BuildError::Profile(cause.to_string()))?;
            let mut keys = Keyring::clone(&wiring.keys.get());
            keys.answer_with(Arc::new(key), jiff::Timestamp::now().into());
            keys.generated = keys.own.last().cloned();
            wiring.keys.replace(keys);
        }
        Ok(Self(wiring.keys.clone()))
    }
}

impl ProfileModule for Crypto {
    fn profile(&self) -> Profile {
        Profile::Crypto
    }

    fn greet(&self, _: &ClientHello, terms: &mut ServerHello) -> Result<(), RpcError> {
        terms.signature_algorithms_supported.extend(acs_crypto::ALGORITHMS);
        Ok(())
    }

    fn public_keys(&self) -> Option<Value> {
        let keys = self.0.get();
        let mut document = KeyDocument::new("acs");
        keys.own.iter().for_each(|(key, since)| document.publish(key.as_ref(), since));
        keys.revoked.iter().for_each(|(key, since)| document.revoke(key.id(), since));
        Some(json!(document))
    }
}
