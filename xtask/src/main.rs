//! The project's own chores. Run them as `cargo xtask …`.

mod agent;
mod bench;
mod cases;
mod crowd;
mod dependencies;
mod faults;
mod features;
mod fuzz;
mod injections;
mod install;
mod interop;
mod manual;
mod places;
mod postgres;
mod programs;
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
    /// Check licences and duplicates, and what each profile crate and the core-only build bring
    Dependencies,
    /// Install the last commit from Git and from its packaged crates, and run each result's demo
    Install,
    /// Run libFuzzer on what we parse ourselves, and fail on a find
    Fuzz {
        /// Only these [default: all]
        targets: Vec<String>,
        /// How long to run each
        #[arg(long, default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
        seconds: u32,
    },
    /// Check against the standard's schemas and vectors, recorded hosts and OPA
    Interop {
        /// Only the checks whose names contain one of these [default: all]
        words: Vec<String>,
        /// Run the real coding agents too
        #[arg(long)]
        slow: bool,
    },
    /// Run the commands and load the examples of the README and docs/
    Manual,
    /// The part of `interop --slow` that runs inside an agent's namespaces
    #[command(hide = true)]
    AgentTrial { host: String, acs: std::path::PathBuf },
    /// The part of `interop` that needs an environment of its own
    #[command(hide = true)]
    EmitSpans,
    /// Kill, starve and damage a Guardian, and hold its record against what it answered
    Faults {
        /// Only the faults whose names contain one of these [default: all]
        words: Vec<String>,
        /// Try this binary instead of building one
        #[arg(long, value_name = "PATH")]
        acs: Option<std::path::PathBuf>,
    },
    /// The part of `faults` that runs on a small disk of its own
    #[command(hide = true)]
    FillDisk { acs: std::path::PathBuf },
    /// Give the built-in pack's rates on files of labelled calls, and list what it gets wrong
    Cases {
        /// JSON Lines, as in cases/
        #[arg(required = true)]
        files: Vec<std::path::PathBuf>,
    },
    /// Give the rates of attacks stopped and honest tasks left alone, on traces in AgentDojo's form
    Injections {
        /// A folder of suites [default: agentdojo/ in the outside material]
        folder: Option<std::path::PathBuf>,
        /// List each trace that the defaults get wrong
        #[arg(long)]
        misses: bool,
    },
    /// Compare speed with OPA, and time each feature
    Bench(bench::Options),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Schemas { check } => schemas::run(check),
        Task::Features => features::run(),
        Task::Dependencies => dependencies::run(),
        Task::Install => install::run(),
        Task::Fuzz { targets, seconds } => fuzz::run(&targets, seconds),
        Task::Interop { words, slow } => interop::run(&words, slow),
        Task::Manual => manual::check().map(|report| println!("{report}")),
        Task::AgentTrial { host, acs } => interop::agent_trial(&host, &acs),
        Task::EmitSpans => interop::emit_spans(),
        Task::Faults { words, acs } => faults::run(&words, acs),
        Task::FillDisk { acs } => faults::fill_disk(&acs).map(|report| print!("{report}")),
        Task::Cases { files } => cases::run(&files).map(|report| println!("{report}")),
        Task::Injections { folder, misses } => {
            injections::run(folder.as_deref(), misses).map(|report| println!("{report}"))
        }
        Task::Bench(options) => bench::run(options),
    }
}

/// The checks whose names contain one of `words`, or all of them if there is none.
fn chosen<T>(
    mut checks: Vec<(&'static str, T)>,
    words: &[String],
) -> anyhow::Result<Vec<(&'static str, T)>> {
    for word in words {
        let is_known = checks.iter().any(|(name, _)| name.contains(word));
        anyhow::ensure!(is_known, "no check is named `{word}`");
    }
    checks.retain(|(name, _)| words.is_empty() || words.iter().any(|word| name.contains(word)));
    Ok(checks)
}
