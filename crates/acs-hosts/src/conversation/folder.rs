//! The files in which conversations are kept between events.
//!
//! They are a cache, and so are not synced. Each session's id follows from the one before, so a
//! conversation whose file is lost finds its way back to its latest session.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read as _, Seek as _, Write as _};
use std::path::PathBuf;
use std::time::Duration;

use acs_core::wire::Hash;
use serde_json::json;

use super::Conversation;
use crate::{Event, Host, Occurrence, files};

/// A file that has not been written for this long is deleted.
const KEPT_FOR: Duration = files::DAY.saturating_mul(30);

/// Where conversations are kept, so that one event's process can go on from the last.
pub struct Conversations {
    /// An existing, private folder.
    pub folder: PathBuf,
    /// The Guardian's URL, if the hook was given one. Hooks for different Guardians share no state.
    pub url: Option<String>,
}

/// A conversation's file, locked until this is dropped. Parallel calls run their hooks at once.
pub(crate) struct Locked(File);

impl Conversations {
    /// Keeps what `event` says of its conversation's past. A host says that only once, so call this
    /// before anything that may keep the event from being judged.
    pub fn note_past(&self, host: &Host, event: &Event) -> io::Result<()> {
        if matches!(event.occurrence, Occurrence::Forked | Occurrence::Resumed) {
            let (mut conversation, mut file) = self.open(host, &event.setting.conversation)?;
            conversation.note_past(host, &event.occurrence);
            file.write(&conversation)?;
        }
        Ok(())
    }

    pub(crate) fn open(&self, host: &Host, id: &str) -> io::Result<(Conversation, Locked)> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.read(true).write(true).create(true).truncate(false);
        let (mut file, mut bytes) = (options.open(self.path(host, id, "json"))?, Vec::new());
        file.lock()?;
        let conversation = match file.read_to_end(&mut bytes)? {
            0 => Conversation::default(),
            _ => serde_json::from_slice(&bytes).unwrap_or_else(|_| Conversation::lost()),
        };
        Ok((conversation, Locked(file)))
    }

    /// The conversation that `id` is a subagent of, and which has all of its state.
    pub(crate) fn parent(&self, host: &Host, id: &str) -> io::Result<Option<String>> {
        match fs::read(self.path(host, id, "parent")) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            read => Ok(Some(serde_json::from_slice(&read?)?)),
        }
    }

    /// The Guardian could not say this again, so it is written durably.
    pub(crate) fn set_parent(&self, host: &Host, id: &str, parent: &str) -> io::Result<()> {
        files::replace(&self.path(host, id, "parent"), &serde_json::to_vec(parent)?)
    }

    /// Deletes the files of conversations that have long been idle.
    pub(crate) fn prune(&self) -> io::Result<()> {
        files::prune(&self.folder, KEPT_FOR)
    }

    /// The id is the host's to choose, so it never becomes a path.
    fn path(&self, host: &Host, id: &str, extension: &str) -> PathBuf {
        let name = Hash::of(json!([self.url, id]).to_string().as_bytes());
        self.folder.join(format!("{}-{name:.32}.{extension}", host.name))
    }
}

impl Locked {
    pub(crate) fn write(&mut self, conversation: &Conversation) -> io::Result<()> {
        let bytes = serde_json::to_vec(conversation)?;
        self.0.rewind()?;
        self.0.write_all(&bytes)?;
        self.0.set_len(bytes.len() as u64)
    }
}
