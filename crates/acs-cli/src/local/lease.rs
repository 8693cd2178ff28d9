//! What keeps a private Guardian running. Taking it away needs no signal, so no process id is
//! ever mistaken for another's, and the Guardian ends when its home is deleted.

use std::os::unix::fs::MetadataExt as _;
use std::path::Path;
use std::{env, fs, io, process};

use serde::{Deserialize, Serialize};

use crate::home::{self, Home};

#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Lease {
    pub(crate) pid: u32,
    /// When its binary came to this machine. Packages keep a file's time of modification.
    installed: (i64, i64),
}

impl Lease {
    /// For this process, which must have claimed the socket.
    pub(crate) fn take(home: &Home) -> io::Result<Self> {
        let lease = Self { pid: process::id(), installed: installed(&env::current_exe()?)? };
        home::replace_file(&home.lease(), &serde_json::to_vec(&lease)?)?;
        Ok(lease)
    }

    pub(crate) fn read(home: &Home) -> Option<Self> {
        serde_json::from_slice(&fs::read(home.lease()).ok()?).ok()
    }

    /// Tells the private Guardian to finish, and says whether there may be one.
    pub(crate) fn revoke(home: &Home) -> bool {
        fs::remove_file(home.lease()).is_ok()
    }

    pub(super) fn is_older_than(&self, binary: &Path) -> bool {
        installed(binary).is_ok_and(|installed| self.installed < installed)
    }
}

fn installed(binary: &Path) -> io::Result<(i64, i64)> {
    fs::metadata(binary).map(|file| (file.ctime(), file.ctime_nsec()))
}
