//! A client's view of the chain, held against the Guardian's.

use super::{Checked, Examination};
use crate::store::StoreError;

/// How far behind a client's head may be. Parallel calls and lost answers leave it behind
/// honestly; a head that the chain never had means that one side's history was changed.
pub(super) const TOLERATED_LAG: u32 = 1024;

pub(super) async fn check_claimed_head(exam: &mut Examination<'_>) -> Checked {
    let claim =
        exam.metadata().session_state.as_ref().and_then(|state| state.chain_hash.as_deref());
    if let Some(claim) = claim
        && !was_head(exam, claim, TOLERATED_LAG).await?
    {
        exam.deny(
            "chain_mismatch",
            "The client's chain hash is not one that this session's chain has had.",
        );
    }
    Ok(())
}

/// Whether `claim` is the chain's head, or was within its last `within` records.
pub(super) async fn was_head(
    exam: &Examination<'_>,
    claim: &str,
    within: u32,
) -> Result<bool, StoreError> {
    match claim.parse() {
        Ok(hash) if exam.session.head.hash == Some(hash) => Ok(true),
        Ok(hash) => exam.store.was_head(exam.session.terms.id.uuid(), hash, within).await,
        Err(_) => Ok(false),
    }
}
