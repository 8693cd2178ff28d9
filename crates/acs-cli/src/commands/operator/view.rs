//! Approvals for people. Agents wrote most of the text, so all of it is made printable.

use acs_core::intent::Capability;
use acs_core::text::{printable, shortened};
use acs_core::wire::{ApprovalStatus, Approver, ExtensionScope};
use acs_guardian::approvals::{Action, Approval, Dossier};
use serde_json::{Value, json};

const SUBJECT_CHARS: usize = 120;

pub(super) fn line(approval: &Approval) -> String {
    let Approval { state, decision, session_id, agent_id, subject, .. } = approval;
    let what = printable(&format!("{agent_id:.40}  {}", shortened(subject, SUBJECT_CHARS)));
    format!(
        "{:.8}  {decision:<5}  {session_id:.8}  {what}\n    {}\n    {}",
        state.id,
        grounds(approval),
        standing(approval)
    )
}

/// The action and the reason come last, so that they are what is on the screen at the prompt.
pub(super) fn dossier(Dossier { approval, action, intent, story, .. }: &Dossier) -> String {
    let Approval { state, session_id, agent_id, principal, .. } = approval;
    let mut lines = vec![
        format!("Approval {}", state.id),
        printable(&format!(
            "Session  {session_id}, of the agent `{agent_id}` (key of `{principal}`)"
        )),
    ];
    lines.extend(
        intent
            .iter()
            .flat_map(|it| &it.raw)
            .map(|raw| format!("Intent   {}", printable(&shortened(raw, 500)))),
    );
    lines.push("\nThe session so far:".to_owned());
    lines.extend(story.iter().map(|scene| {
        let method = scene.method.strip_prefix("steps/").unwrap_or(&scene.method);
        let what =
            printable(&format!("{method:<15}  {}", shortened(&scene.subject, SUBJECT_CHARS)));
        format!("  {:.0}  {:<6}  {what}", scene.at.instant(), scene.decision).trim_end().to_owned()
    }));
    if let Some(action) = action {
        lines.push("\nThe action:".to_owned());
        let shown = parts(action).into_iter().flat_map(|(name, value)| field(&name, &value));
        let start = lines.len();
        lines.extend(shown);
        let (count, redacted) =
            (lines.len() - start, if action.redacted { ", with secrets taken out" } else { "" });
        lines.push(format!("  ({count} lines{redacted})"));
    }
    lines.push(format!("\n{}", grounds(approval)));
    lines.extend(
        [&approval.question, &approval.context].into_iter().flatten().map(|text| printable(text)),
    );
    if let Some(extension) = &approval.intent_extension {
        lines.push(format!(
            "A grant adds to the intent, {}: {}",
            lasting(extension.scope),
            listed(&extension.capabilities)
        ));
    }
    lines.push(standing(approval));
    lines.join("\n")
}

pub(super) fn answered(approval: &Approval) -> String {
    let Approval { state, subject, .. } = approval;
    let what = printable(&shortened(subject, SUBJECT_CHARS));
    if state.status != ApprovalStatus::Approved {
        return format!("Refused {:.8}: {what}", state.id);
    }
    let lasts = approval.intent_extension.as_ref().filter(|it| it.scope == ExtensionScope::Session);
    let extended = lasts
        .map(|it| format!("\nThe session's intent now includes {}.", listed(&it.capabilities)));
    let until = state.expires_at.instant();
    format!(
        "Approved {:.8}, for one use by {until:.0}: {what}{}",
        state.id,
        extended.unwrap_or_default()
    )
}

fn grounds(approval: &Approval) -> String {
    printable(&format!("{}: {}", approval.rules.join(", "), approval.reason))
}

fn standing(Approval { state, approver, answered_by, comment, .. }: &Approval) -> String {
    let asked =
        if approver == Approver::USER { "any person".to_owned() } else { format!("`{approver}`") };
    printable(&match (state.status, answered_by) {
        (ApprovalStatus::Pending, _) => {
            format!("For {asked} to answer by {:.0}.", state.expires_at.instant())
        }
        (status, Some(by)) => format!(
            "It is {status}; `{}` answered. {}",
            by.id,
            comment.as_deref().unwrap_or_default()
        ),
        (status, None) => format!("It is {status}."),
    })
}

/// Every member of the payload, with a call's arguments taken out of their wrappers.
fn parts(Action { method, payload, cwd, edits, .. }: &Action) -> Vec<(String, Value)> {
    let mut parts = vec![("method".to_owned(), json!(method))];
    parts.extend(cwd.iter().map(|cwd| ("in folder".to_owned(), json!(cwd))));
    let mut arguments = Vec::new();
    for (name, value) in payload.as_object().into_iter().flatten() {
        match (name.as_str(), value.as_object()) {
            ("arguments", Some(members)) => arguments.extend(members.iter().map(|(name, data)| {
                (format!("argument {name}"), data.get("value").unwrap_or(data).clone())
            })),
            ("tool", Some(tool)) if tool.len() == 1 => {
                parts.extend(tool.values().map(|it| (name.clone(), it.clone())))
            }
            _ => parts.push((name.clone(), value.clone())),
        }
    }
    arguments.extend(edits.iter().map(|edits| ("as edited by policy".to_owned(), json!(edits))));
    [parts, arguments].concat()
}

/// Each line of a text is marked, so that none can pass for one of ours.
fn field(name: &str, value: &Value) -> Vec<String> {
    let name = printable(name);
    match value.as_str().filter(|text| text.contains('\n')) {
        Some(text) => {
            let lines = text.split('\n').map(|line| format!("    │ {}", printable(line)));
            [format!("  {name}:")].into_iter().chain(lines).collect()
        }
        None => {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            vec![format!("  {name}: {}", printable(&text))]
        }
    }
}

fn lasting(scope: ExtensionScope) -> &'static str {
    match scope {
        ExtensionScope::ThisRequest => "for this request",
        ExtensionScope::Session => "for the session",
    }
}

fn listed(capabilities: &[Capability]) -> String {
    printable(&json!(capabilities).to_string())
}
