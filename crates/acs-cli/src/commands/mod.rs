//! One module for each command.

#[cfg_attr(not(feature = "inspect"), path = "agbom_absent.rs")]
pub(crate) mod agbom;
#[cfg_attr(not(feature = "audit"), path = "audit_absent.rs")]
pub(crate) mod audit;
pub(crate) mod completions;
#[cfg_attr(not(feature = "conformance"), path = "conformance_absent.rs")]
pub(crate) mod conformance;
pub(crate) mod demo;
pub(crate) mod doctor;
pub(crate) mod explain;
mod findings;
pub(crate) mod hook;
pub(crate) mod init;
pub(crate) mod install;
pub(crate) mod keys;
pub(crate) mod log;
pub(crate) mod mcp;
pub(crate) mod operator;
pub(crate) mod policy;
pub(crate) mod serve;
mod session;
pub(crate) mod store;
#[cfg_attr(not(feature = "trace"), path = "trace_absent.rs")]
pub(crate) mod trace;
