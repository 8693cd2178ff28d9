//! The paths that an installed hook names.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Result, anyhow};

/// This binary, by its name on the `PATH` if it has one: that link outlasts an upgrade.
pub(super) fn program() -> Result<String> {
    let binary = env::current_exe()?.canonicalize()?;
    let folders = env::var_os("PATH").unwrap_or_default();
    let is_it =
        |path: &PathBuf| path.is_absolute() && path.canonicalize().is_ok_and(|it| it == binary);
    text(
        &env::split_paths(&folders)
            .map(|folder| folder.join("acs"))
            .find(is_it)
            .unwrap_or(binary.clone()),
    )
}

pub(crate) fn is_this_binary(program: &str) -> bool {
    env::current_exe().is_ok_and(|binary| is_same(Path::new(program), &binary))
}

pub(crate) fn is_same(one: &Path, other: &Path) -> bool {
    fs::canonicalize(one).is_ok_and(|one| fs::canonicalize(other).is_ok_and(|other| one == other))
}

pub(super) fn text(path: &Path) -> Result<String> {
    let path = PathBuf::from_iter(path.components());
    path.into_os_string().into_string().map_err(|path| anyhow!("{} is not UTF-8", path.display()))
}
