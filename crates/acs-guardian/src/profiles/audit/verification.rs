//! Verifying one session for an operator.

use acs_audit::{Error, Log};
use acs_core::wire::Hash;
use uuid::Uuid;

use crate::guardian::Parts;
use crate::operator::Verification;
use crate::profiles::audit::StoredLog;
use crate::store::{Reader, StoreError};

/// `head` is the chain's head as the session had it before this call. It blocks, and gives nothing
/// on a store without a log.
pub(crate) fn of_session(
    parts: &Parts,
    session: Uuid,
    head: Option<Hash>,
) -> Result<Option<Verification>, StoreError> {
    let Some((location, keys)) = parts.store.location().zip(parts.keys.get().log_keys()) else {
        return Ok(None);
    };
    let (stored, has_head) = Reader::open(location)?.census(session, head)?;
    let log = Log::new(StoredLog::open_read_only(location)?);
    let broken = |fault| Verification { fault: Some(fault), ..Verification::default() };
    Ok(Some(match log.verify_session(session, stored, &keys) {
        Ok(_) if head.is_some() && !has_head => {
            broken("the session's latest step is missing".into())
        }
        Ok(report) => Verification {
            fault: None,
            records: report.records,
            not_yet_logged: report.not_yet_logged,
            proved: report.proved(),
            not_proved: report.not_proved(),
        },
        Err(fault @ Error::Broken { .. }) => broken(fault.to_string()),
        Err(cause) => return Err(StoreError(cause.to_string())),
    }))
}
