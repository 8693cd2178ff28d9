//! Signing and verifying whole envelopes.
//!
//! The signed bytes are the canonical form of the entire JSON-RPC object without its `signature`,
//! which sits in `params`, `result` or `error`.

mod hmac;
mod input;

pub use self::hmac::{HmacKey, KeyError};
pub use input::{SignatureError, SignedInput, Verified, sign};

use crate::wire::Algorithm;

/// What signing and verifying keys have in common.
pub trait Key: Send + Sync {
    /// The label that peers know the key by.
    fn id(&self) -> &str;
    /// The one algorithm that the key is used with, whatever a message claims.
    fn algorithm(&self) -> Algorithm;
}

/// A key that can sign.
pub trait Signer: Key {
    /// Signs `message` for the session whose id was sent as `session_id`.
    fn sign(&self, session_id: &str, message: &[u8]) -> Vec<u8>;
}

/// A key that can verify.
pub trait Verifier: Key {
    /// Whether `signature` covers `message` in the session whose id was sent as `session_id`.
    fn verify(&self, session_id: &str, message: &[u8], signature: &[u8]) -> bool;
}
