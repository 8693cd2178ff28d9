//! The seam through which profiles plug in. The hello's offer is read off this list.

use acs_core::wire::Profile;

/// Each profile's Cargo feature adds one line here.
pub(crate) fn compiled() -> Vec<Profile> {
    vec![Profile::Core]
}
