//! The table that both formats follow: for each method its span, its class and its facts.

use acs_core::record::RecordKind;
use acs_core::wire::{HookKind, Method};

use crate::ocsf::Class::{
    self, Api, Application, Authentication, Datastore, Inventory, Module, Process,
};
use crate::request::Source::{self, All, Count, Fixed, One};

#[derive(Debug)]
#[cfg_attr(not(feature = "otel"), expect(dead_code, reason = "some columns are for spans only"))]
pub(crate) struct Step {
    pub(crate) span: &'static str,
    /// What the GenAI conventions call it, where they have a name.
    pub(crate) operation: Option<&'static str>,
    pub(crate) class: Class,
    pub(crate) activity: Activity,
    pub(crate) attributes: &'static [(&'static str, Source)],
    /// Where the payload carries provenance.
    pub(crate) labels: &'static [&'static str],
    /// The attribute that holds the step's content on request, and where that is in the payload.
    pub(crate) content: Option<(&'static str, &'static str)>,
}

/// OCSF's id and caption.
pub(crate) type Activity = (u32, &'static str);

pub(crate) const TOOL_NAME: &str = "gen_ai.tool.name";
pub(crate) const TURN_ID: &str = "acs.turn.id";
pub(crate) const USER_ID: &str = "acs.user.id";
pub(crate) const SKILL_ID: &str = "acs.skill.id";
pub(crate) const SUBAGENT_SESSION_ID: &str = "acs.subagent.session_id";
pub(crate) const REQUEST_ID_REF: &str = "acs.request_id_ref";
pub(crate) const MEMORY_STORE: &str = "acs.memory_store.name";
pub(crate) const SOURCE_NAME: &str = "acs.source.name";
pub(crate) const MCP_METHOD: &str = "mcp.method.name";
const CONTENT: &str = "acs.content";

/// The row of `method`. One that this version does not know still gets its span and its event.
pub(crate) fn of(method: Option<&Method>) -> &'static Step {
    match method {
        Some(Method::Hook(kind)) => hook(*kind),
        Some(Method::Hello) => &const { row("acs.session", Authentication, (1, "Logon")) },
        Some(Method::AgbomSnapshot) => &SNAPSHOT,
        Some(Method::AgbomChanged) => &CHANGED,
        Some(Method::Mcp(method)) if method.inner() == "tools/call" => &MCP_CALL,
        Some(Method::Mcp(_)) => &MCP,
        _ => &const { row("acs.step", Application, (99, "Step")) },
    }
}

/// The row of a record that no agent asked for.
pub(crate) fn of_operator(kind: RecordKind) -> Option<&'static Step> {
    match kind {
        RecordKind::Approval => Some(&const { row("acs.approval", Application, (99, "Approval")) }),
        RecordKind::Halt => Some(&const { row("acs.halt", Application, (99, "Halt")) }),
        RecordKind::Clearance => {
            Some(&const { row("acs.clearance", Application, (99, "Clearance")) })
        }
        _ => None,
    }
}

const fn row(span: &'static str, class: Class, activity: Activity) -> Step {
    Step { span, operation: None, class, activity, attributes: &[], labels: &[], content: None }
}

const SNAPSHOT: Step = Step {
    attributes: &[
        ("acs.agbom.format", Fixed("canonical")),
        ("acs.agbom.component_count", Count("agbom.components")),
    ],
    labels: &["agbom.components.*.registration_provenance"],
    ..row("acs.agbom", Inventory, (2, "Collect"))
};

const CHANGED: Step = Step {
    attributes: &[
        ("acs.agbom.format", Fixed("canonical")),
        ("acs.agbom.change_reason", One("reason")),
    ],
    labels: &[
        "diff.added.*.registration_provenance",
        "diff.changed.*.after.registration_provenance",
        "full_snapshot.components.*.registration_provenance",
    ],
    ..SNAPSHOT
};

/// The standard maps no wrapped message, so this span and class are our choice.
const MCP: Step = Step {
    attributes: &[("acs.mcp.error_code", One("error.code"))],
    content: Some((CONTENT, "")),
    ..row("acs.mcp", Api, (99, "MCP Message"))
};

const MCP_CALL: Step = Step {
    operation: Some("execute_tool"),
    attributes: &[(TOOL_NAME, One("params.name")), ("acs.mcp.error_code", One("error.code"))],
    ..MCP
};

#[rustfmt::skip]
fn hook(kind: HookKind) -> &'static Step {
    match kind {
        HookKind::SessionStart => &const { Step {
            attributes: &[
                (USER_ID, One("user_identity.user_id")),
                ("acs.policy_mode", One("policy_mode")),
            ],
            labels: &["intent.parser_provenance"],
            content: Some((CONTENT, "intent")),
            ..row("acs.session", Authentication, (1, "Logon"))
        } },
        HookKind::SessionEnd => &const { Step {
            attributes: &[("acs.session.reason", One("reason"))],
            ..row("acs.session.end", Authentication, (2, "Logoff"))
        } },
        HookKind::AgentTrigger => &const { Step {
            operation: Some("invoke_agent"),
            attributes: &[("acs.trigger.type", One("trigger_type"))],
            labels: &["intent.parser_provenance"],
            content: Some((CONTENT, "intent")),
            ..row("acs.agent.trigger", Application, (99, "Agent Trigger"))
        } },
        HookKind::TurnStart => &const { Step {
            attributes: &[
                (TURN_ID, One("turn_id")),
                ("acs.turn.triggered_by", One("triggered_by")),
                ("acs.turn.parent_id", One("parent_turn_id")),
            ],
            ..row("acs.turn", Application, (99, "Turn Start"))
        } },
        HookKind::TurnEnd => &const { Step {
            attributes: &[
                (TURN_ID, One("turn_id")),
                ("acs.turn.outcome", One("outcome")),
                ("acs.turn.step_count", One("step_count")),
            ],
            labels: &["summary.provenance"],
            content: Some((CONTENT, "summary")),
            ..row("acs.turn.end", Application, (99, "Turn End"))
        } },
        HookKind::UserMessage => &const { Step {
            attributes: &[("acs.content.types", All("content.*.type"))],
            labels: &["content.*.provenance"],
            content: Some((CONTENT, "content")),
            ..row("acs.message.user", Application, (99, "User Message"))
        } },
        HookKind::AgentResponse => &const { Step {
            attributes: &[("acs.content.types", All("content.*.type"))],
            labels: &["content.*.provenance"],
            content: Some((CONTENT, "content")),
            ..row("acs.message.agent", Application, (99, "Agent Response"))
        } },
        HookKind::ToolCallRequest => &const { Step {
            operation: Some("execute_tool"),
            attributes: &[
                (TOOL_NAME, One("tool.name")),
                ("acs.capability", One("capability")),
                ("acs.tool.provider", One("tool.provider")),
                ("acs.tool.version", One("tool.version")),
                ("acs.operation", One("operation")),
            ],
            labels: &["arguments.*.provenance"],
            content: Some(("gen_ai.tool.call.arguments", "arguments")),
            ..row("gen_ai.tool.call", Process, (1, "Launch"))
        } },
        HookKind::ToolCallResult => &const { Step {
            operation: Some("execute_tool"),
            attributes: &[
                (TOOL_NAME, One("tool.name")),
                ("acs.exit_status", One("exit_status")),
                (REQUEST_ID_REF, One("request_id_ref")),
                ("acs.duration_ms", One("duration_ms")),
            ],
            labels: &["outputs.*.provenance"],
            content: Some(("gen_ai.tool.call.result", "outputs")),
            ..row("gen_ai.tool.result", Process, (2, "Terminate"))
        } },
        HookKind::KnowledgeRetrieval => &const { Step {
            operation: Some("retrieval"),
            attributes: &[
                ("acs.results.count", Count("results")),
                ("acs.source.type", One("source.type")),
                (SOURCE_NAME, One("source.name")),
            ],
            labels: &["query.provenance", "results.*.provenance"],
            content: Some((CONTENT, "")),
            ..row("acs.knowledge.retrieval", Datastore, (4, "Query"))
        } },
        HookKind::MemoryContextRetrieval => &const { Step {
            operation: Some("retrieval"),
            attributes: &[
                ("acs.results.count", Count("results")),
                (MEMORY_STORE, One("memory_store.name")),
            ],
            labels: &["query.provenance", "results.*.provenance"],
            content: Some((CONTENT, "")),
            ..row("acs.memory.retrieval", Datastore, (4, "Query"))
        } },
        HookKind::MemoryStore => &const { Step {
            attributes: &[
                (MEMORY_STORE, One("memory_store.name")),
                ("acs.operation", One("operation")),
            ],
            labels: &["content.provenance"],
            content: Some((CONTENT, "content")),
            ..row("acs.memory.store", Datastore, (5, "Write"))
        } },
        HookKind::PreCompact => &const { Step {
            attributes: &[
                ("acs.compact.entry_count", Count("entries_to_compact")),
                ("acs.compact.triggered_by", One("triggered_by")),
                ("acs.compact.estimated_input_tokens", One("estimated_input_tokens")),
            ],
            ..row("acs.compact", Datastore, (99, "Compaction Start"))
        } },
        HookKind::PostCompact => &const { Step {
            attributes: &[
                ("acs.compact.entry_count", Count("entries_compacted")),
                ("acs.compact.lineage_depth_after", One("lineage_depth_after")),
            ],
            labels: &["summary.provenance"],
            content: Some((CONTENT, "summary")),
            ..row("acs.compact.complete", Datastore, (99, "Compaction End"))
        } },
        HookKind::SubagentStart => &const { Step {
            operation: Some("invoke_agent"),
            attributes: &[
                (SUBAGENT_SESSION_ID, One("subagent_session_id")),
                ("acs.subagent.parent_session_id", One("parent_session_id")),
                ("acs.subagent.intent_derivation", One("intent_derivation")),
            ],
            labels: &["subagent_intent.parser_provenance"],
            content: Some((CONTENT, "subagent_intent")),
            ..row("acs.subagent", Authentication, (1, "Logon"))
        } },
        HookKind::SubagentStop => &const { Step {
            attributes: &[
                (SUBAGENT_SESSION_ID, One("subagent_session_id")),
                ("acs.subagent.outcome", One("outcome")),
                ("acs.subagent.final_chain_hash", One("final_chain_hash")),
            ],
            labels: &["summary.provenance"],
            content: Some((CONTENT, "summary")),
            ..row("acs.subagent.end", Authentication, (2, "Logoff"))
        } },
        HookKind::SkillRegister => &const { Step {
            attributes: &[
                (SKILL_ID, One("skill_id")),
                ("acs.skill.digest.algorithm", One("definition.digest.algorithm")),
                ("acs.skill.digest.value", One("definition.digest.value")),
                ("acs.skill.declared_capabilities", All("declared_capabilities.*")),
            ],
            labels: &["registration_provenance"],
            content: Some((CONTENT, "definition.body")),
            ..row("acs.skill.register", Inventory, (2, "Collect"))
        } },
        HookKind::SkillLoad => &const { Step {
            attributes: &[
                (SKILL_ID, One("skill_id")),
                ("acs.skill.digest.algorithm", One("digest.algorithm")),
                ("acs.skill.digest.value", One("digest.value")),
                ("acs.skill.load_trigger", One("load_trigger")),
                ("acs.skill.load_path", All("load_path.*.skill_id")),
                ("acs.skill.digest_verified", One("digest_verified")),
                ("acs.skill.registration_ref", One("registration_ref")),
            ],
            ..row("acs.skill.load", Module, (1, "Load"))
        } },
        HookKind::SkillUnload => &const { Step {
            attributes: &[
                (SKILL_ID, One("skill_id")),
                ("acs.skill.reason", One("reason")),
                ("acs.skill.replaced_by", One("replaced_by")),
            ],
            ..row("acs.skill.unload", Module, (2, "Unload"))
        } },
    }
}
