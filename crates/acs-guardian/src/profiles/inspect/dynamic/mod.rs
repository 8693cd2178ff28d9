//! The dynamic inspect profile: changes to an inventory in mid-session.

use acs_core::wire::{AgbomDiff, ClientHello, Method, Profile, RpcError, ServerHello};
use acs_inspect::{Change, Error, Inventory};
use acs_policy::Finding;

use super::secrets::Sieve;
use super::{invalid, no_snapshot, whole};
use crate::profiles::{ProfileModule, Revision};

/// It only lets `agbom/changed` through, to [`Inspect`](super::Inspect).
pub(in crate::profiles) struct Dynamic;

impl ProfileModule for Dynamic {
    fn profile(&self) -> Profile {
        Profile::InspectDynamic
    }

    fn greet(&self, _: &ClientHello, terms: &mut ServerHello) -> Result<(), RpcError> {
        // Alone, it would have no inventory to change.
        if !terms.profiles_accepted.contains(&Profile::Inspect) {
            terms.profiles_accepted.retain(|profile| *profile != Profile::InspectDynamic);
            terms.methods_evaluated.retain(|name| name != Method::AgbomChanged.as_str());
        }
        Ok(())
    }
}

pub(super) fn after_change(
    revision: &Revision<'_>,
    sieve: &mut Sieve<'_>,
) -> Result<Inventory, Box<Finding>> {
    match Change::from_json(revision.payload).map_err(invalid)? {
        Change::Whole(received) => whole(&received, revision, sieve),
        Change::Diff(diff) => {
            let current = Inventory::from_json(revision.current.ok_or_else(no_snapshot)?);
            current.and_then(|current| current.apply(&sieve.diff(&diff)?)).map_err(invalid)
        }
    }
}

impl Sieve<'_> {
    /// What the diff quotes must lose its secrets as the inventory did, to be recognised.
    fn diff(&mut self, received: &AgbomDiff) -> Result<AgbomDiff, Error> {
        let mut diff = received.clone();
        for removed in &mut diff.removed {
            removed.id = self.identity(&removed.id);
            self.digests.remove(&removed.id);
        }
        for change in &mut diff.changed {
            (change.id, change.before) = (self.identity(&change.id), self.without(&change.before)?);
            change.after = self.component(&change.after)?;
        }
        for added in &mut diff.added {
            *added = self.component(added)?;
        }
        Ok(diff)
    }
}
