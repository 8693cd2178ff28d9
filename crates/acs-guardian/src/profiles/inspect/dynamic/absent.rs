//! A build without the dynamic inspect profile takes no changes to an inventory.

use acs_inspect::Inventory;
use acs_policy::Finding;

use super::secrets::Sieve;
use crate::profiles::Revision;

pub(super) fn after_change(_: &Revision<'_>, _: &mut Sieve<'_>) -> Result<Inventory, Box<Finding>> {
    Err(Finding::deny("agbom_invalid", "This Guardian takes only snapshots.").into())
}
