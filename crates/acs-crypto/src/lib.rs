//! Public-key signatures for the Agent Control Standard (ACS): its ACS-Crypto profile.
//!
//! A shared secret cannot show a third party who said what. [`PrivateKey`] and [`PublicKey`] can,
//! and they fit wherever [`acs_core::signing`] takes a key. The crate does no I/O beyond asking the
//! system for randomness.
//!
//! ```
//! use acs_core::signing::{SignedInput, sign_with};
//! use acs_core::{json, wire::Algorithm};
//! use acs_crypto::{PrivateKey, PublicKey};
//!
//! let key = PrivateKey::generate(Algorithm::MlDsa65)?;
//! let published = key.public_key().to_pem()?;
//! let session = "6f1c0f0e-5f43-4b6e-9d0b-3f2a8f1f7c11";
//! let answer = serde_json::json!({"jsonrpc": "2.0", "id": 1, "result": {"decision": "allow"}});
//!
//! let bytes = sign_with(&answer, &key, session)?;
//!
//! let received = json::parse(&bytes, json::DEFAULT_MAX_DEPTH)?;
//! SignedInput::of(&received).verify(&PublicKey::from_pem(&published)?, session)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Features
//!
//! - `aws-lc`: ML-DSA from AWS-LC, which is several times faster than the `ml-dsa` crate. Keys and
//!   signatures are interchangeable. RSA comes from AWS-LC with or without the feature.
//!
//! # Algorithms
//!
//! | Algorithm | Signature, in bytes | Raw public key |
//! |---|---|---|
//! | ML-DSA-44, -65, -87 | 2,420; 3,309; 4,627 | 1,312; 1,952; 2,592 bytes |
//! | SLH-DSA-128s, -128f (the SHA2 sets) | 7,856; 17,088 | 32 bytes |
//! | ECDSA-P256 | 64: `r`, then a low `s` | the uncompressed point, 65 bytes |
//! | RSA-PSS-SHA256, with 32 bytes of salt | as long as the modulus | `RSAPublicKey` in DER |
//! | ML-DSA-65 with ECDSA, or with RSA | both halves | both halves |
//!
//! Every signature is randomised. ML-DSA and SLH-DSA sign the message itself, with an empty
//! context. SLH-DSA-128s takes a tenth of a second or more to sign, so keep it off the threads of
//! an async runtime. The `ml-dsa` crate needs up to half a megabyte of stack.
//!
//! A hybrid puts its post-quantum half first, and a 4-byte big-endian length before each half. Both
//! must verify. Each half is an ordinary signature of the message, so do not also trust one of a
//! hybrid's keys alone.

mod document;
mod error;
mod hybrid;
mod pem;
mod private;
mod public;
mod scheme;

use acs_core::wire::Algorithm;

pub use self::document::{DocumentError, KeyDocument};
pub use error::KeyError;
pub use private::PrivateKey;
pub use public::PublicKey;

/// The standard's whole registry but HMAC, which is in [`acs_core::signing`].
pub const ALGORITHMS: &[Algorithm] = &[
    Algorithm::MlDsa44,
    Algorithm::MlDsa65,
    Algorithm::MlDsa87,
    Algorithm::SlhDsa128s,
    Algorithm::SlhDsa128f,
    Algorithm::EcdsaP256,
    Algorithm::RsaPssSha256,
    Algorithm::MlDsa65EcdsaP256,
    Algorithm::MlDsa65RsaPssSha256,
];
