//! Tests any Guardian of the Agent Control Standard from outside.
//!
//! Each of the [`checks()`] is one rule of the standard. None depends on a policy, so a Guardian that
//! allows everything passes. A rule that does not show on the wire, or that nothing provoked, is
//! reported as not tested.
//!
//! ```no_run
//! use std::{process::Command, sync::Arc};
//!
//! use acs_conformance::{Program, Suite, Target};
//! use acs_core::signing::HmacKey;
//!
//! let key = HmacKey::new("2027-01", b"a random secret of 32 bytes or more")?;
//! let transport = Program::new(Command::new("my-guardian"))?;
//!
//! let report = Suite::connect(Target::new(Arc::new(transport), Arc::new(key)))?.run();
//! print!("{report}");
//! assert!(report.conforms());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checks;
mod exchange;
mod payloads;
mod program;
mod report;
mod session;
mod suite;
mod tour;

pub use checks::{Check, Level, checks};
pub use exchange::Evidence;
pub use program::Program;
pub use report::{Finding, Report, Status};
pub use suite::{NoSession, Suite, Target};
