//! A record as a line for people. Agents wrote most of it, so all of it is made printable.

use acs_client::audit::{Cause, Incident};
use acs_core::record::{Record, RecordKind};
use acs_core::text::{printable, shortened};
use acs_core::wire::{Id, Timestamp, Verdict};
use acs_guardian::story::Scene;

const SUBJECT_CHARS: usize = 100;
const REASON_CHARS: usize = 600;

pub(crate) fn of_record(record: &Record) -> String {
    let verdict = &record.verdict;
    let what = match record.kind {
        RecordKind::Correction => format!("correction of {}", record.request_id),
        _ => Scene::from(record).subject,
    };
    let line = columns(
        &record.recorded_at,
        &record.session_id,
        &verdict.disposition().to_string(),
        &record.method,
        &shorten(&what, SUBJECT_CHARS),
    );
    line + &grounds(verdict)
}

/// A verdict's codes and reasoning on a line of their own, if it has any.
pub(crate) fn grounds(verdict: &Verdict) -> String {
    let Some(reasoning) = verdict.decision.reasoning() else { return String::new() };
    let grounds = format!("{}: {reasoning}", verdict.reason_codes.join(", "));
    format!("\n    {}", shorten(&grounds, REASON_CHARS))
}

pub(super) fn of_incident(incident: &Incident) -> String {
    let cause = match &incident.cause {
        Cause::Failure(class) => class.to_string(),
        Cause::ReasonCode(code) => code.clone(),
    };
    let outcome = if incident.proceeded { "passed" } else { "held" };
    columns(
        &incident.timestamp,
        &incident.session_id,
        outcome,
        &incident.method,
        &printable(&format!("{cause}: {}", incident.detail)),
    )
}

fn columns(time: &Timestamp, session: &Id, outcome: &str, method: &str, rest: &str) -> String {
    let method = printable(method.strip_prefix("steps/").unwrap_or(method));
    format!("{:.0}  {session:.8}  {outcome:<6}  {method:<15}  {rest}", time.instant())
        .trim_end()
        .to_owned()
}

fn shorten(text: &str, chars: usize) -> String {
    printable(&shortened(text, chars))
}
