//! The Guardian's public face.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Once, Weak};

use acs_core::negotiation::Capabilities;
use acs_core::wire::{Profile, Transport};
use acs_policy::{LoadError, Policy};
use serde::Serialize;
use tokio::sync::Semaphore;

use crate::approvals::announce::Announcer;
use crate::approvals::upkeep;
use crate::approvals::waiting::Waiters;
use crate::approvers::Approvers;
use crate::halts::CachedHalts;
use crate::keyring::CurrentKeys;
use crate::metrics::Metrics;
use crate::operator::activity;
use crate::policy::{CurrentPolicy, Fitted};
use crate::profiles::Profiles;
use crate::profiles::provenance::Ledgers;
use crate::quota::Quotas;
use crate::readiness::Probe;
use crate::review::Reviewer;
use crate::session::Cache;
use crate::store::{Readers, Store};
use crate::transport::budget::Budget;
use crate::validation::Validators;
use crate::{Keyring, Settings, pipeline, replicas};

/// Decides steps and records them. Clones share everything, and are cheap.
#[derive(Clone)]
pub struct Guardian(pub(crate) Arc<Parts>);

pub(crate) struct Parts {
    pub(crate) keys: CurrentKeys,
    pub(crate) policy: CurrentPolicy,
    pub(crate) store: Box<dyn Store>,
    pub(crate) readers: Readers,
    pub(crate) settings: Settings,
    pub(crate) profiles: Profiles,
    pub(crate) capabilities: Capabilities,
    pub(crate) validators: Validators,
    pub(crate) sessions: Cache,
    pub(crate) halts: CachedHalts,
    #[allow(dead_code, reason = "only the provenance profile reads it")]
    pub(crate) ledgers: Ledgers,
    pub(crate) approvers: Approvers,
    pub(crate) announcer: Announcer,
    pub(crate) waiters: Waiters,
    pub(crate) upkeep: Once,
    pub(crate) reviewer: Option<Reviewer>,
    pub(crate) open_steps: Arc<Semaphore>,
    pub(crate) unrecorded_denials: AtomicU64,
    pub(crate) differing_replicas: AtomicU64,
    pub(crate) quotas: Quotas,
    pub(crate) bodies: Budget,
    pub(crate) unproven_values: Semaphore,
    pub(crate) metrics: Metrics,
    pub(crate) probe: Probe,
    pub(crate) clock: Box<dyn Fn() -> jiff::Timestamp + Send + Sync>,
}

impl Parts {
    /// For a task in the background, which ends once its Guardian is closed or dropped.
    pub(crate) fn in_service(parts: &Weak<Self>) -> Option<Arc<Self>> {
        parts.upgrade().filter(|parts| !parts.open_steps.is_closed())
    }
}

/// How a Guardian is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Health {
    /// Steps refused for overload or a failing store since it started. They have no record.
    pub unrecorded_denials: u64,
    /// Trace events that a sink did not get since it started. The store still has their records.
    pub dropped_events: u64,
    /// Whether the policy has changed and the change could not be put in force.
    pub policy_stale: bool,
    /// Other Guardians on its database whose keys, policy or approvers are not the same as its own.
    pub differing_replicas: u64,
}

impl Guardian {
    /// Answers one message, or a batch, from a client in the same process.
    pub async fn handle(&self, message: Vec<u8>) -> Vec<u8> {
        self.handle_over(message, &[Transport::Stdio, Transport::Http, Transport::Https]).await
    }

    /// Answers a message that arrived over one of `transports`, the likeliest first.
    pub async fn handle_over(&self, message: Vec<u8>, transports: &'static [Transport]) -> Vec<u8> {
        self.answer(message, transports).await.bytes
    }

    pub(crate) async fn answer(
        &self,
        message: Vec<u8>,
        transports: &'static [Transport],
    ) -> pipeline::Answered {
        self.start_upkeep();
        // The future is large, and would be part of every caller's.
        Box::pin(pipeline::answer(&self.0, message, transports)).await
    }

    /// A Guardian may be built outside a runtime, so this waits until it is put to use.
    pub(crate) fn start_upkeep(&self) {
        self.0.upkeep.call_once(|| {
            tokio::spawn(upkeep::run(Arc::downgrade(&self.0)));
            tokio::spawn(replicas::compare(Arc::downgrade(&self.0)));
            tokio::spawn(activity::keep_counting(Arc::downgrade(&self.0)));
        });
    }

    /// The profiles that it declares in handshakes.
    pub fn profiles(&self) -> &[Profile] {
        &self.0.capabilities.profiles
    }

    /// Puts other keys in force, from the next request on. Sessions go on under any key of their
    /// principal. A signing key that the Guardian generated stays, unless `keys` has one.
    pub fn replace_keys(&self, keys: Keyring) {
        self.0.keys.replace(keys);
    }

    /// Puts another policy in force, if [`Builder::build`](crate::Builder::build) would take it. A
    /// step that is being decided keeps the policy that it began with.
    ///
    /// If it reads a profile's input, open sessions without that profile are denied from now on.
    pub fn replace_policy(&self, policy: Policy) -> Result<(), LoadError> {
        Fitted::new(policy, &self.0.profiles).map(|fitted| self.0.policy.replace(fitted))
    }

    /// Has [`health`](Self::health) and every answer say that the policy is out of date, until it
    /// is replaced.
    pub fn mark_policy_stale(&self) {
        self.0.policy.mark_stale();
    }

    /// The document that publishes its own keys, in a build that can have any.
    pub fn public_keys(&self) -> Option<serde_json::Value> {
        self.0.profiles.all().find_map(|profile| profile.public_keys())
    }

    /// How it is doing.
    pub fn health(&self) -> Health {
        let sinks = self.0.profiles.all().flat_map(|profile| profile.sinks());
        Health {
            unrecorded_denials: self.0.unrecorded_denials.load(Ordering::Relaxed),
            dropped_events: sinks.map(|sink| sink.dropped).sum(),
            policy_stale: self.0.policy.is_stale(),
            differing_replicas: self.0.differing_replicas.load(Ordering::Relaxed),
        }
    }

    /// Finishes the steps that are open and closes the store. Later steps are denied.
    pub async fn close(&self) {
        self.drain();
        self.0.waiters.dismiss();
        self.0.store.begin_closing();
        if let Ok(_all) = self.0.open_steps.acquire_many(self.0.settings.limits.open_steps).await {
            self.0.open_steps.close();
            let parts = Arc::clone(&self.0);
            tokio::task::spawn_blocking(move || {
                parts.readers.close();
                parts.profiles.all().for_each(|profile| profile.close())
            })
            .await
            .ok();
            self.0.store.close().await;
        }
    }
}
