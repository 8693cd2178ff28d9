//! Putting a Guardian together.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Once};

use acs_core::negotiation::Capabilities;
use acs_core::wire::{Algorithm, MethodName};
use acs_policy::{LoadError, Policy};
use tokio::sync::Semaphore;

use crate::approvals::announce::Announcer;
use crate::approvals::waiting::Waiters;
use crate::approvers::{Account, Approvers};
use crate::guardian::Parts;
use crate::halts::CachedHalts;
use crate::keyring::CurrentKeys;
use crate::metrics::Metrics;
use crate::policy::{CurrentPolicy, Fitted};
use crate::profiles::provenance::Ledgers;
use crate::profiles::{Options, ProfileModule, Profiles, Wiring};
use crate::quota::Quotas;
use crate::readiness::Probe;
use crate::review::Reviewer;
use crate::session::Cache;
use crate::store::{Readers, Store};
use crate::transport::budget::Budget;
use crate::validation::Validators;
use crate::{Guardian, Keyring, Limits, Settings};

/// Makes a [`Guardian`]. Start with [`Guardian::builder`].
pub struct Builder {
    keys: Keyring,
    policy: Policy,
    store: Box<dyn Store>,
    settings: Settings,
    approvers: Approvers,
    pub(crate) options: Options,
    clock: Box<dyn Fn() -> jiff::Timestamp + Send + Sync>,
}

/// Why a Guardian cannot start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// The keyring is empty.
    #[error("the Guardian has no key, so no request could be verified")]
    NoKeys,
    /// Answers must be signed in an algorithm that none of the Guardian's own keys has.
    #[error("`response_signing` is {0}, and the Guardian has no such key of its own")]
    NoSigningKey(Algorithm),
    /// A profile cannot start.
    #[error("{0}")]
    Profile(String),
    /// This setting is no URL that can be called. Its value may hold a token, and is not quoted.
    #[error("`{0}` must be an http:// or https:// URL")]
    Url(&'static str),
    /// Model review cannot be set up.
    #[error("model review cannot start: {0}")]
    Review(String),
    /// A timeout is set for a method that does not exist.
    #[error(
        "`method_timeouts_ms` names `{0}`, which is no method; write one such as `steps/toolCallRequest`"
    )]
    UnknownMethod(String),
    /// The depth limit is above [`Limits::MAX_DEPTH`].
    #[error("`limits.depth` can be at most {}", Limits::MAX_DEPTH)]
    TooDeep,
    /// This limit is 0.
    #[error("`limits.{0}` must be at least 1; for no limit, give a large number")]
    ZeroLimit(&'static str),
    /// The policy reads something that this build does not provide.
    #[error(transparent)]
    Policy(#[from] LoadError),
}

impl Guardian {
    /// Starts on a Guardian from the three things that it cannot do without.
    pub fn builder(keys: Keyring, policy: Policy, store: impl Store + 'static) -> Builder {
        Builder {
            keys,
            policy,
            store: Box::new(store),
            settings: Settings::default(),
            approvers: Approvers::default(),
            options: Options::default(),
            clock: Box::new(jiff::Timestamp::now),
        }
    }
}

impl Builder {
    /// Replaces the default settings.
    #[must_use]
    pub fn settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// Says who may answer asks. `accounts` is called whenever that matters, so it should be quick,
    /// and what it gives may change while the Guardian runs.
    #[must_use]
    pub fn approvers(
        mut self,
        accounts: impl Fn() -> Vec<Account> + Send + Sync + 'static,
    ) -> Self {
        self.approvers.source = Some(Box::new(accounts));
        self
    }

    /// Adds a profile to those compiled in. The handshake then declares it.
    #[must_use]
    pub fn profile(mut self, module: impl ProfileModule + 'static) -> Self {
        self.options.added.push(Box::new(module));
        self
    }

    /// Replaces the system clock, to replay recorded traffic.
    #[must_use]
    pub fn clock(self, clock: impl Fn() -> jiff::Timestamp + Send + Sync + 'static) -> Self {
        Self { clock: Box::new(clock), ..self }
    }

    /// Checks that the parts fit together.
    pub fn build(self) -> Result<Guardian, BuildError> {
        let Self { keys, policy, store, settings, approvers, options, clock } = self;
        if keys.is_empty() {
            return Err(BuildError::NoKeys);
        }
        if settings.limits.depth > Limits::MAX_DEPTH {
            return Err(BuildError::TooDeep);
        }
        if let Some(name) = settings.limits.zero() {
            return Err(BuildError::ZeroLimit(name));
        }
        let is_method =
            |name: &str| name.parse::<MethodName>().is_ok_and(|name| name.method().is_some());
        if let Some(unknown) = settings.method_timeouts_ms.keys().find(|name| !is_method(name)) {
            return Err(BuildError::UnknownMethod(unknown.clone()));
        }
        let announcer = Announcer::new(&settings.approvals)?;
        let reviewer = settings.review.as_ref().map(Reviewer::new).transpose()?;
        let keys = CurrentKeys::new(keys);
        let wiring = Wiring { keys: &keys, store: store.as_ref(), settings: &settings };
        let profiles = Profiles::start(&wiring, options)?;
        let can_sign_in = |algorithm: &Algorithm| {
            keys.get().own.iter().any(|(key, _)| key.algorithm() == *algorithm)
        };
        if let Some(algorithm) =
            settings.response_signing.filter(|algorithm| !can_sign_in(algorithm))
        {
            return Err(BuildError::NoSigningKey(algorithm));
        }
        let policy = CurrentPolicy::new(Fitted::new(policy, &profiles)?);

        let capabilities = Capabilities {
            profiles: profiles.names(),
            // Each handshake takes these from the policy that is then in force.
            required_profiles: Vec::new(),
            requires_provenance: settings.require_provenance,
            algorithms: vec![Algorithm::HmacSha256],
            timeouts: settings.timeouts(),
            skew_window_ms: settings.skew_window_ms,
            on_decision_failure: settings.on_decision_failure,
            max_message_bytes: settings.limits.message_bytes,
        };
        Ok(Guardian(Arc::new(Parts {
            validators: Validators::new(),
            sessions: Cache::new(settings.limits.cached_sessions),
            open_steps: Arc::new(Semaphore::new(settings.limits.open_steps as usize)),
            unrecorded_denials: AtomicU64::new(0),
            differing_replicas: AtomicU64::new(0),
            quotas: Quotas::new(settings.limits),
            bodies: Budget::default(),
            unproven_values: Semaphore::new(settings.limits.values() as usize),
            metrics: Metrics::new(),
            probe: Probe::default(),
            halts: CachedHalts::default(),
            ledgers: Ledgers::default(),
            waiters: Waiters::default(),
            readers: Readers::default(),
            upkeep: Once::new(),
            approvers,
            announcer,
            reviewer,
            capabilities,
            keys,
            policy,
            store,
            settings,
            profiles,
            clock,
        })))
    }
}
