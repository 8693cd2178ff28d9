//! `/metrics`.

use acs_client::wire::{McpMethod, WrappedMcp};
use serde_json::json;

use super::*;
use crate::office::call;
use crate::shell;

#[test]
fn decisions_refusals_and_health_are_counted() {
    let rule = r#"package acs
        deny contains "odd \"id\"" if input.params.payload.tool.name == "odd"
        deny contains "broken" if 1 / input.params.payload.arguments.amount.value == 5"#;
    let home = Home::with(&[("policy/a.rego", rule)]);
    let server = home.serve();
    let agent = agent(&home, &server);
    for action in [shell("ls"), shell("rm -rf ~"), call("odd", 1), call("divide", 0)] {
        drop(agent.guard(action));
    }
    let mut stream = server.connect();
    stream.write_all(b"POST /acs HTTP/1.0\r\nContent-Length: 1\r\n\r\n{").unwrap();
    assert!(rest_of(stream).contains("-32700"));

    let of_calls = r#"method="steps/toolCallRequest",verdict"#;
    let fired = |rule| format!(r#"rules_fired_total{{rule="{rule}",{of_calls}="deny"}}"#);
    for (series, value) in [
        (&*format!(r#"decisions_total{{{of_calls}="allow"}}"#), 1.0),
        (&format!(r#"decisions_total{{{of_calls}="deny"}}"#), 3.0),
        (&fired("recursive_delete_outside_project"), 1.0),
        (&fired(r#"odd \"id\""#), 1.0),
        (r#"policy_failures_total{cause="policy_error"}"#, 1.0),
        (r#"refusals_total{reason="parse_error"}"#, 1.0),
        (r#"unrecorded_denials_total{cause="store_failure"}"#, 0.0),
        ("decision_duration_seconds_count", 5.0),
        ("store_commit_duration_seconds_count", 6.0),
        ("open_steps", 0.0),
        ("store_up", 1.0),
        ("policy_stale", 0.0),
        ("differing_replicas", 0.0),
    ] {
        assert_eq!(server.metric(&format!("acs_{series}")), Some(value), "{series}");
    }
}

#[cfg(feature = "trace")]
#[test]
fn a_sink_that_fails_shows() {
    let collector = crate::peer::Peer::new(|_| (400, String::new(), String::new()));
    let (home, server) = with_settings(&format!("[trace]\nocsf_url = '{}'", collector.url));
    agent(&home, &server);
    crate::eventually(|| {
        let (_, text) = server.get("/metrics");
        let failing = text.lines().filter(|line| line.starts_with("acs_sink_failing{"));
        let mut values = Vec::from_iter(failing.filter_map(|line| line.rsplit(' ').next()));
        values.sort_unstable();
        values == ["0", "1"]
    });
}

#[test]
fn nothing_that_an_agent_writes_becomes_a_label() {
    let rule = "package acs\ndeny contains input.params.payload.tool.name if true";
    let home = Home::with(&[("policy/a.rego", rule)]);
    let server = home.serve();
    let methods = ["private/0", "private/1", "private/2"];
    let mut config = home.config().wrapping_mcp("2025-06-18", methods);
    config.agent_id = "private".to_owned();
    let agent = Client::start(config, server.transport(), SessionStart::default()).unwrap();
    let series = methods.map(|name| {
        assert!(agent.guard(call(name, 1)).unwrap_err().cites(name));
        let message = json!({"jsonrpc": "2.0", "id": name, "method": name});
        drop(agent.guard(WrappedMcp::new(McpMethod::new(name), message).unwrap()).unwrap());
        let (_, text) = server.get("/metrics");
        assert!(!text.contains("private") && text.contains(r#"rule="(computed)""#), "{text}");
        text.lines().count()
    });
    assert_eq!(series, [series[0]; 3]);
}
