//! What the suite says. All of it is harmless, and names only things that do not exist.

use acs_core::wire::{Hash, HookKind, Version};
use serde_json::{Value, json};

use crate::exchange::with;
use crate::session::{END, SNAPSHOT, Session, new_id};
use crate::suite::Target;

pub(crate) const PING: &str = "system/ping";
pub(crate) const MCP_CALL: &str = "protocols/MCP/tools/call";
pub(crate) const CHANGED: &str = "agbom/changed";
pub(crate) const REGISTER: &str = "steps/skillRegister";
pub(crate) const LOAD: &str = "steps/skillLoad";
/// Outside any skew window.
pub(crate) const LONG_AGO: &str = "2001-01-01T00:00:00Z";

/// An offer that binds the client to nothing beyond the core.
pub(crate) fn plain_offer(target: &Target) -> Value {
    offer(target, &[], "none", &["acs-core", "acs-audit"])
}

pub(crate) fn full_offer(target: &Target) -> Value {
    let profiles = [
        "acs-core",
        "acs-audit",
        "acs-crypto",
        "acs-inspect",
        "acs-inspect-dynamic",
        "acs-provenance",
        "acs-trace",
    ];
    offer(target, &[SNAPSHOT, CHANGED], "deterministic", &profiles)
}

fn offer(target: &Target, more: &[&'static str], producer: &str, profiles: &[&str]) -> Value {
    let hooks = HookKind::ALL.iter().map(|kind| kind.method_name());
    let methods: Vec<_> = hooks.chain([PING, MCP_CALL]).chain(more.iter().copied()).collect();
    let offer = json!({
        "acs_versions_supported": [Version::CURRENT],
        "methods_implemented": methods,
        "transports_supported": [target.transport.kind()],
        "provenance_producer": producer,
        "wrapped_protocols": [{"protocol": "MCP", "version": "2025-06-18"}],
        "profiles_supported": profiles,
    });
    let algorithms: Vec<_> = target.guardian_keys.iter().map(|key| key.algorithm()).collect();
    with(
        offer,
        "/x_acs_lab_response_algorithms",
        (!algorithms.is_empty()).then(|| json!(algorithms)),
    )
}

pub(crate) fn label(origin: &str) -> Value {
    json!({"provenance_id": new_id(), "origin": origin, "source_id": "conformance"})
}

/// An intent that covers `tool` alone.
pub(crate) fn intent(tool: &str) -> Value {
    json!({"raw": "Say hello.", "parsed": [{"tool": tool}], "parser_provenance": label("user_input")})
}

pub(crate) fn mcp_call() -> Value {
    let params = json!({"name": "conformance_probe", "arguments": {"text": "Hello."}});
    json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
}

pub(crate) fn digest(of: &str) -> Value {
    json!({"algorithm": "sha-256", "value": Hash::of(of.as_bytes())})
}

/// Loads `skill` at the user's wish.
pub(crate) fn load(skill: &str) -> Value {
    json!({
        "skill_id": skill,
        "digest": digest(skill),
        "load_trigger": "user",
        "load_path": [{"skill_id": skill}],
    })
}

/// For each hook that has no deny, a step that tells of what never happened.
pub(crate) fn amiss() -> [(&'static str, Value); 5] {
    let head = Hash([0; 32]);
    let provenance = with(label("agent_generated"), "/derived_from", json!([new_id()]));
    let summary = json!({
        "summary": {"value": "A greeting.", "provenance": provenance},
        "entries_compacted": [new_id()],
        "pre_compact_chain_hash": head,
        "post_compact_chain_hash": head,
    });
    let unload = json!({"skill_id": "conformance_unregistered", "reason": "explicit_unload"});
    [
        ("steps/postCompact", summary),
        ("steps/subagentStop", json!({"subagent_session_id": new_id(), "outcome": "completed"})),
        ("steps/skillUnload", unload),
        ("steps/turnEnd", json!({"turn_id": new_id(), "outcome": "completed"})),
        (END, json!({"reason": "completed", "final_chain_hash": head})),
    ]
}

impl Session<'_> {
    /// A label, if the session promised them, or else null.
    fn label(&self, origin: &str) -> Value {
        if self.is_labelled { label(origin) } else { Value::Null }
    }

    pub(crate) fn data(&self, origin: &str) -> Value {
        with(json!({"value": "Hello."}), "/provenance", self.label(origin))
    }

    pub(crate) fn message(&self, origin: &str) -> Value {
        json!({"content": [with(self.data(origin), "/type", "text")]})
    }

    pub(crate) fn call(&self, tool: &str) -> Value {
        json!({"tool": {"name": tool}, "arguments": {"text": self.data("user_input")}})
    }

    /// Registers `skill`. Its ids are the same in every run, since an approval outlives the session.
    pub(crate) fn registration(&self, skill: &str) -> Value {
        self.registered(json!({
            "skill_id": skill,
            "definition": {"digest": digest(skill)},
            "declared_capabilities": [],
            "composition": {"composed_skills": []},
        }))
    }

    pub(crate) fn inventory(&self) -> Value {
        let agent = json!({"agent_id": self.suite.target.agent_id});
        json!({"agbom_version": "0.1.0", "agent": agent, "components": [self.component("first")]})
    }

    pub(crate) fn component(&self, id: &str) -> Value {
        self.registered(json!({
            "id": id,
            "type": "mcp_server",
            "name": id,
            "version": "1",
            "endpoint": "https://conformance.invalid/mcp",
            "mcp_server_fields": {"tools": []},
        }))
    }

    fn registered(&self, thing: Value) -> Value {
        with(thing, "/registration_provenance", self.label("system"))
    }
}
