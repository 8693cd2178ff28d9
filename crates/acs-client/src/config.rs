//! Who the client is, what it offers, and what it does when the Guardian fails.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use acs_core::facts::Workspace;
use acs_core::signing::{OwnKey, Verifier};
use acs_core::wire::{
    ClientHello, Environment, HookKind, Id, McpMethod, Metadata, Method, Posture, Profile,
    Protocol, ProvenanceProducer, Transport, User, Version, WrappedProtocol,
};

use crate::audit::{AuditLog, Stderr};
use crate::profiles::{self, inventory::Listed, tracing::Destination};

/// A client's settings. [`Config::new`] fails closed.
#[derive(Clone)]
#[non_exhaustive]
pub struct Config {
    /// Names the agent's installation. Its sessions are bound to this.
    pub agent_id: String,
    /// Signs requests. A shared secret verifies the answers too, unless `guardian_keys` has any.
    pub key: Arc<dyn OwnKey>,
    /// The Guardian's public keys. If there are any, only they can sign an answer.
    pub guardian_keys: Vec<Arc<dyn Verifier>>,
    /// The framework or host.
    pub platform: Option<String>,
    /// The kind of deployment.
    pub environment: Option<Environment>,
    /// The person that the agent acts for.
    pub user: Option<User>,
    /// Where the agent works. Without it, a Guardian cannot tell the project from the rest.
    pub workspace: Option<Workspace>,
    /// The hooks that the agent raises: all of them, unless narrowed.
    pub hooks: Vec<HookKind>,
    /// The profiles to offer, of those compiled in: all of them, unless narrowed.
    pub profiles: Vec<Profile>,
    /// What to do when a step gets no decision. [`Posture::Proceed`] runs the action unguarded,
    /// and counts only if the Guardian's hello did not say deny.
    pub on_decision_failure: Posture,
    /// What to do when the handshake gets no answer. [`Posture::Proceed`] runs the whole session
    /// unguarded.
    pub on_startup_failure: Posture,
    /// Whether the agent puts an ask to its own user. Nothing is then left pending at the Guardian,
    /// unless the rule names an approver.
    pub asks_locally: bool,
    /// The session that a new one continues. The handshake names it, so that its halts and taint
    /// are passed on even if the session's start is lost.
    pub continues: Option<Id>,
    /// How long to wait for the handshake, and for a ping.
    pub handshake_timeout: Duration,
    /// Where failures and bypasses are recorded. Standard error, unless set.
    pub audit: Arc<dyn AuditLog>,
    #[allow(dead_code, reason = "only the inspect profile reads it")]
    pub(crate) inventory: Listed,
    pub(crate) trace: Destination,
    mcp: Option<(String, Vec<McpMethod>)>,
}

impl Config {
    /// The safe defaults.
    pub fn new(agent_id: impl Into<String>, key: impl OwnKey + 'static) -> Self {
        Self::with_key(agent_id, Arc::new(key))
    }

    /// The same, for a key of any type.
    pub fn with_key(agent_id: impl Into<String>, key: Arc<dyn OwnKey>) -> Self {
        Self {
            agent_id: agent_id.into(),
            key,
            guardian_keys: Vec::new(),
            platform: None,
            environment: None,
            user: None,
            workspace: None,
            hooks: HookKind::ALL.to_vec(),
            profiles: profiles::compiled(),
            on_decision_failure: Posture::Deny,
            on_startup_failure: Posture::Deny,
            asks_locally: false,
            continues: None,
            handshake_timeout: Duration::from_secs(5),
            audit: Arc::new(Stderr),
            inventory: Listed::default(),
            trace: Destination::default(),
            mcp: None,
        }
    }

    /// Declares that the agent speaks this revision of MCP and will wrap these of its methods,
    /// such as `tools/call`. That cannot be added once a session is open.
    #[must_use]
    pub fn wrapping_mcp<'a>(
        self,
        revision: &str,
        methods: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        Self {
            mcp: Some((revision.to_owned(), methods.into_iter().map(McpMethod::new).collect())),
            ..self
        }
    }

    /// Offers neither inspect profile, for an agent that cannot say what it is made of.
    #[must_use]
    pub fn without_inventory(mut self) -> Self {
        self.profiles.retain(|it| !matches!(it, Profile::Inspect | Profile::InspectDynamic));
        self
    }

    pub(crate) fn methods(&self) -> impl Iterator<Item = Method> {
        let wrapped = self.mcp.iter().flat_map(|(_, methods)| methods).cloned().map(Method::Mcp);
        let of_profiles = self.offered_profiles().filter_map(|profile| match profile {
            Profile::Inspect => Some(Method::AgbomSnapshot),
            Profile::InspectDynamic => Some(Method::AgbomChanged),
            _ => None,
        });
        self.hooks.iter().copied().map(Method::Hook).chain(wrapped).chain(of_profiles)
    }

    pub(crate) fn offer(&self, transport: Transport) -> ClientHello {
        let declare = |(revision, _): &(String, _)| WrappedProtocol {
            protocol: Protocol::Mcp,
            version: revision.clone(),
        };
        ClientHello {
            acs_versions_supported: vec![Version::CURRENT],
            methods_implemented: self.methods().map(|method| (&method).into()).collect(),
            transports_supported: vec![transport],
            max_payload_size_bytes: None,
            provenance_producer: match self.offers(Profile::Provenance) {
                true => ProvenanceProducer::Deterministic,
                false => ProvenanceProducer::None,
            },
            wrapped_protocols: self.mcp.iter().map(declare).collect(),
            profiles_supported: self.offered_profiles().collect(),
            x_acs_lab_response_algorithms: self.of_guardian_keys(|key| key.algorithm().to_string()),
        }
    }

    pub(crate) fn metadata(&self, session_id: &Id) -> Metadata {
        Metadata {
            agent_id: self.agent_id.clone(),
            agent_name: None,
            session_id: session_id.clone(),
            turn_id: None,
            parent_turn_id: None,
            session_state: None,
            environment: self.environment,
            platform: self.platform.clone(),
            platform_version: None,
            user_context: self.user.clone(),
            x_workspace: self.workspace.clone(),
            x_guardian_keys: self.of_guardian_keys(|key| key.id().to_owned()),
            x_asks_locally: self.asks_locally.then_some(true),
            x_continues: None,
        }
    }

    pub(crate) fn offers(&self, profile: Profile) -> bool {
        self.offered_profiles().any(|offered| offered == profile)
    }

    pub(crate) fn offered_profiles(&self) -> impl Iterator<Item = Profile> {
        profiles::compiled().into_iter().filter(|profile| self.profiles.contains(profile))
    }

    /// The distinct values, in order, so that the same keys always make the same offer.
    fn of_guardian_keys(&self, value: impl Fn(&dyn Verifier) -> String) -> Option<Vec<String>> {
        let values: BTreeSet<_> =
            self.guardian_keys.iter().map(|key| value(key.as_ref())).collect();
        (!values.is_empty()).then(|| values.into_iter().collect())
    }
}
