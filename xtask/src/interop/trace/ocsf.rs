//! OCSF events beside OCSF's schema and the standard's mapping.

use std::collections::HashMap;

use acs_core::record::Record;
use acs_core::wire::Disposition;
use acs_trace::ocsf::{Files, Rotation};
use anyhow::{Context as _, Result, ensure};
use jsonschema::Validator;
use serde_json::{Value, json};

use super::cases::{self, Cases, TEXT};
use super::{emit, mapping, names, notices_loss, same};
use crate::interop::official::{Official, validate};
use crate::{places, programs};

pub fn check() -> Result<String> {
    let (cases, folder) = (Cases::new(&Official::load()?)?, tempfile::tempdir()?);
    emit(&cases, Files::new(folder.path(), Rotation::default()))?;
    let events = places::read_json_lines(&folder.path().join("ocsf.jsonl"))?;

    let validators = validators()?;
    let valid = |events: &[Value]| {
        events.iter().try_for_each(|event| {
            let class = validators.get(&event["class_uid"].to_string());
            validate(class.context("an event has no known class")?, event)
        })
    };
    valid(&events)?;
    let required = ["/time", "/device", "/process/uid", "/finding_info/uid", "/enrichments/0/data"];
    notices_loss(&events, &required, valid)?;

    let mapping = mapping("ocsf")?;
    let conforms = |events: &[Value]| conform(&mapping, &cases, events);
    conforms(&events)?;
    #[rustfmt::skip]
    notices_loss(&events, &[
        "/class_name", "/is_alert", "/action", "/authorizations", "/enrichments",
        "/metadata/correlation_uid", "/metadata/profiles", "/finding_info/desc",
        "/finding_info/types", "/evidences/0/api", "/unmapped/acs/decision",
    ], conforms)?;
    Ok(format!("{} events of {} classes are valid", events.len(), validators.len()))
}

/// For each class, the JSON Schema that `ocsf-json-schema` makes of OCSF's own definition.
fn validators() -> Result<HashMap<String, Validator>> {
    let definition = places::shared("format-schemas/ocsf/ocsf-1.9.0-dev-subset.json")?;
    let output = programs::output_of(super::python("ocsf_schemas.py")?.arg(definition))?;
    let schemas: HashMap<String, Value> = serde_json::from_slice(&output)?;
    schemas
        .into_iter()
        .map(|(uid, schema)| Ok((uid, jsonschema::validator_for(&schema)?)))
        .collect()
}

fn conform(mapping: &Value, cases: &Cases, events: &[Value]) -> Result<()> {
    let mut events = events.iter();
    let mut next = || events.next().context("an event is missing");
    for (record, _) in &cases.records {
        let event = next()?;
        step(mapping, record, event).with_context(|| format!("in {event}"))?;
        if record.verdict.disposition() == Disposition::Allow {
            same(&event["unmapped"]["acs"]["decision"], "allow", "the decision")?;
        } else {
            let event = next()?;
            finding(mapping, record, event).with_context(|| format!("in {event}"))?;
        }
    }
    for failure in &cases.failures {
        let (_step, finding) = (next()?, next()?);
        same(&finding["unmapped"]["acs"]["failure"]["class"], failure.class, "the failure")?;
        ensure!(names(&finding["finding_info"]["types"]).count() == 1, "{finding} has no type");
    }
    ensure!(next().is_err(), "there are too many events");
    Ok(())
}

fn joins(record: &Record, event: &Value) -> Result<()> {
    let Record { session_id, request_id, .. } = record;
    same(&event["metadata"]["correlation_uid"], format!("{session_id}:{request_id}"), "the pair")?;
    same(&event["unmapped"]["acs"]["session_id"], session_id, "the session")?;
    same(&event["unmapped"]["acs"]["request_id"], request_id, "the request")
}

fn step(mapping: &Value, record: &Record, event: &Value) -> Result<()> {
    joins(record, event)?;
    let wrapped = json!({"class_uid": 6003});
    let row = mapping["step_to_class"]["default"].get(&record.method).unwrap_or(&wrapped);
    for name in ["class_uid", "class_name", "activity_id"] {
        row.get(name).map(|expected| same(&event[name], expected, name)).transpose()?;
    }
    let payload = cases::payload(record)?;
    same(&event["process"]["name"], payload.pointer("/tool/name"), "the tool")?;
    same(&event["unmapped"]["acs"]["request_id_ref"], payload.get("request_id_ref"), "the call")?;
    let mut origins: Vec<_> = (event["enrichments"].as_array().into_iter().flatten())
        .filter(|enrichment| enrichment["name"] == "acs_provenance_origin")
        .filter_map(|enrichment| enrichment["value"].as_str())
        .collect();
    origins.sort_unstable();
    same(&json!(origins), cases::origins(&payload), "the provenance")
}

fn finding(mapping: &Value, record: &Record, event: &Value) -> Result<()> {
    joins(record, event)?;
    let (rules, word) = (&mapping["decision_class"]["properties"], record.verdict.disposition());
    for (name, table) in [
        ("severity_id", &mapping["severity_mapping"]),
        ("action_id", &rules["action_mapping"]),
        ("disposition_id", &rules["disposition_mapping"]),
        ("is_alert", &rules["alert_mapping"]),
    ] {
        same(&event[name], &table["default"][word.to_string()], name)?;
    }
    for name in names(&rules["required_fields"]["default"]) {
        let pointer = format!("/{}", name.replace('.', "/"));
        ensure!(event.pointer(&pointer).is_some(), "{name} is missing");
    }
    let verdict = json!(record.verdict);
    for name in names(&rules["acs_fields"]["default"]).filter(|name| verdict.get(name).is_some()) {
        same(&event["unmapped"]["acs"][name], &verdict[name], name)?;
    }
    for (name, value) in json!(record.evaluation).as_object().into_iter().flatten() {
        same(&event["unmapped"]["acs"]["metadata"][name], value, name)?;
    }
    let (evidence, payload) = (&event["evidences"][0], cases::payload(record)?);
    same(&event["class_uid"], &rules["class_uid"]["const"], "the class")?;
    same(&event["metadata"]["profiles"], &rules["profiles"]["default"], "the profiles")?;
    same(&event["finding_info"]["desc"], TEXT, "the description")?;
    same(&evidence["ai_agent"]["uid"], TEXT, "the agent")?;
    same(&evidence["actor"]["session"]["uid"], &record.session_id, "the actor")?;
    same(&evidence["api"]["operation"], payload.pointer("/tool/name"), "the tool")?;
    let policies = json!([{"policy": {"uid": TEXT, "version": "1"}}, {}]);
    same(&event["authorizations"], policies, "the policies")
}
