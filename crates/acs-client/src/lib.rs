//! The agent's side of the Agent Control Standard.
//!
//! One call guards one action. It takes the action, and gives back either a [`Permit`] that holds
//! what may run, edits made, or a [`Refusal`].
//!
//! ```no_run
//! use acs_client::transport::Http;
//! use acs_client::wire::{EndReason, SessionStart, ToolCallRequest};
//! use acs_client::{Client, Config, environment};
//! use serde_json::json;
//!
//! # async fn agent() -> Result<(), Box<dyn std::error::Error>> {
//! let key = environment::key()?.ok_or("set ACS_HMAC_KEY_ID and ACS_HMAC_SECRET")?;
//! let guardian = Http::new("http://127.0.0.1:8787/acs")?;
//! let client = Client::start(Config::new("support-bot", key), guardian, SessionStart::default()).await?;
//!
//! match client.guard(ToolCallRequest::new("refund", [("amount", json!(900))])).await {
//!     Ok(permit) => println!("refund with {:?}", permit.arguments()),
//!     Err(refusal) => println!("tell the model: {refusal}"),
//! }
//! client.end(EndReason::Completed).await?;
//! # Ok(()) }
//! ```
//!
//! [`Client`] and [`blocking::Client`] are thin shells on one I/O-free [`Session`].
//!
//! | Feature | Adds |
//! |---|---|
//! | none | The blocking client over stdio, a Unix socket or a function |
//! | `blocking-http` | HTTP(S) for the blocking client |
//! | `tokio` | HTTP(S), stdio and a function for the async client |
//! | `crypto` | The crypto profile: public keys for [`Config::key`] and [`Config::guardian_keys`] |
//! | `audit` | The audit profile: each chain head is handed to [`audit::AuditLog::keep`] |
//! | `inspect` | The inspect profile: `Config::with_inventory`, and `set_inventory` on both clients |
//! | `inspect-dynamic` | Changes of inventory travel as diffs |
//! | `provenance` | The provenance profile: all data is labelled by its channel, and `profiles::Deriving` says more |
//! | `trace` | The trace profile: failures are emitted as events, which `Config::with_trace` directs |

pub mod audit;
pub mod blocking;
mod client;
mod config;
pub mod environment;
mod failover;
mod outcome;
pub mod profiles;
pub mod session;
pub mod transport;
mod waiting;

pub use acs_core::signing::HmacKey;
pub use acs_core::wire;
pub use client::Client;
pub use config::Config;
pub use outcome::{Basis, Failure, Permit, Refusal};
pub use session::Session;
