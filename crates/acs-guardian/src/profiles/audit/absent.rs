//! A build without the audit profile has no log to verify a session against.

use acs_core::wire::Hash;
use uuid::Uuid;

use crate::guardian::Parts;
use crate::operator::Verification;
use crate::store::StoreError;

pub(crate) fn of_session(
    _: &Parts,
    _: Uuid,
    _: Option<Hash>,
) -> Result<Option<Verification>, StoreError> {
    Ok(None)
}
