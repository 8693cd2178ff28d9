//! A policy gives OPA's answer here, fails where it fails there, or is refused when it is loaded.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use acs_policy::{Engine as _, Input, Rego};
use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::{places, programs};

/// Reports `data.trap.decision` through a verdict, which is all that an engine gives out.
const PROBE: &str = r#"package acs
deny contains {"rule": "probe", "policy_data": {"value": data.trap.decision}}"#;

/// Bodies of `decision`, on what this project supplies in place of regorus. None may be refused.
const OWN_CASES: &str = include_str!("rego_cases.txt");

pub fn check() -> Result<String> {
    let (opa, folder) = (programs::opa()?, tempfile::tempdir()?);
    let traps = places::files(&places::shared("bench/rego-traps")?, ".rego")?;
    let mut refused = Vec::new();
    for trap in &traps {
        if !agrees_or_is_refused(&opa, trap)? {
            refused.push(trap.file_name().unwrap_or_default().to_string_lossy().into_owned());
        }
    }
    let path = folder.path().join("case.rego");
    for case in OWN_CASES.lines() {
        fs::write(&path, format!("package trap\nf(x) if x == 1\ndecision {case}\n"))?;
        ensure!(agrees_or_is_refused(&opa, &path)?, "this is refused: {case}");
    }
    Ok(format!(
        "{} policies agree, and these are refused at load: {}",
        traps.len() + OWN_CASES.lines().count() - refused.len(),
        refused.join(", ")
    ))
}

/// Whether the policy was loaded. It is an error if its answer then differs from OPA's.
fn agrees_or_is_refused(opa: &Path, file: &Path) -> Result<bool> {
    let text = fs::read_to_string(file)?;
    let Ok(engine) = Rego::compile(
        "trap",
        [("trap.rego", text.as_str()), ("probe.rego", PROBE)],
        &Default::default(),
    ) else {
        return Ok(false);
    };
    let empty = json!({});
    let findings = engine.evaluate(
        &Input { request: &empty, facts: &empty, session: &empty },
        &|_| false,
        Instant::now() + Duration::from_secs(60),
    );
    let ours = findings.map(|findings| {
        findings.first().map_or(Value::Null, |finding| finding.policy_data["value"].clone())
    });

    let output = Command::new(opa)
        .args(["eval", "--strict-builtin-errors", "data.trap.decision", "--data"])
        .arg(file)
        .output()?;
    let theirs: Value = serde_json::from_slice(&output.stdout)?;
    let theirs = output.status.success().then(|| &theirs["result"][0]["expressions"][0]["value"]);
    if let (Ok(Value::Array(ours)), Some(Value::Array(theirs))) = (&ours, theirs) {
        let differences: Vec<_> =
            ours.iter().zip(theirs).filter(|(ours, theirs)| ours != theirs).collect();
        ensure!(differences.is_empty(), "{text}differs, as [here, OPA], in {}", json!(differences));
    }
    ensure!(ours.as_ref().ok() == theirs, "{text}gives {ours:?} here and {theirs:?} in OPA");
    Ok(true)
}
