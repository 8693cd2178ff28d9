//! Policy for an ACS Guardian: the engine interface, Rego, the built-in pack, and with the feature
//! `cedar`, Cedar.
//!
//! Each [`Engine`] reports [`Finding`]s, and [`conclude`] turns all of them into one verdict.
//!
//! ```
//! use std::time::{Duration, Instant};
//!
//! use acs_core::wire::{Disposition, Payload, ToolCallRequest};
//! use acs_policy::{Input, Policy, Question, conclude};
//! use serde_json::json;
//!
//! let rules = r#"
//!     package acs
//!     deny contains "no_deploys" if input.params.payload.tool.name == "deploy"
//! "#;
//! let policy = Policy::with_pack()?.with_rego("deploys.rego", rules)?;
//!
//! let call = ToolCallRequest::new("deploy", [("to", json!("production"))]);
//! let (method, payload) = (call.method(), call.to_json());
//! let request = json!({"method": method.as_str(), "params": {"payload": payload}});
//! let workspace = Default::default();
//! let facts = policy.facts(&method, &payload, &workspace);
//! let input = Input { request: &request, facts: &facts, session: &json!({}) };
//!
//! let findings = policy.evaluate(&input, &workspace, Instant::now() + Duration::from_secs(5))?;
//! let verdict = conclude(&Question { method: &method, payload: &payload, client_modifies: true }, findings);
//! assert_eq!(verdict.disposition(), Disposition::Deny);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod as_hook;
#[cfg_attr(not(feature = "cedar"), path = "cedar_absent.rs")]
mod cedar;
mod components;
mod conclusion;
mod enforcement;
mod engine;
mod exception;
mod facts;
mod finding;
mod folder;
mod host_pattern;
mod input;
mod member;
mod outline;
mod pack;
mod policy;
mod reads;
mod rego;
mod settings;
pub mod testing;

#[cfg(feature = "cedar")]
pub use cedar::Cedar;
pub use components::Components;
pub use conclusion::{Question, conclude};
pub use engine::{Engine, EvaluationError, LoadError};
pub use exception::Exception;
pub use facts::call_in;
pub use finding::{Effect, Finding};
pub use input::Input;
pub use outline::Warning;
pub use policy::Policy;
pub use reads::Reads;
pub use rego::Rego;
pub use settings::Settings;
