//! The seam through which profiles plug in. The hello's offer is read off this list.

#[cfg_attr(not(feature = "inspect"), path = "inventory_absent.rs")]
pub(crate) mod inventory;
#[cfg_attr(not(feature = "provenance"), path = "labels_absent.rs")]
pub(crate) mod labels;
#[cfg_attr(not(feature = "trace"), path = "tracing_absent.rs")]
pub(crate) mod tracing;

use acs_core::wire::Profile;
#[cfg(feature = "crypto")]
pub use acs_crypto as crypto;
#[cfg(feature = "inspect")]
pub use acs_inspect as inspect;
#[cfg(feature = "provenance")]
pub use acs_provenance as provenance;
#[cfg(feature = "trace")]
pub use acs_trace as trace;

#[cfg(feature = "provenance")]
pub use self::labels::Deriving;

/// The profiles that this build offers. Each one's Cargo feature adds it here.
pub fn compiled() -> Vec<Profile> {
    vec![
        Profile::Core,
        #[cfg(feature = "crypto")]
        Profile::Crypto,
        #[cfg(feature = "audit")]
        Profile::Audit,
        #[cfg(feature = "trace")]
        Profile::Trace,
        #[cfg(feature = "inspect")]
        Profile::Inspect,
        #[cfg(feature = "inspect-dynamic")]
        Profile::InspectDynamic,
        #[cfg(feature = "provenance")]
        Profile::Provenance,
    ]
}
