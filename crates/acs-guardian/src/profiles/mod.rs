//! The seam through which profiles plug in.
//!
//! What the handshake declares is read off the modules wired here, and stated nowhere else.

#[cfg(feature = "audit")]
pub mod audit;
#[cfg(feature = "crypto")]
mod crypto;
#[cfg(feature = "inspect")]
pub mod inspect;
mod module;
#[cfg_attr(not(feature = "provenance"), path = "provenance/absent.rs")]
pub(crate) mod provenance;
#[cfg(feature = "trace")]
pub mod trace;
#[cfg_attr(feature = "audit", path = "audit/verification.rs")]
#[cfg_attr(not(feature = "audit"), path = "audit/absent.rs")]
pub(crate) mod verification;

use std::sync::Arc;

use acs_core::record::Record;
use acs_core::wire::{Method, Profile};
use acs_policy::Reads;
use serde_json::Value;

pub use self::module::{Contribution, Lapse, ProfileModule, Revision, SinkHealth};
use crate::keyring::CurrentKeys;
use crate::store::Store;
use crate::{BuildError, Settings};

/// What traces would lose of a request whose stored `copy` differs from its `params`.
#[allow(unused_variables, reason = "only the trace profile needs one")]
pub(crate) fn outline(method: &Method, params: &Value, copy: &Value) -> Option<Value> {
    #[cfg(feature = "trace")]
    return acs_trace::outline(method, params.get("payload")?, copy.get("payload")?);
    #[cfg(not(feature = "trace"))]
    None
}

/// The compiled profiles that need no wiring, and so take part in a rehearsal too.
pub(crate) fn standalone() -> Vec<Box<dyn ProfileModule>> {
    vec![
        #[cfg(feature = "inspect")]
        Box::new(inspect::Inspect),
        #[cfg(feature = "inspect-dynamic")]
        Box::new(inspect::dynamic::Dynamic),
        #[cfg(feature = "provenance")]
        Box::new(provenance::Provenance),
    ]
}

/// The members of `input.session` that those fill.
pub(crate) fn standalone_members() -> impl Iterator<Item = &'static str> {
    standalone().into_iter().filter_map(|module| module.policy_member())
}

/// The mandatory profile, whose rules are the pipeline itself.
struct Core;

impl ProfileModule for Core {
    fn profile(&self) -> Profile {
        Profile::Core
    }
}

pub(crate) struct Profiles(Vec<Box<dyn ProfileModule>>);

/// What the builder gathers for profiles.
#[derive(Default)]
pub(crate) struct Options {
    pub(crate) added: Vec<Box<dyn ProfileModule>>,
    #[cfg(feature = "audit")]
    audit: audit::Options,
    #[cfg(feature = "trace")]
    trace: Option<trace::Options>,
}

/// The parts of the Guardian that a profile may build on.
#[allow(dead_code, reason = "which of them are used depends on the features")]
pub(crate) struct Wiring<'a> {
    pub(crate) keys: &'a CurrentKeys,
    pub(crate) store: &'a dyn Store,
    pub(crate) settings: &'a Settings,
}

impl Profiles {
    /// Each profile's Cargo feature adds one line here.
    #[allow(unused_variables, reason = "the core profile needs no wiring")]
    pub(crate) fn start(wiring: &Wiring<'_>, options: Options) -> Result<Self, BuildError> {
        let mut profiles = Self(vec![Box::new(Core)]);
        #[cfg(feature = "crypto")]
        profiles.add(Box::new(crypto::Crypto::start(wiring)?));
        #[cfg(feature = "audit")]
        audit::Audit::start(wiring, options.audit)?
            .into_iter()
            .for_each(|audit| profiles.add(Box::new(audit)));
        #[cfg(feature = "trace")]
        trace::Trace::start(wiring, options.trace)?
            .into_iter()
            .for_each(|trace| profiles.add(Box::new(trace)));
        standalone().into_iter().chain(options.added).for_each(|module| profiles.add(module));
        Ok(profiles)
    }

    fn add(&mut self, module: Box<dyn ProfileModule>) {
        self.0.retain(|other| other.profile() != module.profile());
        self.0.push(module);
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &dyn ProfileModule> {
        self.0.iter().map(AsRef::as_ref)
    }

    pub(crate) fn among<'a>(
        &'a self,
        accepted: &'a [Profile],
    ) -> impl Iterator<Item = &'a dyn ProfileModule> {
        self.all().filter(|module| accepted.contains(&module.profile()))
    }

    /// Shows every profile a record that has become durable.
    pub(crate) fn observe(&self, record: &Arc<Record>) {
        self.all().for_each(|module| module.observe(record));
    }

    pub(crate) fn names(&self) -> Vec<Profile> {
        self.all().map(ProfileModule::profile).collect()
    }

    pub(crate) fn policy_members(&self) -> impl Iterator<Item = &'static str> {
        self.all().filter_map(ProfileModule::policy_member)
    }

    pub(crate) fn read_by(&self, reads: &Reads) -> Vec<Profile> {
        let is_read = |module: &&dyn ProfileModule| {
            module.policy_member().is_some_and(|member| reads.names(&["session", member]))
        };
        self.all().filter(is_read).map(ProfileModule::profile).collect()
    }
}
