//! Finding, building and installing what the tasks need.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context as _, Result, ensure};
use serde_json::Value;

const OPA_VERSION: &str = "1.17.0";
const OTEL_TUI_VERSION: &str = "0.7.1";
const NODE_VERSION: &str = "26.10.0";
const OPENSSL_VERSION: &str = "3.5.9";
const LIBXML2_VERSION: &str = "2.15.4";
const PROMETHEUS_VERSION: &str = "2.34.0";
const RIPGREP_VERSION: &str = "15.2.0";

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

pub fn target() -> PathBuf {
    env::var_os("CARGO_TARGET_DIR").map_or_else(|| root().join("target"), PathBuf::from)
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
    let mut build = Command::new(env!("CARGO"));
    // Selecting the workspace gives the features that the tests were built with, and no rebuild.
    build.current_dir(root()).args([
        "build",
        "--quiet",
        "--bin",
        "acs",
        if release { "--release" } else { "--workspace" },
    ]);
    ensure!(build.status()?.success(), "cannot build acs");
    Ok(target().join(if release { "release/acs" } else { "debug/acs" }))
}

/// `otel-tui` at the pinned version, under `target/`.
pub fn otel_tui() -> Result<PathBuf> {
    installed("otel-tui", OTEL_TUI_VERSION, "otel-tui")
}

/// OPA at the pinned version: `$OPA`, or else a copy under `target/`.
pub fn opa() -> Result<PathBuf> {
    pinned("opa", OPA_VERSION, &format!("Version: {OPA_VERSION}\n"))
}

/// OpenSSL at the pinned version: `$OPENSSL`, or else a copy under `target/`.
pub fn openssl() -> Result<PathBuf> {
    pinned("openssl", OPENSSL_VERSION, &format!("OpenSSL {OPENSSL_VERSION} "))
}

/// libxml2's validator at the pinned version, under `target/`.
pub fn xmllint() -> Result<PathBuf> {
    installed("libxml2", LIBXML2_VERSION, "xmllint")
}

/// Node.js at the pinned version, under `target/`.
pub fn node() -> Result<PathBuf> {
    installed("nodejs", NODE_VERSION, "node")
}

/// A Python environment under `target/` that has `packages`.
pub fn python(name: &str, packages: &[&str]) -> Result<PathBuf> {
    let prefix = std::path::absolute(target().join(name))?;
    let pip = prefix.join("bin/pip");
    if !pip.exists() {
        let status = Command::new("python3").args(["-m", "venv"]).arg(&prefix).status();
        ensure!(status.context("install Python 3")?.success(), "cannot make a Python environment");
    }
    let mut install = Command::new(pip);
    install.args(["install", "--quiet", "--disable-pip-version-check"]).args(packages);
    ensure!(install.status()?.success(), "cannot install {}", packages.join(" "));
    Ok(prefix)
}

/// Prometheus at the pinned version, under `target/`.
pub fn prometheus() -> Result<PathBuf> {
    installed("prometheus", PROMETHEUS_VERSION, "prometheus")
}

/// ripgrep at the pinned version, under `target/`.
pub fn ripgrep() -> Result<PathBuf> {
    installed("ripgrep", RIPGREP_VERSION, "rg")
}

/// A `node_modules` under `target/` that has the package `NAME@VERSION`. None of its scripts is run.
pub fn npm(package: &str) -> Result<PathBuf> {
    npm_together(&[package])
}

/// The same, for packages that must find each other.
pub fn npm_together(packages: &[&str]) -> Result<PathBuf> {
    let names = packages.iter().map(|package| package.rsplit('/').next().unwrap_or(package));
    let prefix = std::path::absolute(target().join("npm").join(Vec::from_iter(names).join("+")))?;
    if !prefix.join("package-lock.json").exists() {
        let node = node()?;
        let mut install = Command::new(&node);
        install.arg(node.with_file_name("npm"));
        install.args(["install", "--silent", "--no-audit", "--no-fund", "--ignore-scripts"]);
        install.args(packages).arg("--prefix").arg(&prefix);
        ensure!(install.status()?.success(), "cannot install {}", packages.join(" "));
    }
    Ok(prefix.join("node_modules"))
}

/// The folder in which `sources` have passed `tsc --strict` and been compiled, beside `packages`.
pub fn typescript(packages: &[&str], sources: &[(&str, &str)], libraries: &str) -> Result<PathBuf> {
    let folder = npm_together(packages)?.with_file_name("");
    sources.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
    let mut compile = Command::new(std::path::absolute(node()?)?);
    compile.args(["node_modules/.bin/tsc", "--strict", "--skipLibCheck", "--types", "node"]);
    compile.args(["--module", "nodenext", "--target", "esnext", "--lib", libraries]);
    compile.args(sources.iter().map(|(name, _)| name)).current_dir(&folder);
    ensure!(compile.status()?.success(), "the TypeScript does not compile");
    Ok(folder)
}

/// `$CHROMIUM`, or the one on the path, or else Debian's package, which only root can install.
pub fn chromium() -> Result<PathBuf> {
    let find = || {
        let folders = Vec::from_iter(env::split_paths(&env::var_os("PATH")?));
        folders.iter().map(|folder| folder.join("chromium")).find(|program| program.exists())
    };
    let install = || {
        let apt = |words: &[&str]| {
            Command::new("apt-get").args(["-qq", "--yes"]).args(words).status().ok()
        };
        apt(&["update"]).and(apt(&["install", "--no-install-recommends", "chromium"])).and(find())
    };
    let found = env::var_os("CHROMIUM").map(PathBuf::from).or_else(find).or_else(install);
    found.context("cannot install Chromium; set CHROMIUM to its path")
}

/// The program that the variable of its name points to, or else one that micromamba installs.
/// What its `version` command prints must start with `banner`.
fn pinned(name: &str, version: &str, banner: &str) -> Result<PathBuf> {
    let variable = name.to_uppercase();
    let prefix = target().join(format!("{name}-{version}"));
    let program =
        env::var_os(&variable).map_or_else(|| prefix.join("bin").join(name), PathBuf::from);
    if !program.exists() && program.starts_with(&prefix) {
        conda(name, version, &prefix)
            .with_context(|| format!("set {variable} to the path of {name} {version}"))?;
    }
    let output = Command::new(&program)
        .arg("version")
        .output()
        .with_context(|| format!("cannot run {}", program.display()))?;
    ensure!(
        output.stdout.starts_with(banner.as_bytes()),
        "{} is not {name} {version}",
        program.display()
    );
    Ok(program)
}

/// A program of a package that micromamba installs under `target/`.
fn installed(package: &str, version: &str, program: &str) -> Result<PathBuf> {
    let prefix = target().join(format!("{package}-{version}"));
    let program = prefix.join("bin").join(program);
    if !program.exists() {
        conda(package, version, &prefix)?;
    }
    Ok(program)
}

fn conda(name: &str, version: &str, prefix: &Path) -> Result<()> {
    let status = Command::new("micromamba")
        .args(["create", "--quiet", "--yes", "--channel", "conda-forge"])
        .args([&format!("{name}={version}"), "--prefix"])
        .arg(prefix)
        .status()
        .context("micromamba is not installed")?;
    ensure!(status.success(), "cannot install {name}");
    Ok(())
}
