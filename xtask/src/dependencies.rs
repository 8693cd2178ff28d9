//! What a user takes on with each of our crates. Nothing is compiled.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context as _, Result, ensure};

use crate::{places, programs};

const PROFILE_CRATES: [&str; 5] =
    ["acs-audit", "acs-crypto", "acs-inspect", "acs-provenance", "acs-trace"];

/// What a server is built on.
const SERVER: [&str; 4] = ["axum", "hyper", "rusqlite", "tokio"];

/// The libraries that only a feature of `acs-cli` needs.
const OPTIONAL: [&str; 15] = [
    "cedar-policy",
    "cyclonedx-bom",
    "ml-dsa",
    "open",
    "opentelemetry",
    "p256",
    "pkcs1",
    "pkcs8",
    "prost",
    "quick-junit",
    "saphyr-parser",
    "slh-dsa",
    "tokio-postgres",
    "tonic",
    "xml",
];

pub fn run() -> Result<()> {
    let mut deny = Command::new(std::path::absolute(programs::cargo_deny()?)?);
    deny.current_dir(places::root()).args(["--workspace", "--locked", "check"]);
    // A warning is an exception that is no longer needed.
    deny.args(["--deny", "warnings", "bans", "licenses", "sources"]);
    ensure!(deny.status()?.success(), "the dependencies do not meet deny.toml");

    let full = tree(&places::root(), &["--package", "acs-cli"])?;
    let core = tree(&places::root(), &["--package", "acs-cli", "--no-default-features"])?;
    for name in SERVER {
        ensure!(core.contains(name), "the Guardian no longer uses {name}");
    }
    for name in PROFILE_CRATES.into_iter().chain(OPTIONAL) {
        ensure!(full.contains(name), "the full build no longer has {name}");
        ensure!(!core.contains(name), "the core-only build has {name}");
    }
    println!("acs has {} crates, and {} when core-only", full.len(), core.len());

    for profile in PROFILE_CRATES {
        let crates = brought_by(profile).with_context(|| format!("in a user of {profile}"))?;
        let ours = crates.iter().map(String::as_str).filter(|name| name.starts_with("acs-"));
        let ours = BTreeSet::from_iter(ours);
        ensure!(ours == BTreeSet::from(["acs-core", profile]), "{profile} brings {ours:?}");
        for name in SERVER {
            ensure!(!crates.contains(name), "{profile} brings {name}");
        }
        println!("{profile} brings no server");
    }
    Ok(())
}

/// The crates of a new project, outside the workspace, that depends only on `profile`.
fn brought_by(profile: &str) -> Result<BTreeSet<String>> {
    let project = tempfile::tempdir()?;
    let path = places::root().join("crates").join(profile);
    let manifest = format!(
        "[package]\nname = 'outsider'\nedition = '2024'\n\
        [dependencies]\n{profile}.path = {path:?}\n"
    );
    fs::write(project.path().join("Cargo.toml"), manifest)?;
    fs::create_dir(project.path().join("src"))?;
    fs::write(project.path().join("src/lib.rs"), "")?;
    // Somebody else's new release must not change the outcome.
    fs::copy(places::root().join("Cargo.lock"), project.path().join("Cargo.lock"))?;
    tree(project.path(), &[])
}

/// The names of the crates that a build in `folder` compiles.
fn tree(folder: &Path, arguments: &[&str]) -> Result<BTreeSet<String>> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(folder).args(["tree", "--edges", "normal,build", "--prefix", "none"]);
    let output = cargo.args(arguments).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let lines = String::from_utf8(output.stdout)?;
    Ok(lines.lines().filter_map(|line| Some(line.split_once(' ')?.0.to_owned())).collect())
}
