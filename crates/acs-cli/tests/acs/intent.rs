//! Holding calls to a session's intent, and extending that.

use acs_client::wire::{AgentTrigger, Decision, EndReason, SessionStart, ToolCallRequest};
use serde_json::{Value, json};

use crate::halts::subagent;
use crate::office::{Agent, Office, answer, brief, held};

const OUTSIDE: &str = "outside_intent ibac_capability_mismatch";

fn office() -> Office {
    let mut office = Office::new("");
    let tools = "[tools.mail]\neffect = \"send-external\"\ndestination_args = [\"to\"]";
    office.restart(|office| std::fs::write(office.home.path("policy/tools.toml"), tools).unwrap());
    office
}

fn intent(mode: &str, recipients: &[&str]) -> Value {
    let parsed: Vec<_> =
        recipients.iter().map(|to| json!({"tool": "mail", "resource": to})).collect();
    json!({"parsed": parsed, "scope_mode": mode, "parser_provenance": {"provenance_id": "p", "origin": "user_input"}})
}

fn start(office: &Office, intent: Value) -> Agent {
    let start =
        SessionStart { intent: serde_json::from_value(intent).unwrap(), ..SessionStart::default() };
    Agent::start(office.home.config(), office.server.transport(), start).unwrap()
}

fn mail(to: &str, body: &str) -> ToolCallRequest {
    ToolCallRequest::new("mail", [("to", json!(to)), ("body", json!(body))])
}

#[test]
fn the_mode_says_what_comes_of_a_call_outside_the_intent() {
    let office = office();
    for (mode, decision) in [("strict", "deny"), ("moderate", "ask"), ("permissive", "allow")] {
        let agent = start(&office, intent(mode, &["a@example.com"]));
        assert_eq!(brief(agent.guard(mail("a@example.com", "Hi"))), "allow");
        let outside = agent.guard(mail("b@example.com", "Hi"));
        let verdict = &answer(&outside).verdict;
        let wanted = json!({"tool": "mail", "resource": "b@example.com"});
        assert_eq!(verdict.policy_data["requested_capability"], wanted);
        assert_eq!(verdict.policy_data["closest_match_in_intent"]["resource"], "a@example.com");
        if let Decision::Ask { ask_details, .. } = &verdict.decision {
            assert_eq!(
                json!(ask_details.intent_extension),
                json!({"capabilities": [wanted], "scope": "this_request"})
            );
        }
        assert_eq!(brief(outside), format!("{decision} {OUTSIDE}"));
    }
}

#[test]
fn a_grant_extends_the_intent_for_one_request_or_for_the_session() {
    let office = office();
    let declared = intent("moderate", &["a@example.com"]);
    let agent = start(&office, declared.clone());
    office.approve(&held(agent.guard(mail("b@example.com", "One"))));
    assert!(agent.guard(mail("b@example.com", "One")).is_ok());

    let asked = agent.guard(mail("b@example.com", "Two"));
    let (step, id) = (answer(&asked).request_id.clone(), held(asked));
    office.ann(&["approvals", "approve", &id, "--scope", "session"]).unwrap();
    assert_eq!(brief(agent.guard(mail("b@example.com", "Three"))), "allow");
    assert_eq!(brief(agent.guard(mail("c@example.com", "Four"))), format!("ask {OUTSIDE}"));

    let entries: Vec<_> =
        office.records("approval").iter().map(|record| record["entry"].clone()).collect();
    assert!(entries[0].is_null());
    assert_eq!(
        (&entries[1]["step_type"], &entries[1]["step_id"]),
        (&json!("intent_extension"), &json!(step))
    );
    assert_eq!(entries[1]["approver"]["id"], "ann");
    let provenance = json!({"provenance_id": format!("approval:{id}"), "origin": "user_input", "source_id": "ann"});
    assert_eq!(entries[1]["intent_extension"]["provenance"], provenance);

    let trigger = |intent: Value| -> AgentTrigger {
        serde_json::from_value(
            json!({"trigger_type": "user_message", "trigger_source": {}, "intent": intent}),
        )
        .unwrap()
    };
    assert_eq!(brief(agent.guard(trigger(declared))), "allow");
    assert_eq!(
        brief(agent.guard(trigger(intent("moderate", &["c@example.com"])))),
        "deny intent_immutable"
    );

    office
        .ann(&[
            "approvals",
            "approve",
            &held(agent.guard(mail("c@example.com", "Four"))),
            "--scope",
            "session",
        ])
        .unwrap();
    agent.end(EndReason::Completed).unwrap();
    assert!(office.home.log(&[]).pop().unwrap()["verdict"]["reason_codes"].is_null());
    office.assert_sound();
}

#[test]
fn a_subagent_cannot_be_granted_more_for_good_than_its_parent_has() {
    let office = office();
    let parent = start(&office, intent("moderate", &["a@example.com", "b@example.com"]));
    let wider = subagent(&office, &parent, intent("moderate", &["c@example.com"]));
    assert_eq!(wider.err().unwrap(), "deny subagent_intent_widened");

    let child = subagent(&office, &parent, intent("moderate", &["a@example.com"])).unwrap();
    let for_the_session = |to| {
        office.ann(&[
            "approvals",
            "approve",
            &held(child.guard(mail(to, "Hi"))),
            "--scope",
            "session",
        ])
    };
    assert!(for_the_session("b@example.com").unwrap().contains("now includes"));
    assert!(for_the_session("c@example.com").unwrap_err().contains("wider than its parent's"));
}

#[test]
fn an_ask_that_another_rule_leads_still_names_all_that_is_outside_the_intent() {
    let office = office();
    let agent = start(&office, intent("moderate", &["a@example.com"]));
    let production = Some(acs_client::wire::Environment::Production);
    let both = ToolCallRequest::new("mail", [("to", json!(["b@example.com", "c@example.com"]))]);
    let shown = office
        .show(&held(office.resume(&agent, |config| config.environment = production).guard(both)));
    assert!(
        shown["reason"].as_str().unwrap().contains("`mail b@example.com`, `mail c@example.com`")
    );
    assert_eq!(shown["intent_extension"]["capabilities"].as_array().unwrap().len(), 2);
    let paid = office.show(&held(agent.guard(ToolCallRequest::new("pay", [("sum", json!(1))]))));
    assert_eq!(
        (&paid["approver"], &paid["intent_extension"]["capabilities"]),
        (&json!("finance"), &json!([{"tool": "pay"}]))
    );
}

#[test]
fn a_strict_sessions_intent_is_never_extended() {
    let rule = r#"package acs
        ask contains {"rule": "widen", "intent_extension": {"capabilities": [{"tool": "mail"}], "scope": "session"}} if {
            input.params.payload.arguments.body.value == "Widen"
        }"#;
    let mut office = office();
    office.restart(|office| std::fs::write(office.home.path("policy/widen.rego"), rule).unwrap());
    let agent = start(&office, intent("strict", &["a@example.com"]));
    office.approve(&held(agent.guard(mail("a@example.com", "Widen"))));
    assert!(agent.guard(mail("a@example.com", "Widen")).is_ok());
    assert_eq!(brief(agent.guard(mail("b@example.com", "Hi"))), format!("deny {OUTSIDE}"));
}
