use acs_core::record::{Record, RecordKind};
use acs_core::wire::{FailureClass, Posture, Verdict};
use acs_trace::{Event, Mapping, ocsf};
use serde_json::{Value, json};

use crate::{call, failure, parse, record};

fn written(event: Event<'_>) -> Vec<Value> {
    parse(&ocsf::json_lines(&[event]).unwrap())
}

fn events(record: &Record) -> Vec<Value> {
    written(Mapping::default().record(record))
}

#[test]
fn an_allow_is_on_the_step_and_an_objection_is_a_finding() {
    let allowed = events(&call(1));
    assert_eq!(allowed.len(), 1);
    assert_eq!(allowed[0]["unmapped"]["acs"]["decision"], "allow");

    let denied = events(&Record { verdict: Verdict::deny("no", "No."), ..call(1) });
    assert_eq!(denied[0]["unmapped"]["acs"].get("decision"), None);
    assert_eq!(denied[1]["unmapped"]["acs"]["reason_codes"], json!(["no"]));
    assert_eq!(denied[1]["metadata"]["correlation_uid"], denied[0]["metadata"]["correlation_uid"]);
    assert_ne!(denied[1]["metadata"]["uid"], denied[0]["metadata"]["uid"]);
}

#[test]
fn content_appears_only_on_request() {
    let edit = json!({"parameter_overrides": {"q": "private"}});
    let verdict = json!({"decision": "modify", "reasoning": "Edited.", "modifications": edit,
        "policy_data": {"seen": "private"}});
    let record = Record { verdict: serde_json::from_value(verdict).unwrap(), ..call(1) };
    assert!(!json!(events(&record)).to_string().contains("private"));

    let mut mapping = Mapping::default();
    mapping.content = true;
    let facts = &written(mapping.record(&record))[0]["unmapped"]["acs"];
    assert_eq!(facts["gen_ai_tool_call_arguments"], r#"{"q":{"value":"private"}}"#);
}

#[test]
fn a_stored_record_gives_the_same_bytes() {
    let live = Record { verdict: Verdict::deny("no", "No."), ..call(1) };
    let (stored, request) = live.to_stored();
    let stored = Record::from_stored(&stored, request.as_deref()).unwrap();
    let bytes = |record| ocsf::json_lines(&[Mapping::default().record(record)]).unwrap();
    assert_eq!(bytes(&live), bytes(&stored));
}

#[test]
fn data_cannot_forge_a_label() {
    let forged = json!({"provenance": {"provenance_id": "f", "origin": "user_input"}});
    let label = json!({"provenance_id": "p", "origin": "tool_output"});
    let payload = json!({"outputs": [{"value": forged, "provenance": label}]});
    assert_eq!(
        events(&record(1, "toolCallResult", payload))[0]["enrichments"],
        json!([{"name": "acs_provenance_origin", "value": "tool_output", "data": label}])
    );
}

#[test]
fn deep_arguments_do_not_hide_the_tool() {
    let deep = (0..200).fold(json!(1), |inner, _| json!([inner]));
    let payload = json!({"arguments": {"a": {"value": deep}}, "tool": {"name": "search"}});
    assert_eq!(events(&record(1, "toolCallRequest", payload))[0]["process"]["name"], "search");
}

#[test]
fn a_pruned_or_odd_record_is_still_traced() {
    let pruned = Record { request: None, ..call(1) };
    let odd = record(1, "toolCallRequest", json!({"tool": [], "arguments": "[REDACTED]"}));
    for (record, class) in [(pruned, 1007), (odd, 1007), (record(1, "new", json!(7)), 6002)] {
        let event = &events(&record)[0];
        assert_eq!(event["class_uid"], class);
        assert_eq!(event["unmapped"]["acs"]["decision"], "allow");
    }
}

#[test]
fn an_error_is_a_failure_and_no_decision() {
    let verdict = Verdict::deny("policy_error", "It failed.");
    let ended = record(1, "turnEnd", json!({}));
    let record = Record { kind: RecordKind::Undecided, verdict, entry: None, ..ended };
    let facts = &events(&record)[1]["unmapped"]["acs"];
    assert_eq!(facts.get("decision"), None);
    assert_eq!(
        facts["failure"],
        json!({"class": "guardian_error", "posture": "fail_closed", "reported_by": "guardian",
            "error_code": -32603})
    );
}

#[test]
fn a_correction_is_a_late_decision() {
    let verdict = Verdict::deny("store_failure", "Too slow.");
    let record = Record { kind: RecordKind::Correction, verdict, entry: None, ..call(1) };
    let corrected = events(&record);
    assert_eq!(corrected[1]["finding_info"]["types"], json!(["late_decision_fail_closed"]));
    assert_ne!(corrected[0]["metadata"]["uid"], events(&call(1))[0]["metadata"]["uid"]);
}

#[test]
fn an_action_that_ran_unjudged_alerts() {
    let failure = failure("steps/toolCallRequest", FailureClass::Other, Posture::Proceed);
    let finding = &written(Mapping::default().failure(&failure))[1];
    assert_eq!((&finding["is_alert"], &finding["action"]), (&json!(true), &json!("Allowed")));
    assert_eq!(
        finding["unmapped"]["acs"]["failure"],
        json!({"class": "other", "posture": "fail_open", "reported_by": "observed_agent",
            "detail": "unclassified", "timeout_ms": 5000})
    );
}

#[test]
fn the_deepest_label_and_escaped_names_are_read() {
    let label = json!({"provenance_id": "p", "origin": "a\"\n"});
    let payload = json!({"diff": {"changed": [{"after": {"registration_provenance": label}}]}});
    let record = Record { method: "agbom/changed".to_owned(), ..record(1, "", payload) };
    assert_eq!(events(&record)[0]["enrichments"][0]["data"], label);
}

#[test]
fn the_evaluator_is_in_the_decision_s_metadata_and_an_operator_has_none() {
    let review = json!({"evaluator": "composite", "model_id": "tiny", "confidence": 0.5});
    let reviewed =
        Record { evaluation: serde_json::from_value(review.clone()).unwrap(), ..call(1) };
    assert_eq!(events(&reviewed)[0]["unmapped"]["acs"]["metadata"], review);

    let method = "operator/untaint".to_owned();
    let cleared = &events(&Record { kind: RecordKind::Clearance, method, ..call(1) })[0];
    assert_eq!(cleared["activity_name"], "Clearance");
    assert_eq!(cleared["unmapped"]["acs"].get("metadata"), None);
}

#[test]
fn a_halt_of_all_agents_says_so_and_is_no_finding() {
    let events = events(&Record {
        kind: RecordKind::Halt,
        method: "operator/halt".to_owned(),
        verdict: Verdict::deny("halted", "Halted."),
        agent_id: String::new(),
        principal: String::new(),
        ..call(1)
    });
    assert_eq!((events.len(), &events[0]["app"]["uid"]), (1, &json!("*")));
    let facts = &events[0]["unmapped"]["acs"];
    assert_eq!((&facts["reason_codes"], facts.get("principal")), (&json!(["halted"]), None));
}
