//! Builds the targets in fuzz/ with coverage, and runs libFuzzer on each.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};

use crate::places;

/// What cargo-fuzz passes, less the sanitizer, which stable Rust lacks, and less `--cfg fuzzing`,
/// under which some crates skip their checks.
const COVERAGE: [&str; 6] = [
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=4",
    "-Cllvm-args=-sanitizer-coverage-inline-8bit-counters",
    "-Cllvm-args=-sanitizer-coverage-pc-table",
    "-Cllvm-args=-sanitizer-coverage-trace-compares",
    "-Cllvm-args=-simplifycfg-branch-fold-threshold=0",
];
/// An input that takes more seconds or memory than this is a find.
const LIMITS: [&str; 3] = ["-timeout=10", "-rss_limit_mb=2048", "-max_len=16384"];

pub fn run(wanted: &[String], seconds: u32) -> Result<()> {
    let fuzzer = build()?;
    let listing = Command::new(&fuzzer).env_remove("ACS_FUZZ_TARGET").output()?.stdout;
    let all = Vec::from_iter(str::from_utf8(&listing)?.lines().map(str::to_owned));
    ensure!(!all.is_empty(), "{} lists no targets", fuzzer.display());
    for name in wanted {
        ensure!(all.contains(name), "there is no target `{name}`; there are {}", all.join(", "));
    }
    let mut finds = Vec::new();
    for name in if wanted.is_empty() { all.as_slice() } else { wanted } {
        if !fuzz(&fuzzer, name, seconds)? {
            finds.push(name.as_str());
        }
    }
    ensure!(finds.is_empty(), "there is a find in {}", finds.join(", "));
    Ok(())
}

fn build() -> Result<PathBuf> {
    let host = Command::new("rustc").args(["--print", "host-tuple"]).output()?.stdout;
    let host = str::from_utf8(&host)?.trim();
    // With `-p`, no other member switches on a heavy feature. With `--target`, build scripts are
    // spared the flags.
    let status = Command::new(env!("CARGO"))
        .current_dir(places::root())
        .args(["build", "-p", "acs-fuzz", "--features", "libfuzzer", "--profile", "fuzz"])
        .args(["--target", host])
        .env("CARGO_ENCODED_RUSTFLAGS", COVERAGE.join("\x1f"))
        .status()?;
    ensure!(status.success(), "cannot build the fuzzer, which needs a C++ compiler");
    Ok(std::path::absolute(places::target().join(host).join("fuzz/fuzzer"))?)
}

/// Whether the target ran its time without a find. Its corpus is kept for the next run.
fn fuzz(fuzzer: &Path, name: &str, seconds: u32) -> Result<bool> {
    let folder = std::path::absolute(places::target().join("fuzzing").join(name))?;
    fs::create_dir_all(&folder)?;
    // libFuzzer exits without running destructors, so a target cannot clear up after itself.
    let (scratch, log) = (tempfile::tempdir_in(&folder)?, folder.join("log"));
    let status = Command::new(fuzzer)
        .current_dir(&folder)
        .env("ACS_FUZZ_TARGET", name)
        .env("ACS_FUZZ_FOLDER", &folder)
        .env("TMPDIR", scratch.path())
        .args(LIMITS)
        .arg(format!("-max_total_time={seconds}"))
        .arg(format!("-artifact_prefix={}/", folder.display()))
        .args(["-dict=dictionary", "corpus"])
        .stderr(File::create(&log)?)
        .status()?;
    let said = String::from_utf8_lossy(&fs::read(&log)?).into_owned();
    if status.success() {
        let (executions, edges) = totals(&said).context("libFuzzer gave no totals")?;
        println!("{name:<9} {executions:>10} executions {edges:>6} edges covered, no find");
    } else {
        println!("{name:<9} FIND ({status}), told in {}", log.display());
        let lines = Vec::from_iter(said.lines().filter(|line| !line.starts_with('#')));
        lines.iter().skip(lines.len().saturating_sub(20)).for_each(|it| println!("  {it:.400}"));
        println!("  To repeat it: ACS_FUZZ_TARGET={name} {} INPUT", fuzzer.display());
    }
    Ok(status.success())
}

/// From a line such as `#5120 DONE cov: 310 ft: 900 …`.
fn totals(log: &str) -> Option<(&str, &str)> {
    log.lines().find_map(|line| match Vec::from_iter(line.split_whitespace())[..] {
        [count, "DONE", "cov:", edges, ..] => Some((count.strip_prefix('#')?, edges)),
        _ => None,
    })
}
