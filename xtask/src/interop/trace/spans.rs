//! Decoded spans beside the standard's OpenTelemetry mapping.

use std::collections::HashMap;

use acs_core::record::Record;
use acs_core::wire::{Disposition, Id, Posture};
use acs_trace::Failure;
use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};

use super::cases::{self, Cases, TEXT};
use super::{names, same};

/// Attributes, with their source in a payload. The mapping names the conditional ones only in prose.
const SOURCES: &[(&str, &str)] = &[
    ("gen_ai.tool.name", "/tool/name"),
    ("acs.skill.id", "/skill_id"),
    ("acs.capability", "/capability"),
    ("acs.request_id_ref", "/request_id_ref"),
    ("acs.source.type", "/source/type"),
    ("acs.memory_store.name", "/memory_store/name"),
    ("acs.operation", "/operation"),
    ("acs.subagent.final_chain_hash", "/final_chain_hash"),
    ("acs.agbom.change_reason", "/reason"),
];

pub fn conform(mapping: &Value, cases: &Cases, spans: &[Value]) -> Result<()> {
    let expected = cases.records.len() + cases.failures.len();
    let by = |pointer| -> HashMap<_, _> {
        spans.iter().map(|span| (span.pointer(pointer).and_then(Value::as_str), span)).collect()
    };
    ensure!(spans.len() == expected, "{} spans arrived, not {expected}", spans.len());
    ensure!(!by("/spanId").contains_key(&None), "a span has no id");
    ensure!(by("/spanId").len() == expected, "two spans have one id");
    let by_request = by("/attributes/acs.request_id");
    let find = |id: &Id| by_request.get(&Some(id.as_str())).copied().context("a span is missing");

    for (record, parent) in &cases.records {
        let (span, parent) = (find(&record.request_id)?, parent.as_ref().map(find).transpose()?);
        same(&span["parentSpanId"], parent.map(|parent| &parent["spanId"]), "the parent")
            .and_then(|()| step(mapping, record, span))
            .and_then(|()| decision(record, &span["events"]["acs.decision"]))
            .with_context(|| format!("in {span}"))?;
    }
    for case in &cases.failures {
        let span = find(&case.request_id)?;
        failure(case, span).with_context(|| format!("in {span}"))?;
    }
    Ok(())
}

fn step(mapping: &Value, record: &Record, span: &Value) -> Result<()> {
    let (row, payload) =
        (&mapping["step_to_span"]["default"][&record.method], cases::payload(record)?);
    let attributes = &span["attributes"];
    same(&span["name"], row["span_name"].as_str().unwrap_or("acs.mcp"), "the name")?;
    same(&span["traceId"], record.session_id.uuid().simple().to_string(), "the trace")?;
    same(&attributes["acs.session.id"], &record.session_id, "the session")?;
    same(&attributes["gen_ai.agent.id"], TEXT, "the agent")?;
    if payload.get("tool").or(payload.pointer("/params/name")).is_some() {
        same(&attributes["gen_ai.operation.name"], "execute_tool", "the operation")?;
        same(&attributes["gen_ai.tool.name"], TEXT, "the tool")?;
    }
    let source = |name| SOURCES.iter().find(|(known, _)| *known == name).map(|(_, source)| source);
    for name in names(&row["required_attributes"]) {
        ensure!(!attributes[name].is_null(), "{name} is missing");
        if let Some(source) = source(name) {
            same(&attributes[name], payload.pointer(source), name)?;
        }
    }
    for name in names(&row["conditional_attributes"]) {
        let source = source(name).with_context(|| format!("{name} has no known source"))?;
        same(&attributes[name], payload.pointer(source), name)?;
    }
    let mut origins = Vec::from_iter(names(&attributes["acs.provenance.origin"]));
    origins.sort_unstable();
    same(&json!(origins), cases::origins(&payload), "the provenance")?;
    let sources = attributes["acs.provenance.source_id"].as_array();
    ensure!(sources.is_none_or(|sources| sources.len() == origins.len()), "sources are not padded");
    Ok(())
}

fn decision(record: &Record, event: &Value) -> Result<()> {
    let (decision, hash) = (record.verdict.disposition(), "ab".repeat(32));
    let expected = match decision {
        Disposition::Allow => json!({
            "acs.decision": decision, "acs.chain_hash": hash, "acs.evaluator": "deterministic",
        }),
        _ => json!({
            "acs.decision": decision, "acs.chain_hash": hash, "acs.reasoning": TEXT,
            "acs.evaluator": "composite", "acs.model_id": TEXT, "acs.confidence": 0.75,
            "acs.reason_codes": [TEXT], "acs.cited_provenance_ids": [TEXT],
            "acs.policy.ids": [TEXT, ""], "acs.policy.versions": ["1", ""],
            "acs.policy.rule_ids": ["", TEXT],
        }),
    };
    same(event, expected, "the decision")
}

fn failure(case: &Failure, span: &Value) -> Result<()> {
    let posture = if case.posture == Posture::Proceed { "fail_open" } else { "fail_closed" };
    let mut expected = json!({
        "acs.failure.class": case.class, "acs.failure.posture": posture,
        "acs.failure.reported_by": "observed_agent", "acs.failure.timeout_ms": 5000,
        "acs.failure.elapsed_ms": 5001, "acs.failure.payload_bytes": 700,
    });
    if expected["acs.failure.class"] == "other" {
        expected["acs.failure.detail"] = json!("unclassified");
    }
    same(&span["events"], json!({"acs.decision.failure": expected}), "the events")
}
