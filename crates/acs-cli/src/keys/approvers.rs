//! The home's approvers. The file holds only hashes, since an agent may run as the same user.

use std::fs::{self, File};
use std::io::{self, ErrorKind, IsTerminal as _};

use acs_guardian::approvers::Account;
use anyhow::{Context as _, Result, ensure};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::home::{self, Home};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct List {
    version: u32,
    approvers: Vec<Account>,
}

pub(crate) fn read(home: &Home) -> Result<Vec<Account>> {
    let path = home.approvers();
    let list: List = match fs::read(&path) {
        Err(missing) if missing.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        text => text
            .and_then(|text| Ok(serde_json::from_slice(&text)?))
            .with_context(|| format!("cannot read {}", path.display()))?,
    };
    ensure!(list.version <= VERSION, "{} was written by a newer acs", path.display());
    Ok(list.approvers)
}

/// Makes a change, with other processes held off.
pub(crate) fn change<T>(
    home: &Home,
    change: impl FnOnce(&mut Vec<Account>) -> Result<T>,
) -> Result<T> {
    let folder = File::open(home.join("keys"))?;
    folder.lock()?;
    let mut approvers = read(home)?;
    let outcome = change(&mut approvers)?;
    home::replace_file(
        &home.approvers(),
        &serde_json::to_vec_pretty(&List { version: VERSION, approvers })?,
    )?;
    Ok(outcome)
}

/// For a Guardian. While the file cannot be read, nobody is an approver.
pub(crate) fn source(home: &Home) -> impl Fn() -> Vec<Account> + use<> {
    let home = home.clone();
    move || {
        read(&home)
            .inspect_err(|cause| tracing::error!("nobody can approve: {cause:#}"))
            .unwrap_or_default()
    }
}

/// Asked for without echo, or else the first line of standard input.
pub(crate) fn passphrase(prompt: &str) -> Result<Zeroizing<String>> {
    if io::stdin().is_terminal() {
        return Ok(rpassword::prompt_password(prompt)?.into());
    }
    let line = io::stdin().lines().next().context("standard input has no passphrase")?;
    Ok(line?.into())
}
