//! Signing and verifying whole envelopes.
//!
//! The signed bytes are the canonical form of the entire JSON-RPC object without its `signature`,
//! which sits in `params`, `result` or `error`.

mod hmac;
mod input;

pub use self::hmac::{HmacKey, KeyError};
pub use input::{SignatureError, SignedInput, Verified, sign, sign_answer, sign_with};

use crate::wire::{Algorithm, Hash};

/// What signing and verifying keys have in common.
pub trait Key: Send + Sync {
    /// The label that peers know the key by.
    fn id(&self) -> &str;
    /// The one algorithm that the key is used with, whatever a message claims.
    fn algorithm(&self) -> Algorithm;
}

/// A key that can sign.
pub trait Signer: Key {
    /// Signs `message`. Only a shared secret uses `session_id`, to derive its key for the session.
    fn sign(&self, session_id: &str, message: &[u8]) -> Result<Vec<u8>, SigningFailed>;
}

/// A key that can verify.
pub trait Verifier: Key {
    /// Whether `signature` covers `message`, made with `session_id` as for [`Signer::sign`].
    fn verify(&self, session_id: &str, message: &[u8], signature: &[u8]) -> bool;

    /// The raw public key, which a shared secret does not have.
    fn public_bytes(&self) -> Option<Vec<u8>> {
        None
    }

    /// The hash of those bytes, by which people compare keys.
    fn fingerprint(&self) -> Option<String> {
        self.public_bytes().map(|bytes| format!("sha256:{}", Hash::of(&bytes)))
    }
}

/// A key that can verify what it signs.
pub trait OwnKey: Signer + Verifier {}

impl<K: Signer + Verifier> OwnKey for K {}

/// A key could not sign, as when the system's random source fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the key could not sign")]
pub struct SigningFailed;
