//! The seam through which profiles plug in. The hello's offer is read off this list.

use acs_core::wire::Profile;
#[cfg(feature = "crypto")]
pub use acs_crypto as crypto;

/// The profiles that this build offers. Each one's Cargo feature adds it here.
pub fn compiled() -> Vec<Profile> {
    vec![
        Profile::Core,
        #[cfg(feature = "crypto")]
        Profile::Crypto,
        #[cfg(feature = "audit")]
        Profile::Audit,
    ]
}
