//! Wire types and protocol rules of the Agent Control Standard (ACS), shared by Guardian and client.
//!
//! The crate does no I/O, reads no clock and needs no async runtime: time and randomness arrive as
//! arguments.
//!
//! ```
//! use acs_core::signing::{HmacKey, SignedInput, sign};
//! use acs_core::json;
//!
//! let key = HmacKey::new("2027-01", b"a random secret of 32 bytes or more")?;
//! let session = "6f1c0f0e-5f43-4b6e-9d0b-3f2a8f1f7c11";
//! let answer = serde_json::json!({"jsonrpc": "2.0", "id": 1, "result": {"decision": "allow"}});
//!
//! let bytes = sign(&answer, &key, session);
//!
//! let received = json::parse(&bytes, json::DEFAULT_MAX_DEPTH)?;
//! SignedInput::of(&received).verify(&key, session)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod chain;
pub mod edits;
pub mod facts;
pub mod framing;
pub mod intent;
pub mod json;
pub mod negotiation;
pub mod record;
pub mod replay;
pub mod schema;
pub mod signing;
pub mod text;
pub mod uri;
pub mod wire;

/// The largest message that either side takes unless configured otherwise.
pub const DEFAULT_MAX_MESSAGE_BYTES: usize = 16 << 20;
