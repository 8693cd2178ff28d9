//! What a project's own files say.

use std::io::ErrorKind;
use std::path::Path;

use acs_core::facts::Tightenings;
use acs_core::text::line_at;
use serde::Deserialize;

use crate::files;

/// The file at a project's root that holds its own settings.
pub const SETTINGS: &str = ".acs.toml";
/// For that file, and for those of git's that are read.
const MAX_BYTES: u64 = 64 << 10;

/// Why a repository's `.acs.toml` cannot be used.
#[derive(Debug, thiserror::Error)]
#[error(
    "{place}: {cause}. A repository's settings can only set `protected_branches`, `protected_paths` and `rules` under `[policy]`"
)]
pub struct SettingsError {
    place: String,
    cause: String,
}

/// What the project's `.acs.toml` adds to the user's settings.
pub(super) fn tightenings(root: &Path) -> Result<Option<Tightenings>, SettingsError> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct File {
        policy: Option<Tightenings>,
    }

    let path = root.join(SETTINGS);
    let text = match files::read_text(&path, MAX_BYTES) {
        Ok(text) => text,
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        Err(cause) => {
            return Err(SettingsError {
                place: path.display().to_string(),
                cause: cause.to_string(),
            });
        }
    };
    toml::from_str(&text).map(|file: File| file.policy).map_err(|error| {
        let line = line_at(&text, error.span().map_or(0, |span| span.start));
        // The message would quote the file, whose author must not get to speak as the guard.
        let place = format!("{}:{line}", path.display());
        let cause = error.message().split(['`', '"']).next().unwrap_or_default().trim().to_owned();
        SettingsError { place, cause }
    })
}

/// The branch that is checked out in the repository around `folder`.
pub(super) fn branch(folder: &Path) -> Option<String> {
    let entry =
        folder.ancestors().map(|folder| folder.join(".git")).find(|entry| entry.exists())?;
    // In a worktree or a submodule, `.git` is a file that names the folder.
    let git = match files::read_text(&entry, MAX_BYTES) {
        Ok(pointer) => entry.with_file_name(pointer.strip_prefix("gitdir:")?.trim()),
        Err(_) => entry,
    };
    let head = files::read_text(&git.join("HEAD"), MAX_BYTES).ok()?;
    // A repository of reftables keeps this placeholder here.
    Some(head.strip_prefix("ref: refs/heads/")?.trim().to_owned()).filter(|name| name != ".invalid")
}
