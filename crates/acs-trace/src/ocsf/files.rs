//! OCSF events in rotating local files.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Read as _, Seek as _, SeekFrom, Write as _};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::{Batching, Error, Event, Format, Sink};

/// A process that is stopped while it writes must not hold the others up for ever.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);
/// A batch that takes milliseconds holds up every step that shares its core.
const BATCH: NonZeroUsize = NonZeroUsize::new(64).unwrap();

/// Appends JSON Lines to `ocsf.jsonl` in a folder. Several processes may share the folder.
///
/// A full file becomes `ocsf.1.jsonl`, that one `ocsf.2.jsonl`, and so on. On Unix, what this
/// creates only its owner can read. Nothing is synced: the store is the durable copy.
#[derive(Clone, Debug)]
pub struct Files {
    folder: PathBuf,
    rotation: Rotation,
}

/// How much [`Files`] keeps.
#[derive(Clone, Copy, Debug)]
pub struct Rotation {
    /// The size that a file stays under, unless one batch is larger. By default 64 MiB.
    pub file_bytes: u64,
    /// How many full files are kept besides the current one. By default 7.
    pub full_files: u16,
}

impl Default for Rotation {
    fn default() -> Self {
        Self { file_bytes: 64 << 20, full_files: 7 }
    }
}

impl Files {
    /// Touches nothing yet. The folder is created when it is needed, but not its parent.
    pub fn new(folder: impl Into<PathBuf>, rotation: Rotation) -> Self {
        Self { folder: folder.into(), rotation }
    }

    /// Logs a warning if the folder cannot be written to. That may pass, and must stop no decision.
    #[must_use]
    pub fn checked(self) -> Self {
        if let Err(cause) = self.send_now(&[]) {
            tracing::warn!(%cause, "trace events will be dropped; the store has their records");
        }
        self
    }

    /// Appends a few events for a caller that cannot wait. If another process holds the lock, they
    /// go in one write without it, and rotating is left to the next writer that has it.
    pub fn send_now(&self, events: &[Event<'_>]) -> Result<(), Error> {
        let lines = super::json_lines(events)?;
        let appended = self.lock(Duration::ZERO).and_then(|lock| match lock {
            Some(_lock) => self.append(&lines),
            None => open(self.path(0))?.write_all(&lines),
        });
        appended.map_err(|cause| self.cannot_write(&cause))
    }

    fn cannot_write(&self, cause: &io::Error) -> Error {
        let message = format!("cannot write events in {}: {cause}", self.folder.display());
        io::Error::new(cause.kind(), message).into()
    }

    /// The lock, unless another process keeps it for longer than `patience`.
    fn lock(&self, patience: Duration) -> io::Result<Option<File>> {
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        unless(ErrorKind::AlreadyExists, folder.create(&self.folder))?;
        let (file, started) = (open(self.folder.join("ocsf.lock"))?, Instant::now());
        loop {
            match file.try_lock() {
                Err(TryLockError::WouldBlock) if started.elapsed() < patience => {
                    sleep(Duration::from_millis(1));
                }
                Err(TryLockError::WouldBlock) => return Ok(None),
                locked => return Ok(locked.map(|()| Some(file))?),
            }
        }
    }

    /// Needs the lock. Opens the file anew, since another process may have rotated or removed it.
    fn append(&self, lines: &[u8]) -> io::Result<()> {
        let mut file = open(self.path(0))?;
        let mut length = file.metadata()?.len();
        let overflows = length.saturating_add(lines.len() as u64) > self.rotation.file_bytes;
        if length > 0 && !lines.is_empty() && overflows {
            self.rotate()?;
            (file, length) = (open(self.path(0))?, 0);
        }
        // Half a line, as a crash or a full disk leaves, would spoil the next one too.
        if length > 0 && last_byte(&mut file)? != b'\n' {
            file.write_all(b"\n")?;
        }
        file.write_all(lines).inspect_err(|_| drop(file.set_len(length)))
    }

    fn rotate(&self) -> io::Result<()> {
        let unless_missing = |outcome| unless(ErrorKind::NotFound, outcome);
        let oldest = self.rotation.full_files;
        unless_missing(fs::remove_file(self.path(oldest)))?;
        (0..oldest)
            .rev()
            .try_for_each(|age| unless_missing(fs::rename(self.path(age), self.path(age + 1))))
    }

    fn path(&self, age: u16) -> PathBuf {
        match age {
            0 => self.folder.join("ocsf.jsonl"),
            _ => self.folder.join(format!("ocsf.{age}.jsonl")),
        }
    }
}

impl Sink for Files {
    fn name(&self) -> &'static str {
        "ocsf-files"
    }

    fn format(&self) -> Format {
        Format::Ocsf
    }

    fn batching(&self) -> Batching {
        Batching { batch: BATCH, ..Batching::default() }
    }

    fn send(&mut self, events: &[Event<'_>]) -> Result<(), Error> {
        let lines = super::json_lines(events)?;
        let appended = self.lock(LOCK_PATIENCE).and_then(|lock| match lock {
            Some(_lock) => self.append(&lines),
            None => Err(io::Error::other("another process holds the lock")),
        });
        appended.map_err(|cause| self.cannot_write(&cause))
    }
}

fn last_byte(file: &mut File) -> io::Result<u8> {
    let mut last = [0];
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last).map(|()| u8::from_be_bytes(last))
}

fn unless(harmless: ErrorKind, outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|cause| if cause.kind() == harmless { Ok(()) } else { Err(cause) })
}

fn open(path: PathBuf) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).append(true).create(true).open(path)
}
