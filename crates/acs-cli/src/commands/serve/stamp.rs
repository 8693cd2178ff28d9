//! Seeing that a policy's files have changed, without reading them.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt as _;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::commands::policy::Source;

/// Each file that a policy is loaded from, and what it looks like if it can be seen.
#[derive(Clone, PartialEq)]
pub(super) struct Stamp(BTreeMap<PathBuf, Option<Version>>);

#[derive(Clone, PartialEq)]
struct Version {
    bytes: u64,
    /// A rename or a swapped link brings another file, which may be just as old and as long.
    inode: u64,
    /// Unlike the time of modification, no program can set this back.
    changed: (i64, i64),
}

impl Stamp {
    pub(super) fn of(source: &Source) -> Self {
        let is_shown = |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
        let walk = WalkDir::new(&source.folder).min_depth(1).follow_links(true);
        let files = walk.into_iter().filter_entry(is_shown).filter_map(|entry| match entry {
            Ok(entry) => Some(entry.into_path()).filter(|path| is_policy_file(path)),
            Err(error) => error.path().filter(|path| is_policy_file(path)).map(Path::to_owned),
        });
        let versioned = |path: PathBuf| {
            let version = fs::metadata(&path).ok().map(|file| Version {
                bytes: file.len(),
                inode: file.ino(),
                changed: (file.ctime(), file.ctime_nsec()),
            });
            (path, version)
        };
        Self(files.chain([source.settings.clone()]).map(versioned).collect())
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.keys()
    }

    pub(super) fn lacks_file_of(&self, earlier: &Self) -> bool {
        earlier.0.keys().any(|path| self.bytes(path).is_none())
    }

    /// A file that had content, and now has none.
    pub(super) fn emptied_since<'a>(&self, earlier: &'a Self) -> Option<&'a PathBuf> {
        earlier.0.keys().find(|path| self.bytes(path) == Some(0) && earlier.bytes(path) > Some(0))
    }

    fn bytes(&self, path: &Path) -> Option<u64> {
        Some(self.0.get(path)?.as_ref()?.bytes)
    }
}

/// Any other file, such as a log, could keep the folder from ever coming to rest.
fn is_policy_file(path: &Path) -> bool {
    let has = |wanted| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(wanted));
    ["rego", "cedar", "toml"].into_iter().any(has) || path.ends_with("data.json")
}
