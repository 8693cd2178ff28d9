//! Outside programs that the tasks run, installed when they are missing.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context as _, Result, ensure};

use crate::places::target;

const CARGO_DENY_VERSION: &str = "0.19.0";
const OPA_VERSION: &str = "1.17.0";
const OTEL_TUI_VERSION: &str = "0.7.1";
const NODE_VERSION: &str = "26.10.0";
const OPENSSL_VERSION: &str = "3.5.9";
const LIBXML2_VERSION: &str = "2.15.4";
const PROMETHEUS_VERSION: &str = "2.34.0";
const RIPGREP_VERSION: &str = "15.2.0";
const JQ_VERSION: &str = "1.8.2";
const DUCKDB_VERSION: &str = "1.5.1";

/// What a command prints. It must succeed.
pub fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    // A command's variables may hold a password, so only its arguments are shown.
    let arguments = Vec::from_iter(command.get_args());
    ensure!(output.status.success(), "{program} {arguments:?} failed:\n{stderr}{stdout:.2000}");
    Ok(output.stdout)
}

/// `cargo-deny` at the pinned version, under `target/`.
pub fn cargo_deny() -> Result<PathBuf> {
    installed("cargo-deny", CARGO_DENY_VERSION, "cargo-deny")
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

/// jq at the pinned version, under `target/`.
pub fn jq() -> Result<PathBuf> {
    installed("jq", JQ_VERSION, "jq")
}

/// DuckDB's shell at the pinned version, under `target/`.
pub fn duckdb() -> Result<PathBuf> {
    installed("duckdb-cli", DUCKDB_VERSION, "duckdb")
}

/// A `node_modules` under `target/` that has the package `NAME@VERSION`. None of its scripts is run.
pub fn npm(package: &str) -> Result<PathBuf> {
    npm_together(&[package])
}

/// The same, for packages that must find each other.
fn npm_together(packages: &[&str]) -> Result<PathBuf> {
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

/// `$CHROMIUM`, or the one on the path, or else Debian's package.
pub fn chromium() -> Result<PathBuf> {
    let find = || {
        let folders = Vec::from_iter(env::split_paths(&env::var_os("PATH")?));
        folders.iter().map(|folder| folder.join("chromium")).find(|program| program.exists())
    };
    env::var_os("CHROMIUM").map_or_else(
        || debian("chromium", find).context("set CHROMIUM to the path of Chromium"),
        |program| Ok(program.into()),
    )
}

/// The folder of the newest PostgreSQL's programs, from Debian's package.
pub fn postgres() -> Result<PathBuf> {
    debian("postgresql", || {
        let versions = fs::read_dir("/usr/lib/postgresql").ok()?.flatten();
        versions.map(|it| it.path().join("bin")).filter(|bin| bin.join("initdb").exists()).max()
    })
}

/// What `find` finds, if need be after installing Debian's `package`, which only root can do.
fn debian(package: &str, find: impl Fn() -> Option<PathBuf>) -> Result<PathBuf> {
    if let Some(found) = find() {
        return Ok(found);
    }
    // `update` fails if any one source is down, so only `find` can say whether this worked.
    for words in [&["update"][..], &["install", "--no-install-recommends", package]] {
        let mut apt = Command::new("apt-get");
        apt.args(["-qq", "--yes"]).args(words).env("DEBIAN_FRONTEND", "noninteractive");
        apt.status().with_context(|| format!("cannot run apt-get to install `{package}`"))?;
    }
    find().with_context(|| format!("cannot install Debian's package `{package}`"))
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
