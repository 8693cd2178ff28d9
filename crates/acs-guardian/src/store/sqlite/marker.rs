//! An empty file beside a store, which tells one that was lost from one that is new.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::store::StoreError;

/// Its name does not start like the store's, so that `rm acs.db*` leaves it.
pub(in crate::store) fn of(store: &Path) -> PathBuf {
    let mut name = OsString::from("had-");
    name.push(store.file_name().unwrap_or_default());
    name.push(".marker");
    store.with_file_name(name)
}

/// Refuses a store that has been in use and now `is_blank`. That is asked second, since another
/// process may be setting the store up, and leaves the marker only afterwards.
pub(super) fn check(
    store: &Path,
    is_blank: impl FnOnce() -> Result<bool, StoreError>,
) -> Result<(), StoreError> {
    let marker = of(store);
    if marker.try_exists()? && is_blank()? {
        return Err(StoreError(format!(
            "it was in use and is now missing or empty, so its halts and records are gone; \
            put a backup in its place, or to start afresh remove {}",
            marker.display()
        )));
    }
    Ok(())
}
