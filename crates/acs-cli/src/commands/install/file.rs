//! Changing a host's file of settings, in a way that can be undone.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt as _, PermissionsExt as _, fchown};

use acs_core::wire::Hash;
use acs_hosts::files;
use acs_hosts::install::{Scope, Site};
use anyhow::{Context as _, Result};
use serde::{Deserialize, Serialize};

use crate::home::Home;

/// What a file was before it got the hook, so that it can be restored to the byte.
#[derive(Serialize, Deserialize)]
pub(super) struct Receipt {
    pub(super) before: Option<String>,
    pub(super) after: Hash,
    pub(super) url: Option<String>,
}

impl Receipt {
    pub(super) fn read(home: &Home, site: &Site) -> Option<Self> {
        serde_json::from_slice(&fs::read(home.receipt(&site.path)).ok()?).ok()
    }
}

/// The file without the hook: as it was, or if it has been edited since, with those edits.
pub(super) fn restored(
    home: &Home,
    site: &Site,
    present: Option<String>,
) -> Result<Option<String>> {
    let Some(present) = present else { return Ok(None) };
    match Receipt::read(home, site) {
        Some(Receipt { before, after, .. }) if after == Hash::of(present.as_bytes()) => Ok(before),
        _ => Ok(site.without_hook(&present)?),
    }
}

/// Replaces the file in one step. A link to it stays a link, and it keeps its owner and mode.
pub(super) fn save(site: &Site, text: &str) -> Result<()> {
    let write = || -> io::Result<()> {
        let path = match site.path.is_symlink() {
            true => site.path.canonicalize().or_else(|_| {
                fs::read_link(&site.path).map(|target| site.path.with_file_name(target))
            })?,
            false => site.path.clone(),
        };
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        files::replace_with(&path, text.as_bytes(), |file| match path.metadata() {
            Ok(old) => {
                fchown(file, Some(old.uid()), Some(old.gid())).ok();
                file.set_permissions(old.permissions())
            }
            Err(_) if site.scope == Scope::User => Ok(()),
            Err(_) => file.set_permissions(Permissions::from_mode(0o644)),
        })
    };
    write().with_context(|| format!("cannot write {}", site.path.display()))
}
