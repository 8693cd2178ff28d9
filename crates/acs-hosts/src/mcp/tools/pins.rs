//! The definitions that a server's tools are trusted with: the first seen, and each approved since.
//!
//! All are kept, because a server may word a definition differently for each revision or client.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt as _;
use std::path::PathBuf;

use acs_core::wire::Hash;
use serde_json::Value;

use crate::files;

/// A folder with a file for each tool. A name is the server's to choose, so it never becomes a path.
pub(super) struct Pins(pub(super) PathBuf);

impl Pins {
    /// The latest pinned definition, unless `offered` is one of them. A new tool is pinned as it is.
    pub(super) fn instead_of(&self, tool: &str, offered: &Value) -> Result<Option<Value>, String> {
        let mut pinned = self.read(tool)?;
        if pinned.is_empty() {
            self.add(tool, offered)?;
        }
        Ok(if pinned.contains(offered) { None } else { pinned.pop() })
    }

    pub(super) fn add(&self, tool: &str, definition: &Value) -> Result<(), String> {
        let mut pinned = self.read(tool)?;
        pinned.push(definition.clone());
        let write = || -> io::Result<()> {
            fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
            files::replace(&self.path(tool), &serde_json::to_vec(&pinned)?)
        };
        write().map_err(|cause| format!("cannot pin a tool in {}: {cause}", self.0.display()))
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
        self.0.join(format!("{:.32}.json", Hash::of(tool.as_bytes())))
    }
}
