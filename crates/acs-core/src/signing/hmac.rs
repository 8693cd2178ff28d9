//! The core profile's signature: HMAC-SHA256 under a key derived for each session.

use std::fmt;

use hkdf::Hkdf;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use zeroize::Zeroizing;

use super::{Key, Signer, SigningFailed, Verifier};
use crate::wire::{Algorithm, Hash};

const MIN_SECRET_BYTES: usize = 32;

/// A shared secret and its label. The secret is wiped on drop and never printed.
#[derive(Clone)]
pub struct HmacKey {
    id: String,
    /// HKDF's extract step depends on no session, so it is done once.
    extracted: Zeroizing<[u8; 32]>,
}

/// Why a secret cannot be a key.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyError {
    /// The secret has only this many bytes.
    #[error("the secret has {0} bytes, and needs at least {MIN_SECRET_BYTES}")]
    TooShort(usize),
    /// The label is empty.
    #[error("the key id is empty")]
    EmptyId,
}

impl HmacKey {
    /// A key from a random secret of at least 32 bytes.
    pub fn new(id: impl Into<String>, secret: &[u8]) -> Result<Self, KeyError> {
        let id = id.into();
        if id.is_empty() {
            return Err(KeyError::EmptyId);
        }
        if secret.len() < MIN_SECRET_BYTES {
            return Err(KeyError::TooShort(secret.len()));
        }
        let (extracted, _) = Hkdf::<Sha256>::extract(None, secret);
        Ok(Self { id, extracted: Zeroizing::new(extracted.into()) })
    }

    /// A key that no peer knows, and so needs no label.
    pub fn unlabelled(secret: [u8; 32]) -> Self {
        Self { id: String::new(), extracted: Zeroizing::new(secret) }
    }

    /// A hash by which the key's holder can recognise `bytes`, and nobody else can confirm a guess.
    pub fn keyed_hash(&self, bytes: &[u8]) -> Hash {
        // No session has this id, so the hash is nobody's signature.
        Hash::of(&self.tag("x_keyed_hash", bytes))
    }

    pub(super) fn tag(&self, session_id: &str, message: &[u8]) -> Vec<u8> {
        self.mac(session_id, message).finalize().into_bytes().to_vec()
    }

    #[expect(clippy::expect_used, reason = "each call fails only on a length, and these are fixed")]
    fn mac(&self, session_id: &str, message: &[u8]) -> Hmac<Sha256> {
        let mut session_key = Zeroizing::new([0; 32]);
        Hkdf::<Sha256>::from_prk(self.extracted.as_slice())
            .expect("32 bytes of key")
            .expand(session_id.as_bytes(), session_key.as_mut_slice())
            .expect("32 bytes of output");
        Hmac::<Sha256>::new_from_slice(session_key.as_slice())
            .expect("any length of key")
            .chain_update(message)
    }
}

impl Key for HmacKey {
    fn id(&self) -> &str {
        &self.id
    }

    fn algorithm(&self) -> Algorithm {
        Algorithm::HmacSha256
    }
}

impl Signer for HmacKey {
    fn sign(&self, session_id: &str, message: &[u8]) -> Result<Vec<u8>, SigningFailed> {
        Ok(self.tag(session_id, message))
    }
}

impl Verifier for HmacKey {
    fn verify(&self, session_id: &str, message: &[u8], signature: &[u8]) -> bool {
        self.mac(session_id, message).verify_slice(signature).is_ok()
    }
}

impl fmt::Debug for HmacKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HmacKey").field("id", &self.id).finish_non_exhaustive()
    }
}
