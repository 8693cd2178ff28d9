use acs_core::chain;
use acs_guardian::{Limits, Settings};
use serde_json::json;
use tokio::task::JoinSet;

use crate::harness::{Agent, brief, call, code, key};

#[tokio::test]
async fn a_session_is_its_principals_and_its_agents() {
    let agent = Agent::under("").await;
    let request = agent.request("steps/toolCallRequest", call("t", json!({})));
    let stranger = Agent { key: key("b1"), ..agent.clone() };
    let turned_away = &stranger.send_request(&request).await["result"];
    assert_eq!(
        (brief(turned_away).as_str(), turned_away.get("chain_hash")),
        ("deny key_not_bound", None)
    );
    assert_eq!(agent.with(json!({"agent_id": "other"})).call("t").await, "deny agent_id_not_bound");
    assert_eq!(
        code(&stranger.send("steps/sessionEnd", json!({"reason": "completed"})).await),
        -32000
    );

    let rotated = Agent { key: key("a2"), ..agent.clone() };
    assert_eq!(brief(&rotated.send_request(&request).await["result"]), "allow");
    let on_chain: Vec<_> =
        agent.site.records().iter().map(|record| record.entry.is_some()).collect();
    assert_eq!(on_chain, [false, false, false, true]);
}

#[tokio::test]
async fn a_session_starts_once_and_takes_nothing_after_its_end() {
    let agent = Agent::under("").await;
    assert_eq!(agent.verdict("sessionStart", json!({})).await, "allow");
    assert_eq!(agent.verdict("sessionStart", json!({})).await, "deny session_already_started");
    assert_eq!(agent.call("t").await, "allow");
    assert_eq!(
        agent.verdict("sessionEnd", json!({"reason": "completed", "final_chain_hash": "00"})).await,
        "allow chain_mismatch"
    );
    assert_eq!(agent.call("t").await, "deny session_closed");
    assert_eq!(agent.at_other_guardian("").call("t").await, "deny session_closed");
}

#[tokio::test]
async fn a_session_whose_start_is_denied_can_only_end() {
    let agent =
        Agent::under(r#"deny contains "closed" if input.method == "steps/sessionStart""#).await;
    assert_eq!(agent.verdict("sessionStart", json!({})).await, "deny closed");
    assert_eq!(agent.call("t").await, "deny session_refused");
    assert_eq!(agent.verdict("sessionEnd", json!({"reason": "error"})).await, "allow");
}

#[tokio::test]
async fn a_claimed_head_may_lag_but_must_have_been_one() {
    let agent = Agent::under("").await;
    let head = agent.step("sessionStart", json!({})).await["chain_hash"].take();
    let claiming = |hash| agent.with(json!({"session_state": {"chain_hash": hash}}));
    assert_eq!(claiming(head.clone()).call("t").await, "allow");
    assert_eq!(claiming(head.clone()).call("t").await, "allow");
    assert_eq!(claiming(json!("ab".repeat(32))).call("t").await, "deny chain_mismatch");
    assert_eq!(
        claiming(head).in_new_session().greeted().await.call("t").await,
        "deny chain_mismatch"
    );
}

#[tokio::test]
async fn the_project_stays_where_the_session_began() {
    let agent = Agent::under("").await;
    let delete = |path| call("Bash", json!({"command": format!("rm -rf {path}")}));
    assert_eq!(
        agent.with(json!({"cwd": "/srv/app"})).verdict("toolCallRequest", delete("build")).await,
        "allow"
    );
    let moved =
        agent.with(json!({"x_workspace": {"project_root": "/srv/other", "cwd": "/srv/other"}}));
    assert_eq!(
        moved.verdict("toolCallRequest", delete("build")).await,
        "deny recursive_delete_outside_project"
    );
    assert_eq!(moved.verdict("toolCallRequest", delete("../app/build")).await, "allow");
}

#[tokio::test]
async fn a_session_pushed_out_of_memory_carries_on() {
    let settings = Settings {
        limits: Limits { cached_sessions: 1, ..Limits::default() },
        ..Settings::default()
    };
    let first = Agent::new(r#"deny contains "third" if input.session.step_count == 2"#, settings)
        .greeted()
        .await;
    let second = first.in_new_session().greeted().await;
    for expected in ["allow", "allow", "deny third"] {
        assert_eq!([first.call("t").await, second.call("t").await], [expected; 2]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn concurrent_steps_through_two_guardians_make_one_chain_and_see_each_other() {
    let rules = r#"deny contains "quota" if input.session.step_count >= 25"#;
    let first = Agent::under(rules).await;
    let second = first.at_other_guardian(rules);
    let mut steps = JoinSet::new();
    for _ in 0..40 {
        let request = first.request("steps/toolCallRequest", call("t", json!({})));
        // Both get every request, so each is a replay at one of them.
        for agent in [first.clone(), second.clone()] {
            let request = request.clone();
            steps.spawn(async move { agent.send_request(&request).await });
        }
    }
    let responses = steps.join_all().await;
    let count = |pointer, value: serde_json::Value| {
        responses.iter().filter(|response| response.pointer(pointer) == Some(&value)).count()
    };
    assert_eq!(count("/result/decision", json!("allow")), 25);
    assert_eq!(count("/result/reason_codes", json!(["quota"])), 15);
    assert_eq!(count("/error/code", json!(-32005)), 40);
    let records = first.site.records();
    assert_eq!(records.len(), 40);
    assert!(chain::verify(records.iter().map(|record| record.entry.as_ref().unwrap())).is_ok());
}

#[tokio::test]
async fn a_refusal_ends_at_every_guardian_once_one_has_allowed_the_start() {
    let first = Agent::under(r#"deny contains "no" if input.params.metadata.flag"#).await;
    assert_eq!(
        first.with(json!({"flag": true})).verdict("sessionStart", json!({})).await,
        "deny no"
    );
    assert_eq!(first.at_other_guardian("").verdict("sessionStart", json!({})).await, "allow");
    assert_eq!(first.call("t").await, "allow");
}
