//! The project's own files and binary, and the outside material.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context as _, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

pub fn target() -> PathBuf {
    env::var_os("CARGO_TARGET_DIR").map_or_else(|| root().join("target"), PathBuf::from)
}

/// A temporary folder on disk. The system's may be memory, where fsync costs nothing.
pub fn scratch() -> Result<TempDir> {
    Ok(tempfile::tempdir_in(target().canonicalize()?)?)
}

/// A file or folder of the outside material, which is kept beside the repository.
pub fn shared(path: &str) -> Result<PathBuf> {
    let path = env::var_os("ACS_SHARED")
        .map_or_else(|| root().join("../shared"), PathBuf::from)
        .join(path);
    ensure!(
        path.exists(),
        "{} is missing; set ACS_SHARED to the folder of outside material",
        path.display()
    );
    Ok(path)
}

pub fn read_json(path: &Path) -> Result<Value> {
    serde_json::from_slice(&fs::read(path)?).with_context(|| path.display().to_string())
}

pub fn read_json_lines(path: &Path) -> Result<Vec<Value>> {
    json_lines(&fs::read(path)?).with_context(|| path.display().to_string())
}

pub fn json_lines(bytes: &[u8]) -> Result<Vec<Value>> {
    Ok(serde_json::Deserializer::from_slice(bytes).into_iter().collect::<Result<_, _>>()?)
}

/// The files under `folder` whose names end in `suffix`. There must be some.
pub fn files(folder: &Path, suffix: &str) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        found.extend(
            Some(entry?.into_path()).filter(|path| path.to_string_lossy().ends_with(suffix)),
        );
    }
    ensure!(!found.is_empty(), "{} holds no *{suffix}", folder.display());
    Ok(found)
}

/// Builds the `acs` binary.
pub fn acs(release: bool) -> Result<PathBuf> {
    // Selecting the workspace gives the features that the tests were built with, and no rebuild.
    build(&["--bin", "acs", if release { "--release" } else { "--workspace" }])?;
    Ok(target().join(if release { "release/acs" } else { "debug/acs" }))
}

pub fn build(arguments: &[&str]) -> Result<()> {
    let mut build = Command::new(env!("CARGO"));
    build.current_dir(root()).args(["build", "--quiet"]).args(arguments);
    ensure!(build.status()?.success(), "`cargo build {}` failed", arguments.join(" "));
    Ok(())
}
