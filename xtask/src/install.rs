//! Both ways to install give an `acs` that works, from a clean copy of the last commit.
//!
//! The builds use the dev profile and the workspace's target folder, so that only our own crates
//! are compiled again.

use std::fmt::Write as _;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, ensure};

use crate::places;

/// What bash offers after `acs install cl`.
const COMPLETE: &str = r#"source <("$0" completions bash)
COMP_WORDS=(acs install cl) COMP_CWORD=2
_acs acs cl install
echo "${COMPREPLY[*]}""#;

pub fn run() -> Result<()> {
    // Not under the target folder, where Cargo would find the workspace above it.
    let scratch = tempfile::tempdir()?;
    let scratch = scratch.path();
    let copy = scratch.join("copy");
    output(Command::new("git").args(["clone", "--quiet"]).arg(places::root()).arg(&copy))?;

    let url = format!("file://{}", copy.display());
    install(scratch, "from Git", &["--git", &url, "acs-cli"])?;
    let packaged = unpack(&copy, &scratch.join("packages"))?;
    install(&packaged, "from the packages", &["--path", "."])
}

/// Packages the workspace, unpacks it in `folder`, and gives the folder of `acs-cli`.
fn unpack(workspace: &Path, folder: &Path) -> Result<PathBuf> {
    let mut package = cargo(workspace, &["package", "--quiet", "--workspace", "--locked"]);
    // Installing `acs-cli` compiles every published crate.
    package.args(["--no-verify", "--exclude", "acs-fuzz", "--exclude", "xtask"]);
    output(package.arg("--target-dir").arg(folder))?;

    // A package has no profiles, and other profiles would compile every dependency again.
    let manifest = fs::read_to_string(workspace.join("Cargo.toml"))?;
    let mut profiles: toml::Table = toml::from_str(&manifest)?;
    profiles.retain(|key, _| key == "profile");
    // The packages stand in for the registry's.
    let mut config = format!("{profiles}\n[patch.crates-io]\n");
    for archive in fs::read_dir(folder.join("package"))? {
        let archive = archive?.file_name().display().to_string();
        let Some(unpacked) = archive.strip_suffix(".crate") else { continue };
        let (name, _version) = unpacked.rsplit_once('-').context("a package has no version")?;
        let mut tar = Command::new("tar");
        output(tar.current_dir(folder).args(["-xzf", &format!("package/{archive}")]))?;
        fs::rename(folder.join(unpacked), folder.join(name))?;
        if name != "acs-cli" {
            writeln!(config, "{name}.path = '{name}'")?;
        }
    }
    fs::create_dir(folder.join(".cargo"))?;
    fs::write(folder.join(".cargo/config.toml"), config)?;

    // This points the lock file at the stand-ins, and keeps every other version.
    let cli = folder.join("acs-cli");
    output(&mut cargo(&cli, &["fetch", "--quiet"]))?;
    Ok(cli)
}

fn install(folder: &Path, way: &str, source: &[&str]) -> Result<()> {
    let root = tempfile::tempdir()?;
    let mut install = cargo(folder, &["install", "--quiet", "--locked", "--debug"]);
    install.args(source).arg("--root").arg(root.path());
    output(install.arg("--target-dir").arg(std::path::absolute(places::target())?))
        .with_context(|| format!("cannot install {way}"))?;

    let acs = root.path().join("bin/acs");
    let as_user = |command: &mut Command| {
        output(command.current_dir(root.path()).env_clear().env("HOME", root.path()))
    };
    let demo = as_user(Command::new(&acs).arg("demo"))?;
    ensure!(demo.contains("Record verified"), "the demo {way} says:\n{demo}");
    let offered = as_user(Command::new("bash").args(["-c", COMPLETE]).arg(&acs))?;
    ensure!(offered == "claude-code\n", "bash completes `acs install cl` with {offered:?}");
    print!("Installed {way}, and its demo ran: {}", as_user(Command::new(&acs).arg("--version"))?);
    Ok(())
}

fn cargo(folder: &Path, arguments: &[&str]) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    // Nothing is built twice, so its incremental state would only fill the disk.
    cargo.current_dir(folder).args(arguments).env("CARGO_INCREMENTAL", "0");
    cargo
}

/// What a command that must succeed prints.
fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {command:?}"))?;
    let printed = String::from_utf8(output.stdout)?;
    ensure!(output.status.success(), "{command:?} failed\n{printed}");
    Ok(printed)
}
