//! The project's own chores. Run them as `cargo xtask …`.

mod bench;
mod features;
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
    /// Build with no profile, each alone and all, and read what each build declares
    Features,
    /// Check against the standard's schemas and vectors, recorded hosts and OPA
    Interop,
    /// Compare speed with OPA, and time each feature
    Bench {
        /// Run only these [default: all]
        parts: Vec<bench::Part>,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Schemas { check } => schemas::run(check),
        Task::Features => features::run(),
        Task::Interop => interop::run(),
        Task::Bench { parts } => bench::run(&parts),
    }
}
