//! The handshake's rules: a Guardian chooses only from what was offered, and a client checks that.

use serde_json::json;

use crate::wire::{
    Algorithm, ApproverType, ClientHello, ErrorCode, HookKind, Method, Posture, Profile, Protocol,
    ProvenanceProducer, RpcError, ServerHello, Timeouts, Transport, Version,
};

/// What a Guardian can do and what it insists on.
#[derive(Clone, Debug)]
pub struct Capabilities {
    /// The profiles that it was built with.
    pub profiles: Vec<Profile>,
    /// The profiles without which its policy would miss something.
    pub required_profiles: Vec<Profile>,
    /// Whether it refuses clients that send no labels.
    pub requires_provenance: bool,
    /// The signature algorithms that it verifies.
    pub algorithms: Vec<Algorithm>,
    /// How long its decisions may take.
    pub timeouts: Timeouts,
    /// How far a timestamp may be from its clock.
    pub skew_window_ms: u64,
    /// What it asks of clients that get no decision.
    pub on_decision_failure: Posture,
    /// The largest message that it takes.
    pub max_message_bytes: usize,
}

impl Capabilities {
    /// The terms for `offer`, which arrived over one of `transports` (the likeliest first).
    pub fn negotiate(
        &self,
        offer: &ClientHello,
        transports: &[Transport],
    ) -> Result<ServerHello, RpcError> {
        let negotiated_version = offer
            .acs_versions_supported
            .iter()
            .copied()
            .filter(is_implemented)
            .min()
            .ok_or_else(no_common_version)?;
        let selected_transport = transports
            .iter()
            .copied()
            .find(|t| offer.transports_supported.contains(t))
            .ok_or_else(|| {
                let message = "the hello does not offer the transport that it arrived on";
                RpcError::new(ErrorCode::SessionRefused, "no_common_transport", message)
            })?;
        let requires_provenance =
            self.requires_provenance || self.required_profiles.contains(&Profile::Provenance);
        if requires_provenance && offer.provenance_producer == ProvenanceProducer::None {
            let message =
                "this Guardian's policy needs provenance labels, and the client sends none";
            return Err(RpcError::new(
                ErrorCode::ProvenanceRequired,
                "provenance_required",
                message,
            ));
        }
        let profiles_accepted: Vec<_> = self
            .profiles
            .iter()
            .copied()
            .filter(|profile| offer.profiles_supported.contains(profile))
            .collect();
        if let Some(missing) =
            self.required_profiles.iter().find(|profile| !profiles_accepted.contains(profile))
        {
            let message = format!(
                "this Guardian's policy needs the profile {missing}, which the client does not offer"
            );
            return Err(RpcError::new(ErrorCode::SessionRefused, "profile_required", message)
                .with("profile", json!(missing)));
        }
        let mut seen = std::collections::HashSet::new();
        let methods_evaluated = (offer.methods_implemented.iter())
            .filter(|name| {
                name.method().is_some_and(|method| is_evaluated(&method, offer, &profiles_accepted))
            })
            .filter(|name| seen.insert(*name))
            .map(ToString::to_string)
            .collect();
        Ok(ServerHello {
            negotiated_version,
            methods_evaluated,
            selected_transport,
            signature_algorithms_supported: self.algorithms.clone(),
            timeout_config: self.timeouts.clone(),
            skew_window_ms: Some(self.skew_window_ms),
            on_decision_failure: Some(self.on_decision_failure),
            approver_types_supported: Some(vec![
                ApproverType::Human,
                ApproverType::Agent,
                ApproverType::Service,
            ]),
            policy_requires_provenance: Some(requires_provenance),
            agbom_serializations_supported: None,
            trace_emission: None,
            profiles_accepted,
            x_profiles_compiled: Some(self.profiles.clone()),
            x_max_message_bytes: Some(self.max_message_bytes),
            x_accepts_earlier_heads: Some(true),
            x_acs_lab_response_algorithm: None,
        })
    }
}

/// Refuses a request of another major version.
pub fn check_version(version: Version) -> Result<(), RpcError> {
    (version.major == Version::CURRENT.major).then_some(()).ok_or_else(no_common_version)
}

/// Why a client cannot work under a Guardian's terms.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum UnacceptableTerms {
    /// The Guardian chose something that was not offered.
    #[error("the Guardian chose a {0} that was not offered")]
    NotOffered(&'static str),
    /// The Guardian would let every tool call pass unseen.
    #[error("the Guardian does not evaluate tool calls")]
    ToolCallsUnguarded,
}

/// Checks a Guardian's terms against the client's own offer.
pub fn accept(offer: &ClientHello, terms: &ServerHello) -> Result<(), UnacceptableTerms> {
    let offered =
        |holds: bool, what| holds.then_some(()).ok_or(UnacceptableTerms::NotOffered(what));
    offered(offer.acs_versions_supported.contains(&terms.negotiated_version), "version")?;
    offered(offer.transports_supported.contains(&terms.selected_transport), "transport")?;
    offered(
        terms.profiles_accepted.iter().all(|profile| offer.profiles_supported.contains(profile)),
        "profile",
    )?;
    let tool_calls = Method::Hook(HookKind::ToolCallRequest);
    if offer.methods_implemented.contains(&(&tool_calls).into()) && !terms.evaluates(&tool_calls) {
        return Err(UnacceptableTerms::ToolCallsUnguarded);
    }
    Ok(())
}

fn is_implemented(version: &Version) -> bool {
    (version.major, version.minor) == (Version::CURRENT.major, Version::CURRENT.minor)
}

fn is_evaluated(method: &Method, offer: &ClientHello, profiles: &[Profile]) -> bool {
    match method {
        Method::Hello | Method::Await => false,
        Method::Ping | Method::Hook(_) => true,
        Method::Mcp(method) => offer.wrapped_protocols.iter().any(|declared| {
            declared.protocol == Protocol::Mcp
                && method.revision().is_none_or(|pinned| pinned == declared.version)
        }),
        Method::AgbomSnapshot => profiles.contains(&Profile::Inspect),
        Method::AgbomChanged => profiles.contains(&Profile::InspectDynamic),
    }
}

fn no_common_version() -> RpcError {
    let message = format!("this Guardian speaks version {} of the standard", Version::CURRENT);
    RpcError::new(ErrorCode::UnsupportedVersion, "unsupported_version", message)
        .with("supported_versions", json!([Version::CURRENT]))
}
