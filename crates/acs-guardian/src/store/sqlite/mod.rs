//! The SQLite store: one file in WAL mode, written by one thread that commits in groups.

mod approvals;
mod commit;
pub(crate) mod connection;
mod marks;
mod read_only;
mod reader;
mod writer;

use std::future::ready;
use std::path::{Path, PathBuf};
use std::pin::Pin;

use acs_core::record::Record;
use acs_core::wire::Hash;
use parking_lot::Mutex;
use uuid::Uuid;

pub(crate) use self::read_only::ReadOnly;
pub use self::reader::{Query, SqliteReader};
use self::writer::Writer;
use super::{
    ApprovalQuery, Commit, Committed, FoundApproval, PastStep, Pending, Store, StoreError,
    StoredSession,
};

/// A store in one SQLite file, which several processes on one machine may share.
pub struct Sqlite {
    /// Reads are point lookups that never wait for a writer, so they run on the caller's thread.
    reader: Mutex<SqliteReader>,
    writer: Writer,
    path: PathBuf,
}

impl Sqlite {
    /// Opens the file at `path`, creating it for its owner alone if it does not exist.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        let connection = connection::for_writing(path).map_err(|error| error.about(path))?;
        Ok(Self {
            reader: Mutex::new(SqliteReader::open(path)?),
            writer: Writer::start(connection)?,
            path: path.to_owned(),
        })
    }

    /// Its file.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Store for Sqlite {
    fn session(&self, id: Uuid) -> Pending<'_, Option<StoredSession>> {
        Box::pin(ready(self.reader.lock().session(id)))
    }

    fn step(&self, session: Uuid, request_id: Uuid) -> Pending<'_, Option<PastStep>> {
        Box::pin(ready(self.reader.lock().step(session, request_id)))
    }

    fn was_head(&self, session: Uuid, hash: Hash, within: u32) -> Pending<'_, bool> {
        Box::pin(ready(self.reader.lock().was_head(session, hash, within)))
    }

    fn memo(&self, key: Hash) -> Pending<'_, Option<String>> {
        Box::pin(ready(self.reader.lock().memo(key)))
    }

    fn latest_records(&self, session: Uuid, count: u32) -> Pending<'_, Vec<Record>> {
        Box::pin(ready(self.reader.lock().latest_records(session, count)))
    }

    fn approvals(&self, query: ApprovalQuery) -> Pending<'_, Vec<FoundApproval>> {
        Box::pin(ready(self.reader.lock().approvals(&query)))
    }

    fn held_action(&self, approval: Uuid) -> Pending<'_, Option<String>> {
        Box::pin(ready(self.reader.lock().held_action(approval)))
    }

    fn commit(&self, commit: Commit) -> Pending<'static, Committed> {
        Box::pin(self.writer.commit(commit))
    }

    #[cfg(feature = "audit")]
    fn audit_log(&self) -> Result<Option<crate::profiles::audit::LogStorage>, StoreError> {
        Ok(Some(Box::new(crate::profiles::audit::SqliteLog::open(self.path())?)))
    }

    fn folder(&self) -> Option<&Path> {
        self.path.parent()
    }

    fn close(&self) -> Pin<Box<dyn Future<Output = ()> + Send + '_>> {
        Box::pin(self.writer.close())
    }
}

impl StoreError {
    pub(crate) fn about(self, path: &Path) -> Self {
        Self(format!("cannot open the store {}: {self}", path.display()))
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        Self(error.to_string())
    }
}

impl From<std::io::Error> for StoreError {
    fn from(error: std::io::Error) -> Self {
        Self(error.to_string())
    }
}
