//! Asks: one for a call, however often it is seen.

use serde_json::json;

use super::*;
use crate::office::approver;

fn office_with(rules: &str) -> Office {
    let home = with_rules(rules);
    Office { token: approver(&home, &["ann"]), server: home.serve(), home }
}

/// What Claude Code's hook says of a call.
fn hook(office: &Office, id: &str, tool: &str, arguments: Value) -> String {
    let event = json!({
        "hook_event_name": "PreToolUse", "session_id": "s", "tool_use_id": id,
        "tool_name": tool, "tool_input": arguments,
    });
    office.home.succeed(&["hook", "claude-code"], &event.to_string())
}

/// The call as Claude Code then sends it.
fn with_id(mut call: Value, id: &str) -> Value {
    call["params"]["_meta"] = json!({"claudecode/toolUseId": id});
    call
}

fn assert_asks(it: &mut Proxied, request: Value) {
    assert!(reason(&it.refused(request)).contains("acs approvals approve"));
}

#[test]
fn an_ask_is_refused_until_it_is_approved_and_then_passes_once_with_all_its_rounds() {
    let office = office_with(
        r#"ask contains "refund" if input.facts.tool.name == "refund"
        modify contains {"rule": "cap", "parameter_overrides": {"amount": 1000}} if input.facts.tool"#,
    );
    let mut it = Proxied::new(&office.home, &[]);
    let refund = |id| modern(call(id, "refund", json!({"amount": 5000})));
    it.refused(refund(1));
    approve(&office, &it.refused(refund(2)));
    assert_eq!(it.up(&refund(3))["params"]["arguments"]["amount"], 1000);
    it.down(&result(3, json!({"resultType": "input_required", "requestState": "s"})));

    let next_round = |id, state: &str| {
        let mut request = refund(id);
        request["params"]["requestState"] = state.into();
        request
    };
    assert!(reason(&it.refused(next_round(4, "other"))).contains("needs approval"));
    assert_eq!(it.up(&next_round(5, "s"))["params"]["arguments"]["amount"], 1000);
    assert_eq!(it.down(&result(5, text("done")))["result"], text("done"));
    assert!(reason(&it.refused(next_round(6, "s"))).contains("needs approval"));
    assert!(reason(&it.refused(refund(7))).contains("needs approval"));
    office.assert_sound();
}

#[test]
fn each_round_of_an_approved_call_is_judged_and_only_a_new_question_is_put() {
    let office = office_with(
        r#"tool := input.facts.tool.name
        params := input.params.payload.params
        ask contains {"rule": "pay", "approver": "ann"} if tool == "pay"
        defer contains "window" if tool == "deploy"
        modify contains {"rule": "cap", "parameter_overrides": {"amount": 1}} if tool
        deny contains "no_eve" if { tool; params.inputResponses.a.content.to == "eve" }
        ask contains "stranger" if { tool; params.inputResponses.a.content.to == "bob" }"#,
    );
    let mut it = Proxied::new(&office.home, &[]);
    let unfinished = || json!({"resultType": "input_required", "requestState": "s"});
    for tool in ["pay", "deploy"] {
        let first = modern(call(1, tool, json!({"amount": 9})));
        let next = |to: &str| {
            let mut next = first.clone();
            next["params"]["requestState"] = "s".into();
            next["params"]["inputResponses"] =
                json!({"a": {"action": "accept", "content": {"to": to}}});
            next
        };
        for (to, objection) in [("eve", "no_eve"), ("bob", "stranger")] {
            approve(&office, &it.refused(&first));
            it.ask(&first, unfinished());
            let waiting = office.pending().len();
            for _ in 0..2 {
                assert_eq!(it.up(&next("ann"))["params"]["arguments"]["amount"], 1);
                it.down(&result(1, unfinished()));
            }
            assert_eq!(office.pending().len(), waiting);
            assert!(reason(&it.refused(next(to))).contains(objection));
        }
    }
}

#[test]
fn an_approval_of_one_rounds_answers_does_not_cover_the_next() {
    let office = office_with(
        r#"ask contains "pay" if input.facts.tool.name == "pay"
        ask contains "stranger" if input.params.payload.params.inputResponses.a.content.to != "ann""#,
    );
    let mut it = Proxied::new(&office.home, &[]);
    let unfinished = || json!({"resultType": "input_required", "requestState": "s"});
    let first = modern(call(1, "pay", json!({})));
    let next = |to: &str| {
        let mut next = first.clone();
        next["params"]["requestState"] = "s".into();
        next["params"]["inputResponses"] =
            json!({"a": {"action": "accept", "content": {"to": to}}});
        next
    };
    for round in [first.clone(), next("bob")] {
        approve(&office, &it.refused(&round));
        it.ask(&round, unfinished());
    }
    assert!(reason(&it.refused(next("eve"))).contains("stranger"));
    assert_eq!(it.ask(&next("ann"), text("paid"))["result"], text("paid"));
}

#[test]
fn what_a_hook_has_asked_is_not_asked_again() {
    let office = office_with(
        r#"ask contains "refund" if input.facts.tool.name == "mcp__shop__refund"
        ask contains {"rule": "pay", "approver": "ann"} if input.facts.tool.name == "mcp__shop__pay"
        ask contains "proxied" if input.params.payload.params.arguments.amount == 2"#,
    );
    let hook = |id, tool, amount: u32| hook(&office, id, tool, json!({"amount": amount}));
    let proxied = |id, tool, amount: u32| with_id(call(1, tool, json!({"amount": amount})), id);
    let mut it = Proxied::new(&office.home, &["--name", "shop"]);
    approve(&office, &json!({"error": {"message": hook("d", "mcp__shop__pay", 1)}}));
    assert_eq!(hook("e", "mcp__shop__pay", 1), "");
    it.ask(&proxied("e", "pay", 1), text("paid"));
    assert!(office.pending().is_empty());

    assert!(hook("a", "mcp__shop__refund", 1).contains(r#""ask""#));
    assert_asks(&mut it, proxied("b", "refund", 1));
    assert_asks(&mut it, proxied("a", "refund", 3));
    assert_asks(&mut it, call(1, "refund", json!({"amount": 1})));
    it.ask(&proxied("a", "refund", 1), text("refunded"));
    assert_asks(&mut it, proxied("a", "refund", 1));

    // The hook did not put this question.
    hook("c", "mcp__shop__refund", 2);
    assert_asks(&mut it, proxied("c", "refund", 2));
}

#[test]
fn an_approval_at_a_hook_is_for_one_server() {
    let office = office_with(
        r#"ask contains {"rule": "pay", "approver": "ann"} if endswith(input.facts.tool.name, "pay")"#,
    );
    let approve_at_hook = |id, tool, arguments: Value| {
        approve(
            &office,
            &json!({"error": {"message": hook(&office, "first", tool, arguments.clone())}}),
        );
        assert_eq!(hook(&office, id, tool, arguments), "");
    };
    let [mut shop, mut bank, mut unnamed] = [&["--name", "shop"][..], &["--name", "bank"], &[]]
        .map(|flags| Proxied::new(&office.home, flags));
    let pay = || call(1, "pay", json!({}));
    approve_at_hook("a", "mcp__shop__pay", json!({}));
    assert_asks(&mut bank, pay());
    assert_asks(&mut bank, with_id(pay(), "a"));
    assert_asks(&mut unnamed, pay());
    assert_asks(&mut unnamed, with_id(pay(), "b"));
    assert_asks(&mut shop, with_id(pay(), "b"));
    shop.ask(&pay(), text("paid"));
    approve_at_hook("c", "mcp__shop__pay", json!({}));
    unnamed.ask(&with_id(pay(), "c"), text("paid"));

    let uri = "file:///shop/.env";
    let read = with_id(request(2, "resources/read", json!({"uri": uri})), "d");
    for reader in ["read_mcp_resource", "ReadMcpResourceTool"] {
        let asked = hook(&office, "d", reader, json!({"server": "shop", "uri": uri}));
        assert!(asked.contains("secret_read"), "{reader}");
        assert_asks(&mut bank, read.clone());
        shop.ask(&read, json!({"contents": []}));
    }
}
