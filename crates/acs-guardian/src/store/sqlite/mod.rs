//! SQLite: one file in WAL mode, written by one thread that commits in groups.

mod backend;
mod commit;
mod connection;
pub(super) mod marker;
mod marks;
mod writer;

use std::path::Path;

use self::backend::Sqlite;
use super::StoreError;
use super::database::Writer;
use super::location::Access;
use super::sql::Backend;

pub(super) fn open(path: &Path, access: Access) -> Result<Box<dyn Backend>, StoreError> {
    Ok(Box::new(Sqlite::open(path, access)?))
}

pub(super) fn start_writer(path: &Path) -> Result<Box<dyn Writer>, StoreError> {
    let connection = Sqlite::open(path, Access::Write)?;
    connection::create_privately(&marker::of(path))?;
    Ok(Box::new(writer::Committer::start(connection)?))
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        Self(error.to_string())
    }
}
