//! PostgreSQL: one database that any number of Guardians share.
//!
//! A group of commits is one call of a function in the database (`commit.sql`), which holds one
//! lock until it is durable. So there is one writer at a time, as in SQLite: conditions hold
//! against every other writer, ids rise in the order of commits, and nothing can deadlock. No
//! Guardian is waited for while the lock is held, so one that hangs holds up no other.

mod backend;
mod commit;
mod link;
mod lookups;
mod migrations;
mod runtime;
mod server;
mod tls;
mod value;
mod writer;

use std::error::Error as _;

use self::backend::Postgres;
use self::server::Server;
use super::database::Writer;
use super::location::Access;
use super::sql::Backend;
use super::{PostgresUrl, StoreError};

pub(super) fn exists(url: &PostgresUrl) -> Result<bool, StoreError> {
    let db = Postgres::new(Server::new(url, Access::Read)?);
    Ok(migrations::version(db.connection()?.as_ref())? > 0)
}

pub(super) fn open(url: &PostgresUrl, access: Access) -> Result<Box<dyn Backend>, StoreError> {
    let db = Postgres::new(Server::new(url, access)?);
    match access {
        Access::Read | Access::Write => migrations::check(db.connection()?.as_ref())?,
        Access::SetUp => migrations::run(&db.lease()?)?,
    }
    Ok(Box::new(db))
}

pub(super) fn start_writer(url: &PostgresUrl) -> Result<Box<dyn Writer>, StoreError> {
    Ok(Box::new(writer::Committer::start(Server::new(url, Access::Write)?)))
}

impl From<tokio_postgres::Error> for StoreError {
    fn from(error: tokio_postgres::Error) -> Self {
        // Agents are told this, and a server's details may quote other sessions' rows.
        Self(match (error.as_db_error(), error.source()) {
            (Some(refusal), _) => refusal.message().to_owned(),
            (None, Some(cause)) => format!("{error}: {cause}"),
            (None, None) => error.to_string(),
        })
    }
}
