//! The messages that open a session.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::time::Duration;

use super::{Algorithm, ApproverType, Method, MethodName, Version, messages, vocabularies};

messages! {
    /// What a client offers.
    pub struct ClientHello {
        /// The specification versions that it speaks.
        #[schemars(length(min = 1))]
        pub acs_versions_supported: Vec<Version>,
        /// The methods that it will send.
        pub methods_implemented: Vec<MethodName>,
        /// The transports that it can use.
        #[schemars(length(min = 1))]
        pub transports_supported: Vec<Transport>,
        /// The largest message that it takes.
        pub max_payload_size_bytes: Option<NonZeroU64>,
        /// Whether it labels its data.
        pub provenance_producer: ProvenanceProducer,
        /// The protocols whose messages it will wrap.
        #[serde(default)]
        pub wrapped_protocols: Vec<WrappedProtocol>,
        /// The profiles that it implements.
        #[serde(default)]
        pub profiles_supported: Vec<Profile>,
        /// The algorithms in which it wants its answers signed, if not with its own shared secret.
        pub x_acs_lab_response_algorithms: Option<Vec<String>>,
    }

    /// A protocol whose messages a client will wrap.
    pub struct WrappedProtocol {
        /// Which.
        pub protocol: Protocol,
        /// Its revision.
        pub version: String,
    }

    /// The terms of a session, as the Guardian sets them.
    pub struct ServerHello {
        /// The specification version chosen.
        pub negotiated_version: Version,
        /// The offered methods that the Guardian will judge.
        pub methods_evaluated: Vec<String>,
        /// The transport chosen.
        pub selected_transport: Transport,
        /// The algorithms that it verifies.
        #[serde(default)]
        pub signature_algorithms_supported: Vec<Algorithm>,
        /// How long to wait for a decision.
        pub timeout_config: Timeouts,
        /// How far a timestamp may be from its clock.
        pub skew_window_ms: Option<u64>,
        /// What the client must do without a decision. It can only tighten the client's own choice.
        pub on_decision_failure: Option<Posture>,
        /// The approvers that an ask may name.
        pub approver_types_supported: Option<Vec<ApproverType>>,
        /// Whether its policy needs labels.
        pub policy_requires_provenance: Option<bool>,
        /// The forms in which it renders an inventory.
        pub agbom_serializations_supported: Option<Vec<AgbomFormat>>,
        /// The telemetry that it emits.
        pub trace_emission: Option<TraceEmission>,
        /// The offered profiles that it implements too.
        #[serde(default)]
        pub profiles_accepted: Vec<Profile>,
        /// Every profile that it was built with.
        pub x_profiles_compiled: Option<Vec<Profile>>,
        /// The largest message that it takes.
        pub x_max_message_bytes: Option<usize>,
        /// Whether it takes a recent chain head as a client's `chain_hash`, and not only the latest.
        pub x_accepts_earlier_heads: Option<bool>,
        /// The algorithm that signs its answers, if not the client's shared secret.
        pub x_acs_lab_response_algorithm: Option<Algorithm>,
    }

    /// How long a client waits for a decision.
    pub struct Timeouts {
        /// For most methods.
        pub default_ms: NonZeroU64,
        /// For the methods named here.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        pub per_method_ms: BTreeMap<String, NonZeroU64>,
    }

    /// The telemetry that a Guardian emits.
    pub struct TraceEmission {
        /// OpenTelemetry spans.
        pub otel_enabled: Option<bool>,
        /// OCSF events.
        pub ocsf_enabled: Option<bool>,
        /// Where the client should send its own spans.
        #[schemars(url)]
        pub otel_collector_endpoint: Option<String>,
    }
}

impl ServerHello {
    /// Whether the Guardian will judge `method` in this session.
    pub fn evaluates(&self, method: &Method) -> bool {
        self.methods_evaluated.iter().any(|name| name == method.as_str())
    }
}

impl Timeouts {
    /// The time allowed for deciding `method`.
    pub fn of(&self, method: &Method) -> Duration {
        Duration::from_millis(
            self.per_method_ms.get(method.as_str()).unwrap_or(&self.default_ms).get(),
        )
    }
}

impl Default for Timeouts {
    fn default() -> Self {
        Self { default_ms: NonZeroU64::MIN.saturating_add(4999), per_method_ms: BTreeMap::new() }
    }
}

vocabularies! {
    /// A part of the standard that an implementation can claim.
    pub enum Profile {
        /// The mandatory baseline.
        #[serde(rename = "acs-core")]
        Core,
        /// Telemetry.
        #[serde(rename = "acs-trace")]
        Trace,
        /// An inventory of the agent.
        #[serde(rename = "acs-inspect")]
        Inspect,
        /// Changes to that inventory.
        #[serde(rename = "acs-inspect-dynamic")]
        InspectDynamic,
        /// Labels on all data.
        #[serde(rename = "acs-provenance")]
        Provenance,
        /// Public-key signatures.
        #[serde(rename = "acs-crypto")]
        Crypto,
        /// A chain that commits to each request.
        #[serde(rename = "acs-audit")]
        Audit,
    }

    /// How messages travel.
    pub enum Transport {
        /// Plain HTTP.
        Http,
        /// HTTP over TLS.
        Https,
        /// A byte stream with `Content-Length` framing.
        Stdio,
    }

    /// Whether a client labels its data.
    pub enum ProvenanceProducer {
        /// Its own code labels all of it.
        Deterministic,
        /// It labels none.
        None,
    }

    /// A protocol that can be wrapped.
    pub enum Protocol {
        /// The Model Context Protocol.
        #[serde(rename = "MCP")]
        Mcp,
        /// Agent2Agent, which the standard only reserves.
        #[serde(rename = "A2A")]
        A2a,
    }

    /// What a client does when no decision arrives.
    #[derive(Default)]
    pub enum Posture {
        /// It goes on unguarded, and records that.
        Proceed,
        /// It stops.
        #[default]
        Deny,
    }

    /// A form in which an inventory can be rendered.
    pub enum AgbomFormat {
        /// The standard's own.
        Canonical,
        /// CycloneDX.
        #[serde(rename = "cyclonedx-1.6")]
        CycloneDx,
        /// SPDX.
        #[serde(rename = "spdx-3.0")]
        Spdx,
        /// SWID tags.
        Swid,
    }
}
