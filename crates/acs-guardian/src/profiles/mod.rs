//! The seam through which profiles plug in.
//!
//! What the handshake declares is read off the modules wired here, and stated nowhere else.

#[cfg(feature = "audit")]
pub mod audit;
#[cfg(feature = "crypto")]
mod crypto;
#[cfg(feature = "inspect")]
pub mod inspect;
#[cfg_attr(not(feature = "provenance"), path = "provenance/absent.rs")]
pub(crate) mod provenance;
#[cfg(feature = "trace")]
pub mod trace;
#[cfg_attr(feature = "audit", path = "audit/verification.rs")]
#[cfg_attr(not(feature = "audit"), path = "audit/absent.rs")]
pub(crate) mod verification;

use std::sync::Arc;
use std::time::Duration;

use acs_core::record::Record;
use acs_core::wire::{
    ClientHello, Id, Metadata, Method, Profile, RpcError, ServerHello, Timestamp,
};
use acs_policy::{Finding, Reads};
use serde_json::Value;

use crate::keyring::CurrentKeys;
use crate::store::Store;
use crate::{BuildError, Keyring, Settings};

/// A profile's part in a Guardian.
///
/// Only sessions that negotiated the profile reach it, except to be observed.
pub trait ProfileModule: Send + Sync {
    /// The profile that it implements.
    fn profile(&self) -> Profile;

    /// The member of `input.session` that it fills. A policy that reads the member makes the
    /// profile required at the handshake.
    fn policy_member(&self) -> Option<&'static str> {
        None
    }

    /// Adds to the terms of a new session, or refuses it.
    fn greet(&self, _offer: &ClientHello, _terms: &mut ServerHello) -> Result<(), RpcError> {
        Ok(())
    }

    /// Refuses a payload that the core schemas take and the profile does not.
    fn validate(&self, _method: &Method, _payload: &Value) -> Result<(), RpcError> {
        Ok(())
    }

    /// Looks at a step, given the state that the profile last committed for the session. A step
    /// may be examined more than once, so this must change nothing.
    fn examine(&self, _method: &Method, _payload: &Value, _state: Option<&Value>) -> Contribution {
        Contribution::default()
    }

    /// Whether steps of this method revise its *document*: state that is too large to rewrite with
    /// the session's. Each revision is stored once, and is the value of its policy member.
    fn revises(&self, _method: &Method) -> bool {
        false
    }

    /// Its document as it would be after such a step, or why the step is denied. The document is
    /// stored as it is, so it must hold no secret.
    fn revise(&self, revision: &Revision<'_>) -> Result<Value, Box<Finding>> {
        Ok(revision.current.cloned().unwrap_or_default())
    }

    /// Why a step cannot be judged without its document, which the policy reads and the session
    /// does not have yet.
    fn misses_document(&self, _method: &Method) -> Option<Finding> {
        None
    }

    /// Sees each record once it is durable. The answer waits for this, so it must only hand over.
    fn observe(&self, _record: &Arc<Record>) {}

    /// Sees each request that was refused and has no record. This too must only hand over.
    fn observe_lapse(&self, _lapse: &Lapse<'_>) {}

    /// How the places that it passes events on to are doing.
    fn sinks(&self) -> Vec<SinkHealth> {
        Vec::new()
    }

    /// What to serve at `GET /keys`.
    fn public_keys(&self) -> Option<Value> {
        None
    }

    /// Finishes its own work, after the last record and before the store closes. It may block.
    fn close(&self) {}
}

/// What a profile adds to a step.
#[derive(Debug, Default)]
pub struct Contribution {
    /// Its own objections and notes.
    pub findings: Vec<Finding>,
    /// The value of its member of `input.session`.
    pub policy_input: Option<Value>,
    /// Its new state for the session, committed with the verdict if the step goes ahead.
    pub state: Option<Value>,
}

/// How a place that events go to is doing.
#[derive(Clone, Copy, Debug)]
pub struct SinkHealth {
    /// Its kind, which anybody may read.
    pub name: &'static str,
    /// The events that it has taken.
    pub delivered: u64,
    /// Those that wait for it.
    pub pending: u64,
    /// Those that it will never get.
    pub dropped: u64,
    /// Whether the last attempt failed.
    pub is_failing: bool,
}

/// A step that revises a profile's document.
#[non_exhaustive]
pub struct Revision<'a> {
    /// The agent that the session belongs to.
    pub agent_id: &'a str,
    /// The step's method.
    pub method: &'a Method,
    /// Its payload, as received.
    pub payload: &'a Value,
    /// The first document that the session was allowed.
    pub first: Option<&'a Value>,
    /// The document in force.
    pub current: Option<&'a Value>,
    /// For a [hash](Keyring::keyed_hash) of what the document cannot hold.
    pub keys: &'a Keyring,
}

/// An authentic request that was refused with no record. Nothing in it has been redacted.
#[derive(Debug)]
#[non_exhaustive]
pub struct Lapse<'a> {
    /// When it was refused.
    pub refused_at: Timestamp,
    /// How long after it arrived.
    pub elapsed: Duration,
    /// The reason code that was sent, such as `overloaded`.
    pub reason: &'a str,
    /// The code of the error that was sent, unless a deny was.
    pub error_code: Option<i64>,
    /// The request.
    pub request_id: &'a Id,
    /// Its method.
    pub method: &'a str,
    /// Its session, agent and turn.
    pub metadata: &'a Metadata,
    /// The tool that it calls.
    pub tool: Option<&'a str>,
}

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
