//! Putting changes to the keys in force.

use std::{fs, thread};

use acs_guardian::Guardian;

use crate::config::Config;
use crate::home::Home;
use crate::keys::{self, Overrides};

/// Puts what `acs keys` changes in force, so that a revocation needs no restart.
pub(crate) fn follow(
    home: &Home,
    config: &Config,
    overrides: &Overrides,
    guardian: &Guardian,
) -> ! {
    // The index may have changed since it was read, so the first round reads it again.
    let mut in_force = None;
    loop {
        thread::sleep(keys::CHECK_INTERVAL);
        let Some(index) =
            fs::read(home.key_index()).ok().filter(|index| in_force.as_ref() != Some(index))
        else {
            continue;
        };
        match keys::usable_keys(home, config, overrides) {
            Ok((keyring, faults)) => {
                faults.iter().for_each(|fault| tracing::error!("a key is left out: {fault:#}"));
                guardian.replace_keys(keyring);
                in_force
                    .replace(index)
                    .inspect(|_| tracing::info!("the changed keys are in force"));
            }
            Err(cause) => tracing::error!(
                "the changed keys are NOT in force, revocations included: {cause:#}"
            ),
        }
    }
}
