//! What an operator can tune.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::time::Duration;

use acs_core::wire::{Algorithm, Posture, Timeouts};
use serde::Deserialize;

use crate::{approvals, review};

/// A Guardian's settings. The defaults are safe.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// How long a decision may take.
    pub timeout_ms: NonZeroU64,
    /// The same for single methods, by their full names.
    pub method_timeouts_ms: BTreeMap<String, NonZeroU64>,
    /// How far a request's timestamp may be from this machine's clock.
    pub skew_window_ms: u64,
    /// With `proceed`, a client that gets no decision may go on if its own settings say so too.
    pub on_decision_failure: Posture,
    /// Refuses clients that send no provenance labels.
    pub require_provenance: bool,
    /// Refuses clients that do not take their answers signed in this public-key algorithm.
    pub response_signing: Option<Algorithm>,
    /// If set, only these agents may open a session.
    pub allowed_agents: Option<Vec<String>>,
    /// Agents that cannot apply edits, and are denied instead.
    pub agents_without_modify: Vec<String>,
    /// Agents that cannot handle an ask. They are deferred instead, or denied if nobody could answer.
    pub agents_without_ask: Vec<String>,
    /// Stores long content whole instead of as an excerpt. Secrets are removed either way.
    pub keep_full_content: bool,
    /// Bounds on what a peer can make the Guardian hold.
    pub limits: Limits,
    /// How asks are announced, and how long answers last.
    pub approvals: approvals::Settings,
    /// The model that policy may hand steps to.
    pub review: Option<review::Settings>,
}

/// Bounds on what a peer can make a Guardian hold.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// The size of a message. Handling one takes several times its size in memory, and up to
    /// 400 bytes for each JSON value in it.
    pub message_bytes: usize,
    /// How deep a message may nest, up to [`Limits::MAX_DEPTH`].
    pub depth: usize,
    /// The members of a batch.
    pub batch_members: usize,
    /// Steps being decided at once. Any more are denied as overload.
    pub open_steps: u32,
    /// Deferrals in one session. Any more are denied.
    pub deferrals: u32,
    /// Approvals that one session has pending or unspent. An action that needs one more is denied.
    pub open_approvals: u32,
    /// Sessions kept in memory, at a few kilobytes each. The others are read from the store.
    pub cached_sessions: usize,
    /// One principal's requests in a second. It may send a second's worth at once.
    pub principal_steps_per_second: u32,
    /// One principal's part of `open_steps`. It may have as many waits for approvers besides.
    pub principal_open_steps: u32,
    /// One principal's sessions that began in the last five to ten minutes and have not ended.
    pub principal_open_sessions: usize,
    /// The connections to each listener that takes steps. Each can hold about 200 KiB.
    pub connections: usize,
    /// The bytes of all messages over 64 KiB that HTTP holds at once. One message always fits.
    pub buffered_bytes: usize,
    /// How long a peer may take over a TLS handshake, its first header or a body, or leave an answer
    /// unread.
    pub read_timeout_ms: u32,
    /// How long a connection may take from an answer to the end of its next header.
    pub idle_timeout_ms: u32,
}

impl Limits {
    /// Deeper JSON could exhaust a thread's stack.
    pub const MAX_DEPTH: usize = 256;

    /// The JSON values in one message, and in all large ones that are parsed and not yet authenticated.
    pub(crate) fn values(&self) -> u32 {
        let bytes = self.message_bytes.max(acs_core::DEFAULT_MAX_MESSAGE_BYTES);
        u32::try_from(bytes / 16).unwrap_or(u32::MAX)
    }

    pub(crate) fn read_timeout(&self) -> Duration {
        Duration::from_millis(self.read_timeout_ms.into())
    }

    /// A limit that is 0, which might be meant as no limit and would stop every request.
    pub(crate) fn zero(&self) -> Option<&'static str> {
        let limits = [
            ("message_bytes", self.message_bytes == 0),
            ("depth", self.depth == 0),
            ("open_steps", self.open_steps == 0),
            ("principal_steps_per_second", self.principal_steps_per_second == 0),
            ("principal_open_steps", self.principal_open_steps == 0),
            ("principal_open_sessions", self.principal_open_sessions == 0),
            ("connections", self.connections == 0),
            ("read_timeout_ms", self.read_timeout_ms == 0),
            ("idle_timeout_ms", self.idle_timeout_ms == 0),
        ];
        limits.into_iter().find_map(|(name, is_zero)| is_zero.then_some(name))
    }
}

impl Settings {
    pub(crate) fn timeouts(&self) -> Timeouts {
        Timeouts { default_ms: self.timeout_ms, per_method_ms: self.method_timeouts_ms.clone() }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            timeout_ms: Timeouts::default().default_ms,
            method_timeouts_ms: BTreeMap::new(),
            skew_window_ms: acs_core::replay::DEFAULT_SKEW_MS,
            on_decision_failure: Posture::Deny,
            require_provenance: false,
            response_signing: None,
            allowed_agents: None,
            agents_without_modify: Vec::new(),
            agents_without_ask: Vec::new(),
            keep_full_content: false,
            limits: Limits::default(),
            approvals: approvals::Settings::default(),
            review: None,
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            message_bytes: acs_core::DEFAULT_MAX_MESSAGE_BYTES,
            depth: acs_core::json::DEFAULT_MAX_DEPTH,
            batch_members: 256,
            open_steps: 4096,
            deferrals: 8,
            open_approvals: 256,
            cached_sessions: 16_384,
            principal_steps_per_second: 200_000,
            principal_open_steps: 1024,
            principal_open_sessions: 100_000,
            connections: 8192,
            buffered_bytes: 256 << 20,
            read_timeout_ms: 10_000,
            // Longer than load balancers keep theirs, so that they never send on one that is closing.
            idle_timeout_ms: 75_000,
        }
    }
}
