//! The controls of `shim.c`.

use std::fs;
use std::process::Command;

use anyhow::{Context as _, Result, ensure};

use crate::places;
use crate::server::Acs;

/// Starts the Guardian again, with the shim between it and the C library.
pub fn preload(guardian: &mut Acs) -> Result<()> {
    let library = guardian.home().join("shim.so");
    let mut compile = Command::new("cc");
    compile.args(["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-o"]).arg(&library);
    compile.arg(places::root().join("xtask/src/faults/shim.c"));
    ensure!(compile.status().context("install a C compiler")?.success(), "cannot compile shim.c");
    guardian.restart(&[("LD_PRELOAD", library.as_path())])
}

pub fn stall_disk(guardian: &Acs, is_stalled: bool) -> Result<()> {
    set(guardian, "is-stalled", is_stalled.into())
}

pub fn move_clock(guardian: &Acs, seconds_ahead: i64) -> Result<()> {
    set(guardian, "seconds-ahead", seconds_ahead)
}

fn set(guardian: &Acs, name: &str, value: i64) -> Result<()> {
    Ok(fs::write(guardian.home().join(name), value.to_string())?)
}
