//! On every case of the pack's tests, the same rules fire here as in OPA, and say the same.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use acs_policy::{Effect, Engine as _, Finding, Input, Policy, Rego, testing};
use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};

use crate::{places, programs};

/// For each input, the members of the verdict sets, in the form that [`summary`] gives.
const PROBE: &str = r#"package probe
fired contains [effect(set, member), member.rule, member.reason, object.get(member, "action", null), object.get(member, "redactions", null)] if {
	some set, members in {"deny": data.acs.deny, "defer": [m | some m in data.acs.defer], "ask": data.acs.ask, "modify": data.acs.modify}
	some member in members
}
effect(set, member) := "allow" if { member.record_only } else := set
all := [members | some step in input; members := fired with input as step]"#;

pub fn check() -> Result<String> {
    let pack = places::root().join("crates/acs-policy/pack");
    let paths = places::files(&pack, ".rego")?;
    let texts = paths.iter().map(fs::read_to_string).collect::<Result<Vec<_>, _>>()?;
    let names = paths.iter().filter_map(|path| path.to_str());
    // The engine alone, since OPA knows nothing of levels and exceptions.
    let engine =
        Rego::compile("pack", names.zip(texts.iter().map(String::as_str)), &Default::default())?;
    let (policy, cases) = (Policy::with_pack()?, testing::cases(&pack)?);
    ensure!(!cases.is_empty(), "the pack has no cases");

    let folder = tempfile::tempdir()?;
    let inputs: Value = cases.iter().map(|case| case.with_input(&policy, document)).collect();
    fs::write(folder.path().join("inputs.json"), inputs.to_string())?;
    fs::write(folder.path().join("probe.rego"), PROBE)?;
    let output = Command::new(programs::opa()?)
        .current_dir(folder.path())
        .args(["eval", "--strict-builtin-errors", "--format=raw", "data.probe.all"])
        .args(["--input=inputs.json", "--data=probe.rego"])
        .args(paths.iter().map(|path| format!("--data={}", path.display())))
        .output()?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let answers: Vec<Vec<Value>> =
        serde_json::from_str(&said).with_context(|| format!("OPA says: {said}"))?;
    ensure!(answers.len() == cases.len(), "OPA answers {} cases", answers.len());

    for (case, theirs) in cases.iter().zip(answers) {
        let deadline = Instant::now() + Duration::from_secs(60);
        let ours =
            case.with_input(&policy, |input| engine.evaluate(input, &|_| false, deadline))?;
        let (ours, theirs) = (as_set(ours.iter().map(summary)), as_set(theirs));
        ensure!(ours == theirs, "{}: {ours:?} here and {theirs:?} in OPA", case.location);
    }
    Ok(format!("{} cases agree", cases.len()))
}

fn document(input: &Input<'_>) -> Value {
    let mut document = input.request.clone();
    document["facts"] = input.facts.clone();
    document["session"] = input.session.clone();
    document
}

fn summary(finding: &Finding) -> Value {
    let redactions = match &finding.effect {
        Effect::Modify(edits) => json!(edits)["redactions"].take(),
        _ => Value::Null,
    };
    json!([
        finding.effect.disposition(),
        finding.codes[0],
        finding.reason,
        finding.action,
        redactions
    ])
}

fn as_set(members: impl IntoIterator<Item = Value>) -> BTreeSet<String> {
    let text = |member| String::from_utf8_lossy(&acs_core::json::canonical(&member)).into_owned();
    members.into_iter().map(text).collect()
}
