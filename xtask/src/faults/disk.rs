//! A disk that is full, and one that stops answering.

use std::env;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read as _};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, ensure};

use super::{LULL, shim};
use crate::crowd::Crowd;
use crate::server::{Acs, eventually, http_get};

const DISK_BYTES: u64 = 128 << 20;

/// Runs [`fill`] in a mount namespace, where the folder for homes is a small file system.
pub fn full(acs: &Path) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let script =
        format!(r#"mount -t tmpfs -o size={DISK_BYTES} acs "$CARGO_TARGET_DIR" && exec "$@""#);
    let output = Command::new("unshare")
        .args(["--map-root-user", "--mount", "sh", "-c", &script, "sh"])
        .arg(env::current_exe()?)
        .arg("fill-disk")
        .arg(acs)
        .env("CARGO_TARGET_DIR", folder.path())
        .stderr(Stdio::inherit())
        .output()
        .context("install util-linux's unshare")?;
    ensure!(output.status.success(), "it failed, or this machine allows no namespaces");
    Ok(String::from_utf8(output.stdout)?)
}

pub fn fill(acs: &Path) -> Result<String> {
    let mut guardian = super::guardian(acs, "")?;
    let (crowd, ballast) = (Crowd::at(&guardian)?, guardian.home().join("ballast"));
    let fill = || -> Result<()> {
        crowd.await_decisions(LULL)?;
        let written = io::copy(&mut io::repeat(1).take(DISK_BYTES), &mut File::create(&ballast)?);
        ensure!(
            written.is_err_and(|it| it.kind() == ErrorKind::StorageFull),
            "the disk is not full"
        );
        crowd.await_failures(LULL)
    };
    crowd.work_during(|| {
        fill()?;
        await_readiness(&guardian, false)?;
        guardian.run(&["audit", "verify"], b"")?;
        fs::remove_file(&ballast)?;
        await_readiness(&guardian, true)?;
        ensure!(crowd.seen().silences.is_empty(), "a step was not answered");

        fill()?;
        guardian.restart(&[]).context("it does not start on a full disk")?;
        fs::remove_file(&ballast)?;
        await_readiness(&guardian, true)?;
        crowd.await_decisions(LULL)
    })?;
    report(&crowd, &guardian)
}

pub fn stalled(acs: &Path) -> Result<String> {
    let mut guardian = super::guardian(acs, "[guardian]\ntimeout_ms = 2000")?;
    shim::preload(&mut guardian)?;
    let crowd = Crowd::at(&guardian)?;
    crowd.work_during(|| {
        crowd.await_decisions(LULL)?;
        shim::stall_disk(&guardian, true)?;
        crowd.await_failures(10)?;
        let decided = crowd.seen().heads.len();
        await_readiness(&guardian, false)?;
        crowd.await_failures(10)?;
        ensure!(crowd.seen().heads.len() == decided, "a step was answered before it was durable");
        shim::stall_disk(&guardian, false)?;
        await_readiness(&guardian, true)?;
        crowd.await_decisions(LULL)
    })?;
    ensure!(crowd.seen().silences.is_empty(), "a step was not answered");
    report(&crowd, &guardian)
}

/// Either way it must be alive, or a supervisor would restart it to no purpose.
fn await_readiness(guardian: &Acs, is_ready: bool) -> Result<()> {
    let address = guardian.server.address;
    eventually(if is_ready { "it is ready" } else { "it is not ready" }, || {
        http_get(address, "/healthz")?;
        Ok(http_get(address, "/readyz").is_ok() == is_ready)
    })
}

fn report(crowd: &Crowd, guardian: &Acs) -> Result<String> {
    let seen = crowd.seen();
    let corrected = seen.audit(guardian)?;
    Ok(format!(
        "{} signed denials, of which {corrected} were corrected; it recovered by itself, and {} decisions are on a record that verifies",
        seen.failures.len(),
        seen.heads.len(),
    ))
}
