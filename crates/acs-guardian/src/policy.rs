//! The policy in force, which can be replaced while the Guardian runs.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use acs_core::text::printable;
use acs_core::wire::Profile;
use acs_policy::{LoadError, Policy};
use parking_lot::RwLock;

use crate::metrics::RuleIds;
use crate::profiles::{Profiles, provenance, standalone_members};
use crate::session::POLICY_MEMBERS;

/// Refuses a policy that a Guardian would refuse, unless it had been given further profiles.
pub fn check_policy(policy: &Policy) -> Result<(), LoadError> {
    let members: Vec<_> = members_of_any_session().chain(standalone_members()).collect();
    policy.reads().check(&["session"], &members)
}

/// The members of `input.session` that need no profile to be negotiated.
fn members_of_any_session() -> impl Iterator<Item = &'static str> {
    POLICY_MEMBERS.iter().chain(provenance::POLICY_MEMBERS).copied()
}

/// A policy that reads nothing which the Guardian cannot provide.
pub(crate) struct Fitted {
    pub(crate) policy: Policy,
    /// The profiles without which it would miss something.
    pub(crate) required_profiles: Vec<Profile>,
    pub(crate) rule_ids: RuleIds,
}

impl Fitted {
    pub(crate) fn new(policy: Policy, profiles: &Profiles) -> Result<Self, LoadError> {
        let members: Vec<_> = members_of_any_session().chain(profiles.policy_members()).collect();
        policy.reads().check(&["session"], &members)?;
        for warning in policy.warnings() {
            tracing::warn!("{}", printable(&warning.to_string()));
        }
        let rule_ids = policy.spelled_rules().map(Arc::from).collect();
        Ok(Self { required_profiles: profiles.read_by(policy.reads()), rule_ids, policy })
    }
}

pub(crate) struct CurrentPolicy {
    fitted: RwLock<Arc<Fitted>>,
    is_stale: AtomicBool,
}

impl CurrentPolicy {
    pub(crate) fn new(fitted: Fitted) -> Self {
        Self { fitted: Arc::new(fitted).into(), is_stale: false.into() }
    }

    pub(crate) fn get(&self) -> Arc<Fitted> {
        Arc::clone(&self.fitted.read())
    }

    pub(crate) fn replace(&self, fitted: Fitted) {
        // Freeing a policy takes a while, so the old one outlives the lock that steps wait for.
        let _old = std::mem::replace(&mut *self.fitted.write(), Arc::new(fitted));
        self.is_stale.store(false, Ordering::Relaxed);
    }

    pub(crate) fn mark_stale(&self) {
        self.is_stale.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_stale(&self) -> bool {
        self.is_stale.load(Ordering::Relaxed)
    }
}
