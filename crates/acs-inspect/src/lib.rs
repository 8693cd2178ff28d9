//! What an agent is made of: the inspect profiles of the Agent Control Standard.
//!
//! An [`Inventory`] is an Agent Bill of Materials (AgBOM) that has been checked: every component
//! has what its type requires, ids are unique, and every reference leads somewhere. An [`Export`]
//! renders it as CycloneDX 1.6, SPDX 3.0.1 or SWID tags. The crate does no I/O and reads no clock.
//!
//! ```
//! use acs_core::wire::{McpServerFields, ToolFields};
//! use acs_inspect::{Export, Inventory, Part};
//!
//! let server = Part::new("files", McpServerFields { tools: vec!["read".into()] })
//!     .name("Files")
//!     .version("2.1.0")
//!     .endpoint("https://files.example.com/mcp");
//! let tool = Part::new("read", ToolFields { capability: "filesystem.read".into() })
//!     .name("read_file")
//!     .version("2.1.0")
//!     .provider("Example");
//!
//! let incomplete = Inventory::builder("support-bot").with(server);
//! let error = incomplete.clone().build().unwrap_err();
//! assert_eq!(error.to_string(), r#""files" refers to the tool "read", which is not listed"#);
//!
//! let inventory = incomplete.with(tool).build()?;
//! let bom = Export::new(&inventory, "2027-01-02T12:00:00Z".parse()?).cyclonedx()?;
//! assert!(bom.contains(r#""bom-ref": "read""#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Features
//!
//! - `dynamic`: changes in mid-session. `Inventory::diff` and `apply` work on diffs, and
//!   `change_to` and `after` on whole `agbom/changed` payloads.

mod builder;
mod check;
#[cfg(feature = "dynamic")]
mod dynamic;
mod error;
mod export;
mod inventory;

pub use builder::{Builder, Fields, Part};
#[cfg(feature = "dynamic")]
pub use dynamic::Change;
pub use error::{Error, ExportError};
pub use export::{Export, SwidTag};
pub use inventory::Inventory;
