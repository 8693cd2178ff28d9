//! From records and failures to events.

use acs_core::record::{Record, RecordKind};
use acs_core::wire::{
    Disposition, ErrorCode, Evaluator, FailureClass, Id, Method, MethodName, Posture, Timestamp,
};

use crate::event::{Attribute, Datum, Event, derive_id, step_id};
use crate::failure::{Failure, Fault, Reporter};
use crate::node::Node;
use crate::outline;
use crate::request::{self, Source::One};
use crate::steps::{self, MCP_METHOD, TOOL_NAME, TURN_ID, USER_ID};

/// The agent of a halt that names none.
const ALL_AGENTS: &str = "*";

/// How records are read as events.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Mapping {
    /// Whether to include prompts, arguments and results, as the record has them. Off by default.
    pub content: bool,
    /// The posture that the Guardian's handshake names, which is reported with its errors.
    pub on_decision_failure: Posture,
}

impl Default for Mapping {
    fn default() -> Self {
        Self { content: false, on_decision_failure: Posture::Deny }
    }
}

impl Mapping {
    /// The event of a record. One without its request lacks the facts that were in the payload.
    pub fn record<'a>(&self, record: &'a Record) -> Event<'a> {
        let method = method(&record.method);
        let by_operator = steps::of_operator(record.kind);
        let step = by_operator.unwrap_or_else(|| steps::of(method.as_ref()));
        let request = record.request.as_ref();
        let params = request.map(|request| Node::parse(request.params.get())).unwrap_or_default();
        let payload = params.get("payload").unwrap_or(&Node::Other);
        let outline = request.and_then(|request| request.outline.as_ref());
        let outline = outline.map(|outline| Node::parse(outline.get())).unwrap_or_default();

        let is_of_all = record.kind == RecordKind::Halt && record.agent_id.is_empty();
        let agent_id = if is_of_all { ALL_AGENTS } else { record.agent_id.as_str() };
        let mut facts = Facts::of(&record.method, method.as_ref(), agent_id);
        for (name, source) in step.attributes {
            facts.add(name, outline::attribute(&outline, name).or_else(|| source.read(payload)));
        }
        facts.add(TURN_ID, record.turn_id.as_deref().map(Datum::from));
        facts.add(USER_ID, One("metadata.user_context.user_id").read(&params));
        facts.add("acs.tenant_id", One("tenant_id").read(&params));
        facts.add("gen_ai.agent.name", One("metadata.agent_name").read(&params));
        let principal = Some(record.principal.as_str()).filter(|name| !name.is_empty());
        facts.add("acs.principal", principal.map(Datum::from));
        if let Some(approval) = &record.approval {
            facts.add("acs.approval.id", Some(approval.id.as_str().into()));
            facts.add("acs.approval.step_id", Some(approval.step_id.as_str().into()));
            facts.add("acs.approval.status", Some(approval.status.to_string().into()));
        }
        if let Some(approver) = &record.approver {
            facts.add("acs.approver.id", Some(approver.id.as_str().into()));
            facts.add("acs.approver.type", Some(approver.kind.to_string().into()));
        }
        let is_redacted = request.is_some_and(|request| request.redacted);
        facts.add("acs.redacted", is_redacted.then_some(Datum::Flag(true)));
        if let Some((name, path)) = step.content.filter(|_| self.content) {
            let content = request.and_then(|request| request::content(request, path));
            facts.add(name, content.map(Datum::from));
        }

        // Off the chain, a method that has no deny was answered with an error.
        let was_error = record.kind != RecordKind::Step
            && method.is_some_and(|method| !method.admits(Disposition::Deny));
        let review = record.evaluation.as_ref();
        let (session, request_id) = (&record.session_id, &record.request_id);
        Event {
            step,
            id: match record.kind {
                RecordKind::Step => step_id(session, request_id),
                RecordKind::Correction => {
                    id(session, "correction", request_id, &record.recorded_at)
                }
                _ => id(session, "off-chain", request_id, &record.recorded_at),
            },
            time: &record.recorded_at,
            session_id: session,
            request_id,
            agent_id,
            method: &record.method,
            turn_repeat: record.turn_repeat,
            entry: record.entry.as_ref(),
            attributes: facts.0,
            labels: outline::labels(&outline)
                .unwrap_or_else(|| request::labels(payload, step.labels)),
            verdict: (!was_error).then_some(&record.verdict),
            evaluator: by_operator.is_none().then(|| {
                review.and_then(|review| review.evaluator).unwrap_or(Evaluator::Deterministic)
            }),
            review,
            fault: self.fault(record.kind, was_error),
        }
    }

    /// The event of a failure.
    pub fn failure<'a>(&self, failure: &'a Failure) -> Event<'a> {
        let method = method(&failure.method);
        let mut facts = Facts::of(&failure.method, method.as_ref(), &failure.agent_id);
        facts.add(TURN_ID, failure.turn_id.as_deref().map(Datum::from));
        facts.add(TOOL_NAME, failure.tool.as_deref().map(Datum::from));
        // Both parties may report one request, and each has a span of its own.
        let kind = match failure.reported_by {
            Reporter::ObservedAgent => "agent-failure",
            Reporter::Guardian => "guardian-failure",
        };
        Event {
            step: steps::of(method.as_ref()),
            id: id(&failure.session_id, kind, &failure.request_id, &failure.timestamp),
            time: &failure.timestamp,
            session_id: &failure.session_id,
            request_id: &failure.request_id,
            agent_id: &failure.agent_id,
            method: &failure.method,
            turn_repeat: None,
            entry: None,
            attributes: facts.0,
            labels: Vec::new(),
            verdict: None,
            evaluator: None,
            review: None,
            fault: Some(failure.fault()),
        }
    }

    fn fault(&self, kind: RecordKind, was_error: bool) -> Option<Fault<'static>> {
        let error = |code| vec![(Fault::ERROR_CODE, code as i64)];
        let (class, posture, numbers) = match (kind, was_error) {
            // A refusal blocks under either posture.
            (RecordKind::TurnedAway, true) => {
                (FailureClass::GuardianError, Posture::Deny, error(ErrorCode::SessionRefused))
            }
            (_, true) => {
                (FailureClass::GuardianError, self.on_decision_failure, error(ErrorCode::Internal))
            }
            // This tells a reader that the step's first verdict was never enforced.
            (RecordKind::Correction, false) => (FailureClass::Timeout, Posture::Deny, Vec::new()),
            (_, false) => return None,
        };
        Some(Fault { reported_by: Reporter::Guardian, class, posture, detail: None, numbers })
    }
}

fn method(name: &str) -> Option<Method> {
    name.parse::<MethodName>().ok()?.method()
}

/// Off the chain a request's id can come again, so the time is part of the event's.
fn id(session: &Id, kind: &str, request: &Id, time: &Timestamp) -> [u8; 8] {
    let time = time.instant().as_millisecond().to_be_bytes();
    derive_id(session, kind, &[request.uuid().as_bytes(), time.as_slice()].concat())
}

struct Facts<'a>(Vec<Attribute<'a>>);

impl<'a> Facts<'a> {
    fn of(name: &'a str, method: Option<&Method>, agent_id: &'a str) -> Self {
        let mut facts = Self(Vec::with_capacity(16));
        facts.0.extend([("acs.method", name.into()), ("acs.agent.id", agent_id.into())]);
        if let Some(Method::Mcp(method)) = method {
            facts.0.push((MCP_METHOD, Datum::Text(method.inner().to_owned().into())));
        }
        facts
    }

    /// The first value for a name stands.
    fn add(&mut self, name: &'static str, value: Option<Datum<'a>>) {
        if let Some(value) = value.filter(|_| self.0.iter().all(|(known, _)| *known != name)) {
            self.0.push((name, value));
        }
    }
}
