//! What a policy made of one step. Agents wrote most of it, so all of it is made printable.

use std::io::{self, Write};

use acs_core::facts::{Action, Target};
use acs_core::text::printable;
use acs_guardian::rehearsal::Trial;
use acs_policy::{Effect, Finding};
use serde::{Deserialize as _, Serialize};
use serde_json::{Value, json};

const FACT_CHARS: usize = 300;

/// The document that rules know as `input`.
pub(crate) fn input(trial: &Trial<'_>) -> Value {
    let input = trial.input();
    let request = input.request.as_object().into_iter().flatten();
    let members = request.map(|(name, value)| (name.as_str(), value));
    let added = [("facts", input.facts), ("session", input.session)];
    members.chain(added).map(|(name, value)| (name, value.clone())).collect()
}

pub(crate) fn json(trial: &Trial<'_>) -> Value {
    let findings = trial.findings.iter().map(|finding| {
        json!({
            "effect": effect(finding),
            "codes": finding.codes,
            "reason": finding.reason,
            "reference": finding.reference,
            "action": finding.action,
        })
    });
    json!({"input": input(trial), "findings": Value::from_iter(findings), "verdict": trial.verdict})
}

pub(crate) fn text(out: &mut impl Write, trial: &Trial<'_>) -> io::Result<()> {
    let facts = trial.input().facts.as_object().into_iter().flatten();
    let facts = facts.flat_map(|(name, value)| fact(name, value));
    section(out, "Facts", facts.collect())?;
    if let Some(lineage) = trial.input().session.get("lineage") {
        section(out, "Lineage", super::lineage::drawn(lineage))?;
    }
    let rules = trial.findings.iter().flat_map(|finding| {
        let rule = format!("{:<6}  {}", effect(finding), finding.codes.join(", "));
        [rule, format!("        {}", finding.reason)]
    });
    section(out, "Rules that fired", rules.collect())?;

    let verdict = &trial.verdict;
    writeln!(out, "Verdict: {}", verdict.disposition())?;
    // A failure, or edits that collide, bring a reason that no rule gave.
    let is_shown = |code| trial.findings.iter().any(|finding| finding.codes.contains(code));
    if !verdict.reason_codes.iter().all(is_shown) {
        writeln!(out, "  {}", printable(verdict.decision.reasoning().unwrap_or_default()))?;
    }
    Ok(())
}

fn section(out: &mut impl Write, heading: &str, lines: Vec<String>) -> io::Result<()> {
    writeln!(out, "{heading}:{}", if lines.is_empty() { " none" } else { "" })?;
    lines.iter().try_for_each(|line| writeln!(out, "  {}", printable(line)))?;
    writeln!(out)
}

fn effect(finding: &Finding) -> String {
    match &finding.effect {
        Effect::Note => "note".to_owned(),
        other => other.disposition().to_string(),
    }
}

/// The lines for one member of `input.facts`, and none if it says nothing.
fn fact(name: &str, value: &Value) -> Vec<String> {
    let line = |value: &Value| match Action::deserialize(value) {
        Ok(action) => describe(&action),
        Err(_) => format!("{name}: {:.FACT_CHARS$}", listed(value)),
    };
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter(|item| is_telling(item)).map(line).collect()
}

fn describe(Action { capability, program, recursive, target, data }: &Action) -> String {
    let Target { written, path, host, name, place, kind, protected } = target;
    let resolved: Vec<_> = [host, path, name].into_iter().flatten().map(String::as_str).collect();
    let target = if resolved.is_empty() { written.clone() } else { resolved.join(" ") };
    let traits = [
        Some(word(place)),
        kind.as_ref().map(word),
        protected.then(|| "protected".to_owned()),
        recursive.then(|| "recursive".to_owned()),
        data.map(|source| format!("with {} data", word(&source))),
    ];
    let traits: Vec<_> = traits.into_iter().flatten().collect();
    format!("{program}: {capability} {target} ({})", traits.join(", "))
}

/// A value without JSON's punctuation, and an object without the members that say nothing.
fn listed(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Object(members) => {
            let told = members.iter().filter(|(_, value)| is_telling(value));
            Vec::from_iter(told.map(|(name, value)| format!("{name}={value}"))).join(" ")
        }
        other => other.to_string(),
    }
}

fn is_telling(value: &Value) -> bool {
    !value.is_null() && *value != false && value.as_array().is_none_or(|items| !items.is_empty())
}

/// A variant's name, as rules spell it.
fn word(variant: &impl Serialize) -> String {
    listed(&json!(variant))
}
