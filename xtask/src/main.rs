//! The project's own chores. Run them as `cargo xtask …`.

mod bench;
mod interop;
mod places;
mod schemas;
mod server;

use clap::Parser;

#[derive(Parser)]
enum Task {
    /// Generate schemas/ from the wire types
    Schemas {
        /// Only fail if schemas/ is out of date
        #[arg(long)]
        check: bool,
    },
    /// Check against the standard's schemas and vectors, recorded hosts and OPA
    Interop,
    /// Compare speed with OPA, and time long sessions, large messages and the hook
    Bench {
        /// Run only these [default: all]
        parts: Vec<bench::Part>,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Schemas { check } => schemas::run(check),
        Task::Interop => interop::run(),
        Task::Bench { parts } => bench::run(&parts),
    }
}
