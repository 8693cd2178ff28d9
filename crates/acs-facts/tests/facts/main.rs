//! Tests through the public API. The commands in them are only ever analysed, never run.

#![allow(
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::unwrap_used,
    reason = "a test's helpers fail by panicking"
)]

mod catalogue;
mod deletes;
mod effects;
mod limits;
mod places;
mod secret_files;
mod secrets;
mod terminals;

use acs_core::facts::{Action, Place, Workspace};
use acs_facts::{Analysis, Call, Catalogue};
use proptest::test_runner::{Config, RngSeed};

fn workspace() -> Workspace {
    Workspace {
        home: Some("/home/ada".into()),
        project_root: Some("/home/ada/shop".into()),
        cwd: Some("/home/ada/shop".into()),
        temp_dir: Some("/scratch/ada".into()),
        ..Workspace::default()
    }
}

fn analyse_in(command: &str, workspace: &Workspace) -> Analysis {
    let call = Call { tool: "Bash", arguments: Vec::new(), raw_command: Some(command) };
    Catalogue::default().analyse(&call, workspace)
}

fn analyse(command: &str) -> Analysis {
    analyse_in(command, &workspace())
}

fn deletes(analysis: &Analysis) -> impl Iterator<Item = &Action> {
    analysis.actions.iter().filter(|action| action.capability == "filesystem.delete")
}

/// The distinct places of the recursive deletes, in the order that they are found.
fn places(analysis: &Analysis) -> Vec<Place> {
    let mut places = Vec::new();
    for action in deletes(analysis).filter(|action| action.recursive) {
        if !places.contains(&action.target.place) {
            places.push(action.target.place);
        }
    }
    places
}

/// Fails with every row whose check returned a complaint, and not only the first.
#[track_caller]
fn check_all<T>(rows: impl IntoIterator<Item = T>, check: impl Fn(T) -> Option<String>) {
    let complaints: Vec<_> = rows.into_iter().filter_map(check).collect();
    assert!(complaints.is_empty(), "\n{}", complaints.join("\n"));
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
