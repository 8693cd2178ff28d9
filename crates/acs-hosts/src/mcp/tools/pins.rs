//! The definitions that a server's tools are trusted with: the first seen, and each approved since.
//!
//! All are kept, because a server may word a definition differently for each revision or client.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt as _;
use std::path::{Path, PathBuf};

use acs_core::wire::Hash;
use serde_json::Value;

use crate::files;

/// For one server's definitions, on the disk and in memory alike.
pub(super) const MAX_BYTES: u64 = 64 << 20;
/// A file counts as no less than it takes of a disk, which also bounds their number.
const BLOCK_BYTES: u64 = 4096;

/// A folder with a file for each tool. A name is the server's to choose, so it never becomes a path.
pub(super) struct Pins {
    folder: PathBuf,
    /// The folder's size, once it has been measured.
    bytes: Option<u64>,
}

impl Pins {
    /// Other proxies may add to the folder, so this is for one listing or one approval.
    pub(super) fn at(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), bytes: None }
    }

    /// The latest pinned definition, unless `offered` is one of them. A new tool is pinned as it is.
    pub(super) fn instead_of(
        &mut self,
        tool: &str,
        offered: &Value,
    ) -> Result<Option<Value>, String> {
        let mut pinned = self.read(tool)?;
        if pinned.is_empty() {
            self.add(tool, offered)?;
        }
        Ok(if pinned.contains(offered) { None } else { pinned.pop() })
    }

    pub(super) fn add(&mut self, tool: &str, definition: &Value) -> Result<(), String> {
        let mut pinned = self.read(tool)?;
        pinned.push(definition.clone());
        self.write(tool, &pinned)
            .map_err(|cause| format!("cannot pin a tool in {}: {cause}", self.folder.display()))
    }

    /// No pin makes way for another, or a server could crowd out the one that it wants to change.
    fn write(&mut self, tool: &str, pinned: &[Value]) -> io::Result<()> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        let content = serde_json::to_vec(pinned)?;
        let used = self.bytes.map_or_else(|| self.measure(), Ok)?;
        let bytes = used.saturating_add(BLOCK_BYTES.max(content.len() as u64));
        if bytes > MAX_BYTES {
            return Err(io::Error::other(format!(
                "this server's pins would exceed {} MiB; delete the folder to pin its tools anew",
                MAX_BYTES >> 20
            )));
        }
        self.bytes = Some(bytes);
        files::replace(&self.path(tool), &content)
    }

    fn measure(&self) -> io::Result<u64> {
        // Another proxy's draft may be gone by the time that it is looked at.
        let files = fs::read_dir(&self.folder)?.filter_map(|file| file.ok()?.metadata().ok());
        let sizes = files.filter(fs::Metadata::is_file).map(|file| file.len().max(BLOCK_BYTES));
        Ok(sizes.fold(0, u64::saturating_add))
    }

    fn read(&self, tool: &str) -> Result<Vec<Value>, String> {
        let path = self.path(tool);
        match fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)) {
            Err(missing) if missing.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            read => {
                read.map_err(|cause| format!("cannot read the pin {}: {cause}", path.display()))
            }
        }
    }

    fn path(&self, tool: &str) -> PathBuf {
        self.folder.join(format!("{:.32}.json", Hash::of(tool.as_bytes())))
    }
}
