use acs_core::chain;
use acs_core::wire::Response;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::harness::{Agent, call, offer, result_of, text};

fn pointers(value: &Value, at: &str, all: &mut Vec<String>) {
    all.push(at.to_owned());
    match value {
        Value::Object(members) => {
            members.iter().for_each(|(name, value)| pointers(value, &format!("{at}/{name}"), all))
        }
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(index, item)| pointers(item, &format!("{at}/{index}"), all)),
        _ => {}
    }
}

/// The damage is signed, so that it gets past the signature and into everything behind it.
#[test]
fn damaged_requests_get_a_valid_response_and_leave_the_chain_whole() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let agent = runtime
        .block_on(Agent::under(""))
        .with(json!({"turn_id": "t", "cwd": "/p", "session_state": {"chain_hash": "x"}}));
    let id = json!(uuid::Uuid::new_v4());
    let seeds = [
        ("handshake/hello", offer()),
        ("system/ping", json!({"echo": "e"})),
        ("steps/toolCallRequest", call("Bash", json!({"command": "rm -rf x"}))),
        ("steps/toolCallResult", result_of(&id, "ok")),
        ("steps/userMessage", text("hi")),
        (
            "steps/turnStart",
            json!({"turn_id": "t", "parent_turn_id": "t", "triggered_by": "agent_loop"}),
        ),
        ("steps/turnEnd", json!({"turn_id": "t", "outcome": "completed", "step_count": 1})),
        ("steps/preCompact", json!({"entries_to_compact": [id], "triggered_by": "manual"})),
        (
            "protocols/MCP/tools/call",
            json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "t", "arguments": {"cmd": "ls"}}}),
        ),
    ];
    let deep = (0..120).fold(json!(1), |inner, _| json!([inner]));
    let damage = [
        json!(null),
        json!(""),
        json!(-1),
        json!(1e300),
        json!([]),
        json!({}),
        json!("\u{0}é$(\""),
        json!("9999-12-31T23:59:60Z"),
        json!("9".repeat(40_000)),
        deep,
    ];

    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 600,
        ..ProptestConfig::default()
    };
    let cases = (
        prop::sample::select(seeds.to_vec()),
        any::<prop::sample::Index>(),
        prop::sample::select(damage.to_vec()),
    );
    let outcome = TestRunner::new(config).run(&cases, |((method, payload), place, damage)| {
        let (mut request, mut all) = (agent.request(method, payload), Vec::new());
        pointers(&request, "", &mut all);
        all.retain(|pointer| !pointer.is_empty());
        *request.pointer_mut(place.get::<String>(&all)).unwrap() = damage;
        let response = runtime.block_on(agent.send_bytes(agent.sign(&request)));
        prop_assert!(
            !response.to_string().contains("store_failure")
                && !response.to_string().contains("policy_error"),
            "{}",
            response
        );
        prop_assert!(Response::deserialize(&response).is_ok(), "{}", response);
        Ok(())
    });
    outcome.unwrap();
    let records = agent.site.records();
    assert!(
        chain::verify(records.iter().filter_map(|record| record.entry.as_ref())).unwrap().is_some()
    );
}
