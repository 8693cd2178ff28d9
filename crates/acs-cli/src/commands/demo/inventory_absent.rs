//! In a build without the inspect profile, the demo's agent sends no inventory.

use acs_client::Config;
use anyhow::Result;

pub(super) fn declare(config: Config, _: &[&str]) -> Result<Config> {
    Ok(config)
}
