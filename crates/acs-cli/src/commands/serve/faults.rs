//! Saying that a change to the policy or the settings is not in force.

use std::fs;
use std::path::PathBuf;

use acs_guardian::Guardian;
use anyhow::Error;

/// What keeps the latest change from being in force.
///
/// A fault may quote the policy, which is not every client's to read. So answers only say that there
/// is one, and a file tells this home's hooks what it is.
pub(super) struct Faults {
    file: PathBuf,
    reported: Option<String>,
    /// Why the Guardian started on earlier settings, which no change of policy mends.
    of_settings: Option<String>,
}

impl Faults {
    pub(super) fn new(file: PathBuf, of_settings: Option<Error>, guardian: &Guardian) -> Self {
        let mut faults = Self { file, reported: None, of_settings: None };
        if let Some(cause) = of_settings {
            faults.report(guardian, &cause);
            faults.of_settings = faults.reported.clone();
        }
        faults
    }

    pub(super) fn report(&mut self, guardian: &Guardian, cause: &Error) {
        let fault = format!("{cause:#}");
        if self.reported.as_ref() != Some(&fault) {
            // Without it a hook still warns, and only lacks the cause.
            fs::write(&self.file, &fault).ok();
            tracing::error!(
                "the changed policy is NOT in force, and the last good one is: {fault}"
            );
        }
        self.reported = Some(fault);
        guardian.mark_policy_stale();
    }

    pub(super) fn clear(&mut self, guardian: &Guardian) {
        match (self.of_settings.clone(), self.reported.take()) {
            (Some(fault), _) => self.report(guardian, &Error::msg(fault)),
            (None, Some(_)) => {
                fs::remove_file(&self.file).ok();
                tracing::info!("the policy is mended, and in force");
            }
            (None, None) => tracing::info!("the changed policy is in force"),
        }
    }
}
