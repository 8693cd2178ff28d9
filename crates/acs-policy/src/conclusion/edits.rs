//! Merging the edits of several findings into ones that are known to apply.

use acs_core::edits::{self, EditError};
use acs_core::wire::{Disposition, HookKind, Method, Modifications, Object, WrappedMcp};
use serde_json::Value;

use super::Question;
use crate::{Effect, Finding};

/// The edits to send, if any finding has some, or why they cannot be sent.
pub(super) fn merge(
    question: &Question<'_>,
    findings: &[Finding],
) -> Result<Option<Modifications>, Box<Finding>> {
    let mut wanted = findings.iter().filter_map(|finding| match &finding.effect {
        Effect::Modify(modifications) => Some(modifications.clone()),
        _ => None,
    });
    let Some(first) = wanted.next() else { return Ok(None) };
    let merged = wanted.try_fold(first, combine)?;
    if !question.client_modifies || !question.method.admits(Disposition::Modify) {
        return Err(unsupported(format!(
            "policy wants to change {}, which cannot be done here",
            targets(&merged)
        )));
    }
    let edited =
        edits::apply(question.method, question.payload, &merged).map_err(|error| match error {
            EditError::Overlap(..) => collision(&error.to_string()),
            other => unsupported(other.to_string()),
        })?;
    let still_fits = match question.method {
        Method::Hook(kind) => kind.read(&edited).is_ok(),
        Method::Mcp(method) => WrappedMcp::new(method.clone(), edited.clone()).is_ok(),
        _ => false,
    };
    if !still_fits {
        return Err(unsupported(format!(
            "changing {} would leave a malformed payload",
            targets(&merged)
        )));
    }
    Ok(Some(match question.method {
        Method::Hook(HookKind::ToolCallRequest) => as_overrides(question.payload, &edited, merged),
        _ => merged,
    }))
}

fn combine(merged: Modifications, next: Modifications) -> Result<Modifications, Box<Finding>> {
    match (merged, next) {
        (merged, next) if merged == next => Ok(merged),
        (
            Modifications::Edit { mut redactions, mut overrides },
            Modifications::Edit { redactions: more_redactions, overrides: more_overrides },
        ) => {
            redactions.extend(more_redactions);
            for (name, value) in more_overrides {
                if overrides.get(&name).is_some_and(|other| *other != value) {
                    return Err(collision(&format!("two rules give `{name}` different values")));
                }
                overrides.insert(name, value);
            }
            Ok(Modifications::Edit { redactions, overrides })
        }
        _ => Err(collision("one rule replaces the whole content, and another changes it too")),
    }
}

/// Overrides are the only edit of a tool call that every known client applies.
fn as_overrides(original: &Value, edited: &Value, modifications: Modifications) -> Modifications {
    let Modifications::Edit { mut overrides, .. } = modifications else { return modifications };
    let arguments = |payload: &'_ Value| {
        payload.get("arguments").and_then(Value::as_object).cloned().unwrap_or_default()
    };
    let before: Object = arguments(original);
    for (name, mut data) in arguments(edited) {
        if before.get(&name) != Some(&data) {
            overrides.extend(data.get_mut("value").map(|value| (name, value.take())));
        }
    }
    Modifications::Edit { redactions: Vec::new(), overrides }
}

fn targets(modifications: &Modifications) -> String {
    match modifications {
        Modifications::Replace(_) => "the whole content".to_owned(),
        Modifications::Edit { redactions, overrides } => {
            let names = redactions.iter().map(|redaction| &redaction.path).chain(overrides.keys());
            names.map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
        }
    }
}

fn collision(detail: &str) -> Box<Finding> {
    Box::new(Finding::deny("modify_conflict", format!("The edits collide: {detail}.")))
}

fn unsupported(detail: String) -> Box<Finding> {
    Box::new(Finding::deny("modify_unsupported", format!("The edits were not made: {detail}.")))
}
