//! A copy of the last policy that loaded, for a private Guardian to start on while it is broken.

use std::fs;
use std::path::{Path, PathBuf};

use acs_policy::Policy;
use anyhow::{Context as _, Result, ensure};

use super::stamp::Stamp;
use crate::commands::policy::Source;
use crate::home::Home;

const SETTINGS: &str = "acs.toml";
const RULES: &str = "policy";

pub(super) struct Spare(PathBuf);

impl Spare {
    pub(super) fn of(home: &Home) -> Self {
        Self(home.last_good_policy())
    }

    /// Copies the files that loaded when they were as `loaded`.
    pub(super) fn keep(&self, source: &Source, loaded: &Stamp) {
        if let Err(cause) = self.copy(source, loaded) {
            tracing::warn!("cannot keep a copy of the policy: {cause:#}");
            // An older copy must not pass for the last.
            fs::remove_dir_all(&self.0).ok();
        }
    }

    pub(super) fn load(&self, source: &Source) -> Result<Policy> {
        source.load_from(&self.0.join(SETTINGS), &self.0.join(RULES))
    }

    fn copy(&self, source: &Source, loaded: &Stamp) -> Result<()> {
        let draft = tempfile::tempdir_in(self.0.parent().unwrap_or(Path::new("/")))?;
        let rules = draft.path().join(RULES);
        fs::create_dir(&rules)?;
        fs::write(draft.path().join(SETTINGS), fs::read(&source.settings)?)?;
        for file in loaded.files() {
            let Ok(name) = file.strip_prefix(&source.folder) else { continue };
            let copy = rules.join(name);
            fs::create_dir_all(copy.parent().context("a file has no folder")?)?;
            fs::write(copy, fs::read(file)?)?;
        }
        // The next load keeps its own copy. Until then the earlier one is the last known to be whole.
        if Stamp::of(source) == *loaded {
            fs::remove_dir_all(&self.0).ok();
            ensure!(fs::rename(&draft, &self.0).is_ok() || self.0.exists(), "it cannot be moved");
        }
        Ok(())
    }
}
