//! An ACS Guardian: it decides each step of an agent, and answers once the record is durable.
//!
//! [`Guardian::handle`] takes bytes and gives bytes, and the [`transport`]s are thin shells on it.
//! It needs a Tokio runtime with timers.
//!
//! ```
//! use acs_core::signing::HmacKey;
//! use acs_guardian::store::Database;
//! use acs_guardian::{Guardian, Keyring};
//! use acs_policy::Policy;
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! let mut keys = Keyring::default();
//! keys.add("build-agents", HmacKey::new("2027-01", b"a random secret of 32 bytes or more")?)?;
//! let store = Database::open(&folder.path().join("acs.db"))?;
//! let guardian = Guardian::builder(keys, Policy::with_pack()?, store).build()?;
//!
//! let answer = guardian.handle(b"not JSON".to_vec()).await;
//! assert!(String::from_utf8(answer)?.contains("-32700"));
//! guardian.close().await;
//! # Ok(()) }
//! ```
//!
//! The features `crypto`, `audit`, `inspect`, `inspect-dynamic`, `provenance` and `trace` compile
//! in those [`profiles`], and the handshake declares them. The feature `review` lets policy hand
//! steps to a model, `postgres` lets the [`store`] be a database that many Guardians share, and
//! `console` serves the web console.

pub mod approvals;
pub mod approvers;
mod builder;
#[cfg(feature = "console")]
pub mod console;
#[cfg(not(feature = "console"))]
#[path = "console/absent.rs"]
mod console;
mod guardian;
mod halts;
mod keyring;
mod metrics;
pub mod operator;
pub mod outbound;
mod pem;
mod pipeline;
mod policy;
pub mod profiles;
mod quota;
mod readiness;
mod redaction;
pub mod rehearsal;
mod replicas;
pub mod review;
mod rules;
mod session;
mod settings;
pub mod store;
pub mod story;
pub mod transport;
mod validation;

pub use builder::{BuildError, Builder};
pub use guardian::{Guardian, Health};
pub use keyring::{DuplicateKey, Keyring};
pub use policy::check_policy;
pub use readiness::Readiness;
pub use settings::{Limits, Settings};
