//! A target to a file, which opens with its invariant.

mod audit;
mod envelope;
mod framing;
mod hooks;
mod mcp;
mod secrets;
mod shell;
mod signed;

use crate::Target;

pub static TARGETS: [Target; 8] = [
    envelope::TARGET,
    signed::TARGET,
    framing::TARGET,
    shell::TARGET,
    secrets::TARGET,
    hooks::TARGET,
    mcp::TARGET,
    audit::TARGET,
];
