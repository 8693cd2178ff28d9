//! What `--help` and `--version` say beyond the arguments' own descriptions.

pub(crate) mod examples;

use std::sync::LazyLock;

/// The version, and the profiles that this build offers in a handshake.
pub(crate) static VERSION: LazyLock<String> = LazyLock::new(|| {
    let profiles = Vec::from_iter(acs_client::profiles::compiled().iter().map(ToString::to_string));
    format!("{}\nProfiles: {}", env!("CARGO_PKG_VERSION"), profiles.join(", "))
});
