use serde_json::{Value, json};

use crate::harness::{Agent, call, changed, code, offer, token};

#[tokio::test]
async fn each_error_that_answers_an_authentic_request_is_traced_once_but_no_replay() {
    let agent = Agent::under("").await;
    let request = agent.request("steps/toolCallRequest", json!({}));
    assert_eq!(code(&agent.send_request(&request).await), -32602);
    assert_eq!(code(&agent.send_request(&request).await), -32005);
    assert_eq!(code(&agent.send_bytes(request.to_string()).await), -32004);
    agent.send("agbom/snapshot", json!({})).await;
    agent.send("steps/unheardOf", json!({})).await;
    agent.send("handshake/hello", json!({})).await;
    let too_new = changed(offer(), "/acs_versions_supported", json!(["9.0.0"]));
    agent.in_new_session().send("handshake/hello", too_new).await;
    agent.in_new_session().send("steps/toolCallRequest", call("t", json!({}))).await;
    for _ in 0..2 {
        agent.send("steps/sessionEnd", json!({"reason": "completed"})).await;
    }
    agent.guardian.close().await;

    let events = agent.site.events();
    let failures =
        Vec::from_iter(events.iter().filter_map(|it| it["unmapped"]["acs"].get("failure")));
    let codes = Vec::from_iter(failures.iter().map(|failure| failure["error_code"].clone()));
    assert_eq!(codes, [-32602, -32003, -32601, -32602, -32001, -32003, -32000]);
    assert!(failures.iter().all(|failure| failure["posture"] == "fail_closed"));
}

#[tokio::test]
async fn padding_hides_no_origin() {
    let agent = Agent::under("").await;
    let output = |id: &str, origin: &str, text: &str| json!({"value": text, "provenance": {"provenance_id": id, "origin": origin, "source_id": token()}});
    for (count, traced) in [(12, 13), (1200, 1001)] {
        let padding = "lorem ipsum ".repeat(9000 / count);
        let outputs =
            (0..count).map(|number| output(&format!("{count}-{number}"), "system", &padding));
        let outputs =
            Value::from_iter(outputs.chain([output(&format!("{count}"), "external", "x")]));
        let result = json!({"tool": {"name": "t"}, "exit_status": "success", "outputs": outputs});
        agent.step("toolCallResult", result).await;

        let record = agent.site.records().pop().unwrap();
        let lines =
            acs_trace::ocsf::json_lines(&[acs_trace::Mapping::default().record(&record)]).unwrap();
        let event: Value =
            serde_json::from_str(str::from_utf8(&lines).unwrap().lines().next().unwrap()).unwrap();
        let labels = event["enrichments"].as_array().unwrap();
        assert_eq!((labels.len(), &labels.last().unwrap()["value"]), (traced, &json!("external")));
    }
    assert!(!agent.site.holds(&token()));
}
