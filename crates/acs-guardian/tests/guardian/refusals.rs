use acs_core::signing::{HmacKey, sign};
use acs_core::wire::Timestamp;
use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::harness::{Agent, brief, call, changed, code, token};

const CALL: &str = "steps/toolCallRequest";

#[tokio::test]
async fn each_bad_message_gets_its_error_and_changes_nothing() {
    let agent = Agent::under("").await;
    let good = agent.request(CALL, call("t", json!({})));
    let signed_with = |pointer, value| agent.sign(&changed(good.clone(), pointer, value));
    let at = |seconds| {
        json!(Timestamp::from(jiff::Timestamp::now() + SignedDuration::from_secs(seconds)))
    };
    let signed = String::from_utf8(agent.sign(&good)).unwrap();
    let cases: Vec<(&str, Vec<u8>, i64, bool)> = vec![
        ("empty", vec![], -32700, false),
        ("not UTF-8", vec![b'"', 0xff, b'"'], -32700, false),
        ("duplicate member", signed.replacen('{', r#"{"id":8,"#, 1).into(), -32700, false),
        (
            "unsafe integer",
            signed.replace(r#""id":7"#, r#""id":9007199254740993"#).into(),
            -32700,
            false,
        ),
        ("too deep", "[".repeat(100_000).into(), -32600, false),
        ("too large", vec![b' '; (16 << 20) + 1], -32600, false),
        ("not an object", b"5".into(), -32600, false),
        ("empty batch", b"[]".into(), -32600, false),
        ("too many values", format!("{{\"a\":[{}", "1,".repeat(1 << 20)).into(), -32600, false),
        ("long batch", json!(vec![1; 257]).to_string().into(), -32600, false),
        ("JSON-RPC 1", signed_with("/jsonrpc", json!("1.0")), -32600, true),
        ("notification", signed_with("/id", json!(null)), -32600, true),
        ("request id", signed_with("/params/request_id", json!("7")), -32600, true),
        ("unsigned", good.to_string().into(), -32004, false),
        (
            "unknown key",
            sign(&good, &HmacKey::new("zz", "a1".repeat(32).as_bytes()).unwrap(), &agent.session),
            -32004,
            false,
        ),
        ("malformed signature", signed.replace("HMAC-SHA256", "none").into(), -32004, false),
        ("altered", signed.replace(r#""name":"t""#, r#""name":"u""#).into(), -32004, true),
        ("stale", signed_with("/params/timestamp", at(-310)), -32006, true),
        ("early", signed_with("/params/timestamp", at(310)), -32006, true),
        ("other major version", signed_with("/params/acs_version", json!("1.0.0")), -32001, true),
        ("undefined method", signed_with("/method", json!("steps/teleport")), -32601, true),
    ];
    for (name, message, expected, is_signed) in cases {
        let response = agent.send_bytes(message).await;
        assert_eq!(
            (code(&response), agent.verifies(&response)),
            (expected, is_signed),
            "{name}: {response}"
        );
    }
    assert!(agent.site.records().is_empty());
    // None of them used up the request's id or nonce.
    assert_eq!(brief(&agent.send_request(&good).await["result"]), "allow");
}

#[tokio::test]
async fn an_invalid_payload_is_refused_by_its_path_without_quoting_it() {
    let agent = Agent::under("").await;
    let error = &agent
        .send(CALL, json!({"tool": {"name": "t"}, "arguments": {"auth": token()}}))
        .await["error"];
    assert_eq!(
        (&error["code"], &error["data"]["path"]),
        (&json!(-32602), &json!("/params/payload/arguments/auth"))
    );
    assert!(!error.to_string().contains(&token()));
    assert_eq!(
        code(
            &agent
                .send(
                    "protocols/MCP/tools/call",
                    json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
                )
                .await
        ),
        -32602
    );
    assert!(agent.site.records().is_empty());
}

#[tokio::test]
async fn a_request_refused_within_its_session_cannot_be_sent_again() {
    let agent = Agent::under("").await;
    for (request, expected) in [
        (agent.request(CALL, json!({})), -32602),
        (agent.request("agbom/snapshot", json!({})), -32003),
    ] {
        assert_eq!(code(&agent.send_request(&request).await), expected);
        assert_eq!(code(&agent.at_other_guardian("").send_request(&request).await), -32005);
    }
}

#[tokio::test]
async fn a_replay_is_refused_however_old_and_however_spelled() {
    let agent = Agent::under("").await;
    let first = agent.request(CALL, call("t", json!({})));
    agent.send_request(&first).await;
    let reusing = |member: &str, value: Value| {
        changed(agent.request(CALL, call("t", json!({}))), &format!("/params/{member}"), value)
    };
    let shouted = first["params"]["request_id"].as_str().unwrap().to_uppercase();
    for steps_between in [0, 40] {
        for _ in 0..steps_between {
            agent.call("t").await;
        }
        for replay in [
            first.clone(),
            reusing("request_id", shouted.as_str().into()),
            reusing("nonce", first["params"]["nonce"].clone()),
        ] {
            assert_eq!(code(&agent.send_request(&replay).await), -32005);
        }
    }
    assert_eq!(agent.site.records().len(), 41);
}

#[tokio::test]
async fn unknown_members_and_later_minor_versions_are_taken_and_ids_echoed_unchanged() {
    let agent = Agent::under("").await.with(json!({"x_later": [1]}));
    let mut request =
        agent.request(CALL, json!({"tool": {"name": "t", "x": 1}, "arguments": {}, "y": 2}));
    let request_id = uuid::Uuid::new_v4().to_string().to_uppercase();
    (request["id"], request["params"]["acs_version"], request["params"]["request_id"]) =
        (json!(1.5), json!("0.3.1"), json!(request_id));
    let response = agent.send_request(&request).await;
    assert_eq!(
        (&response["id"], &response["result"]["request_id"]),
        (&json!(1.5), &json!(request_id))
    );
    assert!(response["result"]["metadata"]["evaluation_duration_ms"].is_u64());
}

#[tokio::test]
async fn a_batch_is_judged_member_by_member_in_order() {
    let agent = Agent::new("", acs_guardian::Settings::default());
    let step = agent.sign(&agent.request(CALL, call("t", json!({}))));
    let members = [
        agent.sign(&agent.request("handshake/hello", crate::harness::offer())),
        b"[1]".into(),
        step.clone(),
        step,
    ];
    let answers = agent.send_bytes([b"[", members.join(&b',').as_slice(), b"]"].concat()).await;
    assert_eq!(answers[0]["result"]["negotiated_version"], "0.1.0");
    assert_eq!(
        (code(&answers[1]), brief(&answers[2]["result"]).as_str(), code(&answers[3])),
        (-32600, "allow", -32005)
    );
    assert!([0, 2, 3].iter().all(|&member| agent.verifies(&answers[member])));
}

#[tokio::test]
async fn marks_are_found_before_and_after_any_guardian_has_indexed_them() {
    use crate::harness::{call, result_of};
    let agent = Agent::under("").await;
    let (other, mut sent) = (agent.at_other_guardian(""), Vec::new());
    for count in 0..2200 {
        let request = agent.request("steps/toolCallRequest", call("t", json!({"count": count})));
        let at = if count % 700 == 0 { &other } else { &agent };
        assert!(at.send_request(&request).await["result"].is_object());
        sent.push(request);
    }
    let restarted = agent.at_other_guardian("");
    for old in sent.iter().step_by(350).chain(&sent[2044..2052]) {
        let mut same_nonce = old.clone();
        same_nonce["params"]["request_id"] = json!(uuid::Uuid::new_v4());
        for at in [&other, &agent, &restarted] {
            assert_eq!(
                [code(&at.send_request(old).await), code(&at.send_request(&same_nonce).await)],
                [-32005; 2]
            );
        }
        assert_eq!(
            other.verdict("toolCallResult", result_of(&old["params"]["request_id"], "")).await,
            "allow"
        );
    }
}
