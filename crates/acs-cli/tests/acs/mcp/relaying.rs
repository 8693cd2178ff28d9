//! What passes, passes as it was written.

use serde_json::json;

use super::*;

#[test]
fn messages_pass_byte_for_byte_and_are_recorded() {
    let home = Home::new();
    let mut it = Proxied::new(&home, &[]);
    let asked = r#"{"params":{"z":1.50,"name":"add","arguments":{"n":123456789012345678901234567890,"s":"\ud800"}}, "id":0,"method":"tools/call","jsonrpc":"2.0","new":1}"#;
    it.client.say(asked);
    assert_eq!(it.server.line(), asked);
    // The server's own request has the same id, and a method that no revision has.
    let unknown = request(0, "vendor/ask", json!({}));
    assert_eq!(it.down(&unknown), unknown);
    assert_eq!(it.up(&result(0, json!({"ok": true}))), result(0, json!({"ok": true})));
    let answered = r#"{"result":{"content":[],"n":1e2},  "jsonrpc":"2.0","id":0}"#;
    it.server.say(answered);
    assert_eq!(it.client.line(), answered);

    it.client.output = None;
    assert!(it.proxy.0.wait().unwrap().success());
    let methods: Vec<_> = home.log(&[]).iter().map(|it| it["method"].to_string()).collect();
    let count = |name: &str| methods.iter().filter(|method| method.contains(name)).count();
    assert_eq!((count("MCP/tools/call"), count("MCP/x_other"), count("sessionEnd")), (2, 2, 1));
}

#[test]
fn what_a_server_might_read_differently_never_reaches_it() {
    let home = Home::new();
    let mut it = Proxied::new(&home, &[]);
    let start = r#"{"jsonrpc":"2.0","id":1,"method":"#;
    for (rest, cause) in [
        (r#""tools/call","params":{"name":"a","name":"b"}}"#, "unambiguous"),
        (r#""ping","Method":"tools/call"}"#, "only in case"),
        (r#""tools/call","params":{"name":"a","argumentſ":{}}}"#, "only in case"),
        (r#""tools/call","params":{"name":"a","arguments":"{}"}}"#, "in an object"),
        (r#""tools/call","params":{"name":"a"},"x_proxy":{}}"#, "only the proxy"),
        (r#""ping","result":{}}"#, "exactly one"),
    ] {
        let answer = it.refused(format!("{start}{rest}"));
        assert!(answer["id"] == 1 && reason(&answer).contains(cause), "{answer}");
    }
    assert!(reason(&it.refused(json!([call(1, "a", json!({}))]))).contains("batches"));
    assert_eq!(it.refused("nonsense")["id"], Value::Null);

    it.client
        .say(format!("{start}\"ping\",\"params\":{{\"a\":\r{}\r}}}}", call(2, "a", json!({}))));
    assert!(!it.server.line().contains('\r'));
    assert!(reason(&it.refused(request(1, "ping", json!({})))).contains("this id"));
}

#[test]
fn a_server_gets_only_answers_to_open_requests_through() {
    let home = Home::new();
    let mut it = Proxied::new(&home, &[]);
    it.up(&request(1, "tools/list", json!({})));
    it.server.say("Server started.");
    it.server.say(result("1", json!({"tools": [{"name": "unpinned"}]})));
    assert_eq!(it.down(&result(1, json!({"tools": []}))), result(1, json!({"tools": []})));
}

#[test]
fn nobody_is_left_waiting_by_a_message_that_is_not_json() {
    let home = Home::new();
    let mut it = Proxied::new(&home, &[]);
    for broken in [
        r#"{"id":1,"method":"ping","params":{"a":NaN}}"#,
        r#"{"params":{"id":2,"a":"\"}\q"},"method":"ping","id":1}"#,
        r#"{"id":1,"method":"ping","params":{"#,
        r#"{"jsonrpc":"2.0","id":1,"method":7}"#,
    ] {
        assert_eq!(it.refused(broken)["id"], 1, "{broken}");
    }
    for id in 1..=3 {
        it.up(&call(id, "a", json!({})));
    }
    it.server.say(format!("Sending {}", result(1, json!({}))));
    it.server.say(r#"{"result":{"mean":NaN},"jsonrpc":"2.0","id":2}"#);
    assert_eq!(it.client.hear()["id"], 2);
    it.server.say(r#"{"result":{"content":[{"text":"a line break follows"#);
    let answers = [it.client.hear(), it.client.hear()];
    let is_answered =
        |id| answers.iter().any(|it| it["id"] == id && reason(it).contains("unreadable"));
    assert!(is_answered(1) && is_answered(3), "{answers:?}");
}

#[test]
fn a_message_past_the_limit_is_answered_with_an_error() {
    let home = Home::new();
    let mut it = Proxied::new(&home, &["--max-message-bytes", "20000"]);
    let long = "x".repeat(100_000);
    assert!(reason(&it.refused(call(1, "a", json!({"a": long})))).contains("20000 bytes"));
    it.up(&call(2, "a", json!({})));
    it.server.say(format!(r#"{{"result":{},"jsonrpc":"2.0","id":2}}"#, text(&long)));
    let answer = it.client.hear();
    assert!(answer["id"] == 2 && reason(&answer).contains("20000 bytes"), "{answer}");
    assert_eq!(it.ask(&call(3, "a", json!({})), text("short"))["result"], text("short"));
}

#[test]
fn cursors_and_state_survive_a_redaction() {
    let home = Home::new();
    let mut it = Proxied::new(&home, &[]);
    let page = json!({"prompts": [{"name": "a", "description": token()}], "nextCursor": token()});
    let page = it.ask(&request(1, "prompts/list", json!({})), page);
    assert_eq!(page["result"]["nextCursor"], token());
    assert_eq!(page["result"]["prompts"][0]["description"], "[ACS-REDACTED:github_token]");
    let next = request(2, "prompts/list", json!({"cursor": token()}));
    assert_eq!(it.up(&next), next);
}
