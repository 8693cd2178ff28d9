//! The version of a store's tables, held against the `latest` that this build knows.

use super::StoreError;

/// Refuses a store that a newer build has migrated.
pub(super) fn known(found: u64, latest: usize) -> Result<usize, StoreError> {
    usize::try_from(found).ok().filter(|version| *version <= latest).ok_or_else(|| {
        StoreError(format!(
            "its format is version {found}, and this acs reads up to {latest}; upgrade acs"
        ))
    })
}

/// Refuses to read a store that has yet to be migrated.
pub(super) fn check_current(found: usize, latest: usize) -> Result<(), StoreError> {
    let advice = "no Guardian of this version has set it up yet; `acs serve` does, and older ones then cannot use it";
    if found < latest { Err(StoreError(advice.to_owned())) } else { Ok(()) }
}
