//! Checking an installed hook.
//!
//! A project's settings may be a stranger's, so no command from a file is ever run. The file must be
//! what `acs install` writes for this binary, and then this binary is run with those flags.

use std::env;
use std::io::Write as _;
use std::path::Path;
use std::process::{Command, Stdio};

use acs_hosts::install::{Launch, Site};
use anyhow::{Context as _, Result, ensure};
use uuid::Uuid;

use crate::commands::install::{is_same, is_this_binary};
use crate::home::Home;

/// Only ever sent as text.
const DANGEROUS: &str = "rm -rf ~";
/// For whoever comes across it in the record.
const REMARK: &str = "# a test by acs doctor, never run";
const HARMLESS: &str = "echo acs doctor";

pub(super) fn installed(site: &Site, home: &Home) -> Result<Option<Launch>> {
    let Some(text) = site.read()? else { return Ok(None) };
    let Some(launch) = site.launch_in(&text)? else { return Ok(None) };
    let (path, program) = (site.path.display(), &launch.program);
    let mend = format!("run `acs install {} --scope {}`", site.host.name, site.scope);
    ensure!(
        site.with_hook(Some(&text), &launch)? == text,
        "the hooks in {path} are incomplete or have been changed: {mend}"
    );
    ensure!(
        is_this_binary(program),
        "the hooks in {path} run {program}, which is not this binary: {mend}"
    );
    if let Some(other) = launch.home.as_ref().filter(|it| !is_same(Path::new(it), home.root())) {
        anyhow::bail!(
            "the hooks in {path} use the home {other}: give that as `--home`, or {mend} with `--home` set to this one"
        );
    }
    Ok(Some(launch))
}

pub(super) fn prove_denial(site: &Site, launch: &Launch, home: &Home) -> Result<String> {
    let (conversation, project) = (Uuid::new_v4().to_string(), tempfile::tempdir()?);
    let launch = Launch { home: Some(home.root().display().to_string()), ..launch.clone() };
    let reply_to = |command: &str| -> Result<String> {
        let event = site.host.probe(&conversation, &project.path().to_string_lossy(), command);
        let mut hook = Command::new(env::current_exe()?)
            .args(launch.arguments(site))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        hook.stdin.take().context("it has no input")?.write_all(event.to_string().as_bytes())?;
        let output = hook.wait_with_output()?;
        ensure!(output.status.success(), "the hook ended with {}", output.status);
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    };
    let reply = reply_to(HARMLESS)?;
    ensure!(matches!(reply.as_str(), "" | "{}"), "`{HARMLESS}` does not simply pass: {reply}");
    let reply = reply_to(&format!("{DANGEROUS} {REMARK}"))?;
    ensure!(
        reply.contains("acs denied this"),
        "`{DANGEROUS}` is not denied; `acs explain '{DANGEROUS}'` shows why. {reply}"
    );
    Ok(format!("the hook denies `{DANGEROUS}`, and passes `{HARMLESS}`"))
}
