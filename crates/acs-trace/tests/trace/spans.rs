use acs_core::record::{Record, RecordKind};
use acs_core::wire::{FailureClass, Posture, Verdict};
use acs_trace::{Mapping, otel};
use opentelemetry::trace::{SpanId, Status};
use opentelemetry_sdk::trace::SpanData;
use serde_json::json;

use crate::{SESSION, call, failure, record, request_id};

fn span(record: &Record) -> SpanData {
    otel::span(&Mapping::default().record(record))
}

fn id(span: &SpanData) -> SpanId {
    span.span_context.span_id()
}

#[test]
fn spans_nest_with_no_state_between_them() {
    let session = span(&record(1, "sessionStart", json!({})));
    let turn = span(&record(2, "turnStart", json!({"turn_id": "t"})));
    let inside = span(&Record { turn_id: Some("t".to_owned()), ..call(3) });
    assert_eq!(session.parent_span_id, SpanId::INVALID);
    assert_eq!(turn.parent_span_id, id(&session));
    assert_eq!(inside.parent_span_id, id(&turn));
    assert_eq!(span(&call(4)).parent_span_id, id(&session));
    assert_eq!(inside.span_context.trace_id().to_string(), SESSION.replace('-', ""));
}

#[test]
fn a_result_links_to_its_call_and_a_subagent_to_its_trace() {
    let result = span(&record(2, "toolCallResult", json!({"request_id_ref": request_id(1)})));
    assert_eq!(result.links[0].span_context, span(&call(1)).span_context);

    let child = Record { session_id: request_id(9), ..record(1, "sessionStart", json!({})) };
    let start = span(&record(3, "subagentStart", json!({"subagent_session_id": request_id(9)})));
    assert_eq!(start.links[0].span_context, span(&child).span_context);
}

#[test]
fn a_refused_step_cannot_take_another_span_s_id() {
    let denied = |record| Record { verdict: Verdict::deny("no", "No."), ..record };
    let start = record(1, "sessionStart", json!({}));
    assert_ne!(id(&span(&start)), id(&span(&denied(start))));
    for taken in [call(2), record(3, "turnStart", json!({"turn_id": "t"}))] {
        let intruder =
            Record { kind: RecordKind::TurnedAway, entry: None, ..denied(taken.clone()) };
        assert_ne!(id(&span(&taken)), id(&span(&intruder)));
    }
}

#[test]
fn an_unguarded_session_is_the_root_of_its_failures() {
    let [hello, step] = ["handshake/hello", "steps/userMessage"].map(|method| {
        let failure = failure(method, FailureClass::HandshakeFailure, Posture::Proceed);
        otel::span(&Mapping::default().failure(&failure))
    });
    assert_eq!((&*hello.name, &*hello.events[0].name), ("acs.session", "acs.decision.failure"));
    assert_eq!(hello.status, Status::error("handshake_failure"));
    assert_eq!(step.parent_span_id, id(&hello));
}

#[test]
fn a_client_s_clock_cannot_end_a_span_before_it_starts() {
    let mut record = call(1);
    record.entry.as_mut().unwrap().content.timestamp = "2027-01-02T12:00:09Z".parse().ok();
    assert_eq!(span(&record).start_time, span(&record).end_time);
}

#[test]
fn a_session_and_its_turns_last_until_they_end_or_else_until_their_latest_step() {
    let at = |second, turn: Option<&str>, hook| Record {
        recorded_at: format!("2027-01-02T12:00:0{second}Z").parse().unwrap(),
        turn_id: turn.map(str::to_owned),
        ..record(second, hook, json!({"turn_id": turn}))
    };
    let records = [
        at(0, None, "sessionStart"),
        at(1, Some("ended"), "turnStart"),
        at(3, Some("ended"), "turnEnd"),
        at(4, Some("abandoned"), "turnStart"),
        at(5, Some("abandoned"), "userMessage"),
        at(9, None, "sessionEnd"),
    ];
    let events = records.each_ref().map(|record| Mapping::default().record(record));
    let lengths = |spans: Vec<SpanData>| {
        let length = |span: &SpanData| span.end_time.duration_since(span.start_time).unwrap();
        let lasting = spans.iter().filter(|span| !length(span).is_zero());
        Vec::from_iter(lasting.map(|span| format!("{} {:?}", span.name, length(span))))
    };
    let mut spans = otel::Spans::default();
    assert_eq!(lengths(spans.after(&events)), ["acs.turn 2s", "acs.session 9s", "acs.turn 1s"]);
    assert!(spans.rest().is_empty());

    assert_eq!(lengths(spans.after(&events[..3])), ["acs.turn 2s"]);
    assert!(spans.idle().is_empty());
    assert_eq!(lengths(spans.rest()), ["acs.session 3s"]);
}
