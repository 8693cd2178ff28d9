//! Guards coding agents through their hooks.
//!
//! A host runs one process for each event. Its [`Host`] turns the event into a host-neutral
//! [`Event`], [`Hook::judge`] takes that through the conversation's session, and the host says the
//! [`Reply`] in its own terms. [`install`] puts the hook into the host's settings.
//!
//! ```
//! use acs_hosts::{CLAUDE_CODE, Response};
//!
//! let input = br#"{"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "hi"}"#;
//! let (host, event) = CLAUDE_CODE.read(input)?.ok_or("an event that needs no answer")?;
//!
//! assert_eq!(host.write(&event, Response::Proceed.into()), None);
//! assert!(host.write(&event, Response::Block("No.".into()).into()).is_some());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The feature `inspect` reports what the agent is made of.

mod conversation;
mod event;
pub mod files;
mod flow;
mod handover;
mod hook;
mod hosts;
pub mod install;
#[cfg_attr(not(feature = "inspect"), path = "inventory_absent.rs")]
mod inventory;
#[cfg(feature = "mcp")]
pub mod mcp;
mod parts;
mod places;
mod refusal;
mod settings;
mod skills;
mod warning;
pub mod workspace;

pub use conversation::Conversations;
pub use event::{Call, Event, Model, Occurrence, Powers, Reply, Response, Setting, Subagent};
pub use hook::Hook;
pub use hosts::{
    CLAUDE_CODE, CODEX, COPILOT, CURSOR, GEMINI_CLI, HOSTS, Host, OPENCODE, Unreadable,
};
pub use places::Places;
