use acs_guardian::Settings;
use acs_guardian::rehearsal::{Rehearsal, history};
use acs_guardian::store::{Location, Query, StoreError};
use acs_policy::Policy;
use serde_json::{Value, json};

use crate::harness::{Agent, brief, changed, code, offer, token};

const RULES: &str = r#"
    ids := [part.id | some part in input.session.agbom.components]
    deny contains "banned" if "bad" in ids
    deny contains concat("_", array.concat(["has"], ids)) if input.params.payload.tool"#;

const SWAPS: &str = r#"
    deny contains "new" if input.session.agbom.x_new
    deny contains "banned" if input.session.agbom.components[_].name == "vault-token:prod1""#;

async fn inspected() -> Agent {
    inspected_under(RULES).await
}

async fn inspected_under(rules: &str) -> Agent {
    let agent = Agent::new(rules, Settings::default());
    let profiles = json!(["acs-core", "acs-inspect", "acs-inspect-dynamic"]);
    let mut hello = changed(offer(), "/profiles_supported", profiles);
    let methods = hello["methods_implemented"].as_array_mut().unwrap();
    methods.extend([json!("agbom/snapshot"), json!("agbom/changed")]);
    assert_eq!(agent.send("handshake/hello", hello).await["result"]["negotiated_version"], "0.1.0");
    assert_eq!(agent.verdict("sessionStart", json!({})).await, "allow");
    agent
}

fn server(id: &str, endpoint: &str) -> Value {
    json!({"id": id, "type": "mcp_server", "name": id, "version": "1", "endpoint": endpoint, "mcp_server_fields": {"tools": []}})
}

fn plain(id: &str) -> Value {
    server(id, "https://example.com/mcp")
}

fn listing(components: &[Value]) -> Value {
    json!({"agbom": {"agbom_version": "0.1.0", "agent": {"agent_id": "tester"}, "components": components}})
}

async fn snapshot(agent: &Agent, payload: Value) -> String {
    brief(&agent.send("agbom/snapshot", payload).await["result"])
}

async fn change(agent: &Agent, diff: Value) -> String {
    brief(&agent.send("agbom/changed", json!({"diff": diff})).await["result"])
}

#[tokio::test]
async fn a_denied_change_leaves_the_old_inventory_and_a_replay_agrees() {
    let agent = inspected().await;
    assert_eq!(snapshot(&agent, listing(&[plain("a")])).await, "allow");
    assert_eq!(change(&agent, json!({"added": [plain("bad")]})).await, "deny banned");
    assert_eq!(change(&agent, json!({"added": [plain("a")]})).await, "deny agbom_invalid");
    assert_eq!(agent.call("t").await, "deny has_a");
    assert_eq!(change(&agent, json!({"added": [plain("b")]})).await, "allow");
    assert_eq!(agent.at_other_guardian(RULES).call("t").await, "deny has_a_b");

    let path = agent.site.path();
    let replay = move || {
        let policy =
            Policy::without_pack().with_rego("test.rego", &format!("package acs\n{RULES}"));
        let rehearsal = Rehearsal::new(policy.unwrap(), Settings::default()).unwrap();
        let mut judged = 0;
        history(&Location::from(&path), &Query::default(), |record, case| {
            let verdict = rehearsal.judge(case.unwrap()).verdict;
            assert_eq!(verdict.reason_codes, record.verdict.reason_codes);
            judged += 1;
            Ok::<_, StoreError>(())
        })
        .map(|()| judged)
    };
    assert_eq!(std::thread::spawn(replay).join().unwrap().unwrap(), 7);
}

#[tokio::test]
async fn a_denied_snapshot_refuses_the_session_until_one_is_allowed() {
    let agent = inspected().await;
    let foreign = changed(listing(&[]), "/agbom/agent/agent_id", json!("other"));
    for (payload, verdict) in [
        (listing(&[plain("bad")]), "deny banned"),
        (listing(&[plain("a"), plain("a")]), "deny agbom_invalid"),
        (foreign, "deny agbom_agent_mismatch"),
    ] {
        assert_eq!(snapshot(&agent, payload).await, verdict);
        assert_eq!(agent.call("t").await, "deny session_refused");
        assert_eq!(agent.verdict("sessionStart", json!({})).await, "deny session_refused");
    }
    assert_eq!(snapshot(&agent, listing(&[plain("a")])).await, "allow");
    assert_eq!(agent.call("t").await, "deny has_a");
}

#[tokio::test]
async fn rules_about_the_inventory_are_not_escaped_by_sending_none() {
    let agent = inspected().await;
    assert_eq!(code(&agent.send("agbom/snapshot", json!({})).await), -32602);
    assert_eq!(change(&agent, json!({"added": [plain("a")]})).await, "deny agbom_missing");
    assert_eq!(agent.call("t").await, "deny agbom_missing has");
    let refusal = agent.in_new_session().send("handshake/hello", offer()).await;
    assert_eq!(refusal["error"]["data"]["reason"], "profile_required");
}

#[tokio::test]
async fn a_component_with_a_secret_is_kept_without_it_and_can_still_be_changed() {
    let agent = inspected().await;
    let before = server("a", &format!("https://ann:{0}@[::1]/mcp?token={0}", token()));
    assert_eq!(snapshot(&agent, listing(std::slice::from_ref(&before))).await, "allow");
    let after = changed(before.clone(), "/version", json!("2"));
    let diff =
        json!({"changed": [{"id": "a", "type": "mcp_server", "before": before, "after": after}]});
    assert_eq!(change(&agent.at_other_guardian(RULES), diff).await, "allow");
    assert!(!agent.site.holds(&token()));
}

#[tokio::test]
async fn redaction_neither_renames_nor_merges_components() {
    let agent = inspected_under(SWAPS).await;
    assert_eq!(snapshot(&agent, listing(&[plain("vault-token:prod1")])).await, "deny banned");
    let twin = token().replace("Ue3", "Ue4");
    let ids = ["token:reader", "token:reader2", &token(), &twin];
    assert_eq!(snapshot(&agent, listing(&ids.map(plain))).await, "allow");
    assert_eq!(
        change(&agent, json!({"removed": [{"id": twin, "type": "mcp_server"}]})).await,
        "allow"
    );
    assert!(!agent.site.holds(&token()));
}

#[tokio::test]
async fn what_is_new_is_measured_against_the_first_inventory_as_it_was_received() {
    let agent = inspected_under(SWAPS).await;
    let [before, after] = ["srvA1234/mcp", "srvA1234/../../other"]
        .map(|rest| server("a", &format!("https://example.com/auth/token={rest}")));
    let first = listing(&[before.clone(), plain("b")]);
    assert_eq!(snapshot(&agent, first.clone()).await, "allow");
    let swap = json!({"id": "a", "type": "mcp_server", "before": before, "after": after});
    assert_eq!(change(&agent, json!({"changed": [swap]})).await, "deny new");
    assert_eq!(
        change(&agent, json!({"removed": [{"id": "b", "type": "mcp_server"}]})).await,
        "allow"
    );
    assert_eq!(snapshot(&agent, listing(&[after])).await, "deny new");
    assert_eq!(snapshot(&agent.at_other_guardian(SWAPS), first).await, "allow");
    assert!(!agent.site.holds("srvA1234"));
}

#[tokio::test]
async fn a_large_inventory_is_stored_once_and_traced_with_its_true_size() {
    let agent = inspected().await;
    let components = Vec::from_iter((0..800).map(|number| plain(&format!("server-{number}"))));
    assert_eq!(snapshot(&agent, listing(&components)).await, "allow");
    for _ in 0..2 {
        assert_eq!(change(&agent, json!({"added": []})).await, "allow");
    }
    agent.guardian.close().await;
    let copies = "SELECT count(*) FROM memos WHERE value LIKE '%server-799%'";
    let store = rusqlite::Connection::open(agent.site.path()).unwrap();
    assert_eq!(store.query_row(copies, [], |row| row.get(0)), Ok(1));
    assert_eq!(agent.site.events()[1]["unmapped"]["acs"]["agbom_component_count"], 800);
}

#[tokio::test]
async fn a_skills_declared_capabilities_are_held_against_its_tools() {
    let agent = inspected_under("").await;
    let tool = |id: &str, capability: &str| json!({"id": id, "type": "tool", "name": id, "version": "1", "provider": "Example", "tool_fields": {"capability": capability}});
    let web = changed(plain("web"), "/mcp_server_fields/tools", json!(["get"]));
    let components = [tool("cat", "filesystem.read"), tool("get", "network.egress"), web];
    assert_eq!(snapshot(&agent, listing(&components)).await, "allow");

    let (both, differs) =
        (json!({"tools": ["cat"], "mcp_servers": ["web"]}), "allow skill_capabilities_mismatch");
    for (declared, composition, expected) in [
        (json!(["network.egress", "filesystem.read"]), both.clone(), "allow"),
        (json!(["filesystem.read"]), both, differs),
        (json!(["filesystem.read", "process.execute"]), json!({"tools": ["cat"]}), differs),
        (json!(["process.execute"]), json!({}), "allow"),
    ] {
        let definition = json!({"digest": {"algorithm": "sha-256", "value": "1"}});
        let skill = json!({"skill_id": "s", "definition": definition, "declared_capabilities": declared, "composition": composition});
        assert_eq!(agent.verdict("skillRegister", skill).await, expected);
    }
}
