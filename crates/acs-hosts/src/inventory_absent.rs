//! What stands in for the inventory in a build without the inspect profile.

use acs_client::{Config, Refusal};

use crate::hook::Client;
use crate::parts::Parts;

/// Another crate may have compiled the profile into the client, and an empty inventory is untrue.
pub(crate) fn declare(config: Config, _: &Parts) -> Config {
    config.without_inventory()
}

pub(crate) fn tell(_: &mut Client, _: &Config, _: &Parts) -> Result<(), Refusal> {
    Ok(())
}
