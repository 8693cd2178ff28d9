//! What stands in for Cedar in a build without it: its files are refused.

use crate::{LoadError, Policy, folder};

pub(crate) fn add(_: Policy, files: &[(String, String)]) -> Result<Policy, LoadError> {
    let names: Vec<_> = folder::borrowed(files).map(|(name, _)| name).collect();
    Err(LoadError::Invalid(format!("{}: this build cannot evaluate Cedar", names.join(", "))))
}
