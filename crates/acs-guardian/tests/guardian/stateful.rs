use serde_json::{Value, json};

use crate::harness::{Agent, brief, call, changed, code, offer, result_of, text};

fn intent(tools: &[&str]) -> Value {
    let parsed: Vec<_> = tools.iter().map(|tool| json!({"tool": tool})).collect();
    json!({"raw": "do it", "parsed": parsed, "parser_provenance": {"provenance_id": "p", "origin": "user_input"}, "scope_mode": "strict"})
}

const HOLD_TO_INTENT: &str = r#"deny contains "outside" if input.session.call_in_intent == false"#;

#[tokio::test]
async fn the_first_intent_wins() {
    let agent = Agent::under(HOLD_TO_INTENT).await;
    let trigger = |intent| json!({"trigger_type": "user_message", "intent": intent});
    assert_eq!(agent.verdict("agentTrigger", trigger(intent(&["read", "list"]))).await, "allow");
    let agent = agent.at_other_guardian(HOLD_TO_INTENT);
    assert_eq!(agent.verdict("agentTrigger", trigger(intent(&["list", "read"]))).await, "allow");
    assert_eq!(
        agent.verdict("agentTrigger", trigger(intent(&["read", "list", "pay"]))).await,
        "deny intent_immutable"
    );
    assert_eq!(
        [agent.call("read").await, agent.call("pay").await],
        ["allow", "deny outside_intent ibac_capability_mismatch outside"]
    );

    let late = agent.in_new_session().greeted().await;
    late.step("agentTrigger", json!({"trigger_type": "scheduled"})).await;
    assert_eq!(
        late.verdict("agentTrigger", trigger(intent(&["pay"]))).await,
        "deny intent_immutable"
    );
}

#[tokio::test]
async fn an_intent_comes_from_the_user_in_the_sessions_mode() {
    let planted = changed(intent(&["pay"]), "/parser_provenance/origin", json!("tool_output"));
    assert_eq!(
        Agent::under("").await.verdict("sessionStart", json!({"intent": planted})).await,
        "deny intent_not_from_user"
    );
    let start = json!({"intent": intent(&["pay"]), "policy_mode": "permissive"});
    assert_eq!(
        Agent::under("").await.verdict("sessionStart", start).await,
        "deny scope_mode_mismatch"
    );
    assert_eq!(
        code(
            &Agent::under("")
                .await
                .send("steps/sessionStart", json!({"intent": {"parsed": []}}))
                .await
        ),
        -32602
    );
}

#[tokio::test]
async fn turns_nest_and_a_denied_turn_takes_no_steps() {
    let rules = r#"
        deny contains "no_loops" if input.params.payload.triggered_by == "agent_loop"
        deny contains "long_turn" if { input.method == "steps/userMessage"; input.session.turn.step_count >= 2 }"#;
    let agent = Agent::under(rules).await;
    let during = |turn| agent.with(json!({"turn_id": turn}));
    let end = |turn, outcome| json!({"turn_id": turn, "outcome": outcome});
    assert_eq!(during("unstarted").call("t").await, "allow");
    assert_eq!(
        during("a")
            .verdict("turnStart", json!({"turn_id": "a", "triggered_by": "user_message"}))
            .await,
        "allow"
    );
    assert_eq!(during("a").verdict("userMessage", text("hi")).await, "allow");
    assert_eq!(agent.call("t").await, "allow turn_mismatch");
    assert_eq!(during("a").verdict("userMessage", text("hi")).await, "deny long_turn");

    let inner = json!({"turn_id": "b", "parent_turn_id": "a", "triggered_by": "agent_loop"});
    assert_eq!(during("b").verdict("turnStart", inner).await, "deny no_loops");
    assert_eq!([during("b").call("t").await, agent.call("t").await], ["deny turn_denied"; 2]);
    assert_eq!(
        during("b").verdict("turnEnd", end("b", "completed")).await,
        "allow turn_outcome_mismatch"
    );
    assert_eq!(during("a").call("t").await, "allow");
    assert_eq!(during("a").verdict("turnEnd", end("z", "completed")).await, "allow turn_mismatch");
    assert_eq!(
        during("c")
            .verdict("turnStart", json!({"turn_id": "c", "triggered_by": "user_message"}))
            .await,
        "allow turn_not_ended"
    );
    assert_eq!(during("c").verdict("turnEnd", end("c", "completed")).await, "allow");
    assert_eq!(agent.site.records()[3].turn_id.as_deref(), Some("a"));
}

#[tokio::test]
async fn a_result_is_paired_with_its_call() {
    let rules = r#"deny contains "no" if { input.method == "steps/toolCallRequest"; input.params.payload.tool.name == "no" }"#;
    let agent = Agent::under(rules).await;
    let id_of = async |hook, payload| agent.step(hook, payload).await["request_id"].take();
    let (allowed, denied) = (
        id_of("toolCallRequest", call("t", json!({}))).await,
        id_of("toolCallRequest", call("no", json!({}))).await,
    );
    assert_eq!(agent.verdict("toolCallResult", result_of(&allowed, "ok")).await, "allow");
    assert_eq!(
        agent.verdict("toolCallResult", result_of(&denied, "ok")).await,
        "allow result_of_stopped_call"
    );
    assert_eq!(
        agent
            .verdict("toolCallResult", result_of(&id_of("userMessage", text("hi")).await, "ok"))
            .await,
        "allow request_ref_unresolved"
    );

    let strict = r#"deny contains "orphan" if "request_ref_unresolved" in input.session.findings"#;
    let other = agent.at_other_guardian(strict).in_new_session().greeted().await;
    assert_eq!(
        other.verdict("toolCallResult", result_of(&allowed, "ok")).await,
        "deny request_ref_unresolved orphan"
    );
}

#[tokio::test]
async fn wrapped_mcp_is_judged_and_paired_in_both_directions() {
    let agent = Agent::under("").await;
    let send =
        async |message| brief(&agent.send("protocols/MCP/tools/call", message).await["result"]);
    let run = |command| json!({"jsonrpc": "2.0", "id": 0, "method": "tools/call", "params": {"name": "sh", "arguments": {"command": command}}});
    let reply = json!({"jsonrpc": "2.0", "id": 0, "result": {"content": [{"type": "text", "text": crate::harness::token()}]}});
    assert_eq!(send(run("rm -rf ~")).await, "deny recursive_delete_outside_project");
    assert_eq!(send(run("ls")).await, "allow");
    assert_eq!(send(run("ls")).await, "allow mcp_call_pending");
    assert_eq!(send(reply.clone()).await, "modify secret_redacted");
    assert_eq!(send(reply).await, "modify mcp_call_not_open secret_redacted");
}

#[tokio::test]
async fn a_compaction_is_announced_and_then_reported_as_announced() {
    let agent = Agent::under("").await;
    let old = agent.step("userMessage", text("old")).await;
    let said = agent.step("userMessage", text("hi")).await;
    let before = |ids| json!({"entries_to_compact": ids, "triggered_by": "manual"});
    let after = |ids, head: &Value| {
        let summary = json!({"value": "s", "provenance": {"provenance_id": "s", "origin": "agent_generated"}});
        json!({"summary": summary, "entries_compacted": ids, "pre_compact_chain_hash": head, "post_compact_chain_hash": "0".repeat(64)})
    };
    let ids = json!([said["request_id"]]);
    assert_eq!(agent.verdict("preCompact", before(ids.clone())).await, "allow");
    let done = agent.step("postCompact", after(ids.clone(), &said["chain_hash"])).await;
    assert_eq!(brief(&done), "allow");
    assert_eq!(
        agent.verdict("postCompact", after(ids.clone(), &done["chain_hash"])).await,
        "allow compaction_not_announced"
    );

    assert_eq!(
        agent.verdict("preCompact", before(json!(["nothing"]))).await,
        "allow compaction_entry_unknown"
    );
    let wrong =
        changed(after(ids, &old["chain_hash"]), "/summary/provenance/origin", json!("user_input"));
    assert_eq!(
        agent.verdict("postCompact", wrong).await,
        "allow compaction_entries_mismatch chain_mismatch summary_origin_invalid"
    );
}

#[tokio::test]
async fn a_subagent_gets_a_new_session_and_at_most_its_parents_intent() {
    let parent = Agent::under(HOLD_TO_INTENT).await;
    let step = parent.step("sessionStart", json!({"intent": intent(&["read", "pay"])})).await["request_id"].take();
    let spawn = async |child: &Agent, derivation, intent: Option<Value>| {
        let mut start = json!({"subagent_session_id": child.session, "parent_session_id": parent.session, "parent_step_id": step, "intent_derivation": derivation});
        start
            .as_object_mut()
            .unwrap()
            .extend(intent.map(|intent| ("subagent_intent".to_owned(), intent)));
        parent.verdict("subagentStart", start).await
    };
    let mut derived = intent(&["read"]);
    derived["parser_provenance"] =
        json!({"provenance_id": "d", "origin": "agent_generated", "derived_from": [step]});
    for (derivation, intent, expected) in [
        ("inherit_full", None, "allow"),
        ("inherit_full", Some(intent(&["read"])), "deny subagent_intent_invalid"),
        ("inherit_subset", Some(intent(&["read", "mail"])), "deny subagent_intent_widened"),
        (
            "fresh",
            Some(changed(intent(&["read"]), "/scope_mode", json!("permissive"))),
            "deny subagent_intent_widened",
        ),
        ("fresh", Some(derived.clone()), "deny subagent_intent_invalid"),
        ("derived_from_parent", Some(intent(&["read"])), "deny subagent_intent_invalid"),
        ("derived_from_parent", Some(derived), "allow"),
    ] {
        let child = parent.in_new_session();
        assert_eq!(spawn(&child, derivation, intent).await, expected, "{derivation}");
        assert_eq!(
            child.send("handshake/hello", offer()).await.get("result").is_some(),
            expected == "allow"
        );
    }

    let child = parent.in_new_session();
    assert_eq!(spawn(&child, "inherit_subset", Some(intent(&["read"]))).await, "allow");
    let child = child.greeted().await;
    assert_eq!(
        [child.call("read").await, child.call("pay").await],
        ["allow", "deny outside_intent ibac_capability_mismatch outside"]
    );
    assert_eq!(
        [spawn(&child, "inherit_full", None).await, spawn(&parent, "inherit_full", None).await],
        ["deny subagent_session_reused"; 2]
    );

    let head = child.step("sessionEnd", json!({"reason": "completed"})).await["chain_hash"].take();
    let stop = json!({"subagent_session_id": child.session, "outcome": "completed", "final_chain_hash": head});
    assert_eq!(parent.verdict("subagentStop", stop.clone()).await, "allow");
    assert_eq!(
        parent
            .verdict(
                "subagentStop",
                changed(stop.clone(), "/final_chain_hash", json!("0".repeat(64)))
            )
            .await,
        "allow chain_mismatch"
    );
    assert_eq!(
        parent
            .verdict(
                "subagentStop",
                changed(stop, "/subagent_session_id", json!(uuid::Uuid::new_v4()))
            )
            .await,
        "allow subagent_unknown"
    );
}

#[tokio::test]
async fn only_an_approved_digest_loads_and_only_where_it_was_declared() {
    let rules = r#"deny contains "greedy" if { input.method == "steps/skillRegister"; "root" in input.params.payload.declared_capabilities }"#;
    let registrar = Agent::under(rules).await;
    let digest = |value| json!({"algorithm": "sha-256", "value": value});
    for (skill, needs, loads, expected) in [
        ("a", "read", "b", "allow"),
        ("b", "read", "", "allow"),
        ("c", "read", "", "allow"),
        ("d", "root", "", "deny greedy"),
    ] {
        let register = json!({"skill_id": skill, "definition": {"digest": digest("1")}, "declared_capabilities": [needs], "composition": {"composed_skills": [loads]}});
        assert_eq!(registrar.verdict("skillRegister", register).await, expected);
    }

    let agent = registrar.at_other_guardian("").in_new_session().greeted().await;
    let load = |path: &[&str], value, trigger| {
        let load_path: Vec<_> = path.iter().map(|skill| json!({"skill_id": skill})).collect();
        json!({"skill_id": path.last(), "digest": digest(value), "digest_verified": true, "load_trigger": trigger, "load_path": load_path})
    };
    for (payload, expected) in [
        (load(&["a", "b"], "1", "skill_composition"), "deny skill_composition_violation"),
        (load(&["a"], "2", "user"), "deny skill_not_approved"),
        (load(&["d"], "1", "user"), "deny skill_denied"),
        (load(&["a"], "1", "user"), "allow"),
        (load(&["a", "b"], "1", "skill_composition"), "allow"),
        (load(&["a", "c"], "1", "skill_composition"), "deny skill_composition_violation"),
        (load(&["b"], "1", "skill_composition"), "deny skill_load_path_invalid"),
        (
            changed(load(&["a"], "1", "user"), "/skill_id", json!("b")),
            "deny skill_load_path_invalid",
        ),
    ] {
        assert_eq!(agent.verdict("skillLoad", payload.clone()).await, expected, "{payload}");
    }
    let unload = json!({"skill_id": "a", "reason": "explicit_unload"});
    assert_eq!(
        [
            agent.verdict("skillUnload", unload.clone()).await,
            agent.verdict("skillUnload", unload).await
        ],
        ["allow", "allow skill_not_loaded"]
    );

    let stranger =
        Agent { key: crate::harness::key("b1"), ..agent.in_new_session() }.greeted().await;
    assert_eq!(
        stranger.verdict("skillLoad", load(&["a"], "1", "user")).await,
        "deny skill_not_approved"
    );
}
