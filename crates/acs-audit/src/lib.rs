//! Evidence that a third party can check: the audit profile of the Agent Control Standard.
//!
//! The standard's session chain covers requests and not verdicts. A [`Log`] commits to both, in one
//! append-only Merkle tree (RFC 9162) whose root is signed in a [`Checkpoint`]. An export holds all
//! that [`verify_export`] needs besides a key.
//!
//! ```
//! use std::sync::Arc;
//!
//! use acs_audit::{Expectations, Filter, Keys, Log, Memory, verify_export};
//! use acs_core::signing::HmacKey;
//!
//! // With a key from `acs-crypto`, the auditor needs only its public part.
//! let key = Arc::new(HmacKey::new("audit", b"a random secret of 32 bytes or more")?);
//! let mut log = Log::new(Memory::default());
//!
//! let mut export = Vec::new();
//! log.export(&Filter::default(), &[], &Keys::only(key.clone()), &mut export, &mut |_| ())?;
//!
//! let report = verify_export(export.as_slice(), &Expectations::signed_by(key), &mut |_| ())?;
//! assert_eq!(report.records, 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod export;
mod format;
mod leaf;
mod log;
mod memory;
mod merkle;
mod signed;
pub mod storage;
mod verify;

pub use error::Error;
pub use format::{FORMAT_VERSION, Filter, PublishedKey};
pub use log::{Keys, Log};
pub use memory::Memory;
pub use signed::{Checkpoint, TreeHead};
pub use verify::{Expectations, KeyReader, Report, verify_export};

/// Is told, every so often, how many records a long run has got through.
pub type Progress<'a> = &'a mut dyn FnMut(u64);

/// How many records pass between reports of [`Progress`].
const PROGRESS_INTERVAL: u64 = 4096;
