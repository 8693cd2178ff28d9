//! The tool that each task runs. A client may collect a result through a later proxy than the one
//! that saw the call, so this is kept on disk too.

use std::fs;
use std::os::unix::fs::DirBuilderExt as _;
use std::path::PathBuf;
use std::time::Duration;

use acs_core::wire::Hash;

use crate::files;
use crate::mcp::recent::Recent;

const LIFE: Duration = files::DAY.saturating_mul(7);

pub(super) struct Tasks {
    /// Another process of the same server may use the same ids, so these come first.
    own: Recent<String, String>,
    folder: PathBuf,
}

impl Tasks {
    pub(super) fn within(folder: PathBuf) -> Self {
        Self { own: Recent::default(), folder }
    }

    pub(super) fn put(&mut self, task: &str, tool: &str) -> Result<(), String> {
        self.own.put(task.to_owned(), tool.to_owned());
        files::prune(&self.folder, LIFE).ok();
        let made = fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.folder);
        made.and_then(|()| fs::write(self.path(task), tool))
            .map_err(|cause| format!("cannot note a task in {}: {cause}", self.folder.display()))
    }

    pub(super) fn tool(&self, task: &str) -> Option<String> {
        let own = self.own.get(&task.to_owned()).cloned();
        own.or_else(|| fs::read_to_string(self.path(task)).ok())
    }

    fn path(&self, task: &str) -> PathBuf {
        self.folder.join(format!("{:.32}", Hash::of(task.as_bytes())))
    }
}
