//! What stands in for PostgreSQL in a build without the feature.

use super::database::Writer;
use super::location::Access;
use super::sql::Backend;
use super::{PostgresUrl, StoreError};

pub(super) fn exists(_: &PostgresUrl) -> Result<bool, StoreError> {
    Err(absent())
}

pub(super) fn open(_: &PostgresUrl, _: Access) -> Result<Box<dyn Backend>, StoreError> {
    Err(absent())
}

pub(super) fn start_writer(_: &PostgresUrl) -> Result<Box<dyn Writer>, StoreError> {
    Err(absent())
}

fn absent() -> StoreError {
    StoreError("this build has no `postgres` feature".to_owned())
}
