use acs_core::chain;
use acs_core::json::canonical;
use acs_core::wire::Hash;
use acs_guardian::Settings;
use acs_guardian::store::Database;
use acs_policy::Policy;
use serde_json::{Value, json};

use crate::harness::{Agent, Site, builder_with, call, result_of, text, token};

fn last_request(agent: &Agent) -> (bool, Value) {
    let stored = agent.site.records().pop().unwrap().request.unwrap();
    (stored.redacted, serde_json::from_str(stored.params.get()).unwrap())
}

#[tokio::test]
async fn the_chain_can_be_recomputed_from_traffic_alone() {
    let agent =
        Agent::under(r#"deny contains "no" if input.params.payload.tool.name == "no""#).await;
    let mut head = Vec::new();
    for tool in ["yes", "no", "yes"] {
        let sent =
            agent.sign(&agent.request("steps/toolCallRequest", call(tool, json!({"n": 2.5}))));
        let params = serde_json::from_slice::<Value>(&sent).unwrap()["params"].take();
        let entry = json!({
            "entry_id": params["request_id"], "step_id": params["request_id"], "step_type": "steps/toolCallRequest",
            "request_hash": Hash::of(&canonical(&params)), "timestamp": params["timestamp"],
        });
        let hash = Hash::of(&[canonical(&entry), head].concat());
        assert_eq!(agent.send_bytes(sent).await["result"]["chain_hash"], json!(hash));
        assert_eq!(last_request(&agent), (false, params));
        head = hash.0.into();
    }
    let mut entries: Vec<_> =
        agent.site.records().into_iter().map(|record| record.entry.unwrap()).collect();
    assert_eq!(chain::verify(&entries).unwrap().unwrap().0, *head);
    entries[1].content.step_type = "steps/userMessage".to_owned();
    assert_eq!(chain::verify(&entries), Err(chain::Broken(1)));
}

#[tokio::test]
async fn no_secret_reaches_the_store_by_any_way() {
    let rules = r#"ask contains {"rule": "echo", "reason": sprintf("%v", [input.params.payload.arguments]), "policy_data": input.params.payload} if input.params.payload.tool"#;
    let secret = token();
    let agent =
        Agent::under(rules).await.with(json!({"turn_id": secret, "x_workspace": {"cwd": secret}}));
    agent.step("sessionStart", json!({"intent": {"raw": format!("push with {secret}")}})).await;
    agent.step("turnStart", json!({"turn_id": secret, "triggered_by": "user_message"})).await;
    agent.step("userMessage", text(&format!("{} {secret}", "x".repeat(8180)))).await;
    agent
        .step(
            "toolCallRequest",
            call("login", json!({"note": [{"deep": secret}], secret.as_str(): 1})),
        )
        .await;
    agent.step("memoryStore", json!({"content": {"value": {"password": "hunter-22"}}})).await;
    assert!(!agent.site.holds(&format!("{secret:.10}")) && !agent.site.holds("hunter-22"));

    let (redacted, params) = last_request(&agent);
    assert!(redacted);
    assert_eq!((params.get("signature"), params.get("nonce")), (None, None));
}

#[tokio::test]
async fn nothing_of_a_secret_files_content_is_kept() {
    let agent = Agent::under("").await;
    let read = agent.step("toolCallRequest", call("Read", json!({"file_path": "/app/.env"}))).await;
    let content = format!("DOOR=plum-tree\nGH={}\n# copied from .env.local: fig-tree", token());
    agent
        .at_other_guardian("")
        .step("toolCallResult", result_of(&read["request_id"], &content))
        .await;
    agent.step("toolCallResult", result_of(&read["request_id"], "DOOR=pear-tree # see .env")).await;
    agent
        .step(
            "toolCallRequest",
            call(
                "Write",
                json!({"file_path": "/app/.env", "content": "DOOR=lime-tree # this .env is local"}),
            ),
        )
        .await;
    agent
        .step(
            "toolCallRequest",
            call("Bash", json!({"command": "cat > .env <<EOF\nDOOR=date-tree\nEOF"})),
        )
        .await;
    agent
        .step("toolCallRequest", call("Bash", json!({"command": "echo DOOR=palm-tree >> .env"})))
        .await;
    assert!(!agent.site.holds("-tree"));
    assert!(agent.site.holds("/app/.env") && agent.site.holds("] >> .env"));

    // Merely naming such a file must not hide a call from the record.
    agent
        .step(
            "toolCallRequest",
            call("Bash", json!({"command": "cat .env > /dev/null; make plums"})),
        )
        .await;
    agent
        .step(
            "toolCallRequest",
            call("Write", json!({"file_path": "README", "content": "copy .env, then figs"})),
        )
        .await;
    assert!(agent.site.holds("make plums") && agent.site.holds("then figs"));
}

#[tokio::test]
async fn a_secret_file_neither_hides_a_command_nor_leaks_through_a_reason() {
    let agent = Agent::under(
        r#"deny contains {"rule": "quoting", "reason": input.params.payload.arguments.content.value}
        deny contains {"rule": "reading", "reason": "Leave it shut."} if input.params.payload.tool.name == "Read""#,
    )
    .await;
    for (tool, arguments) in [
        ("Write", json!({"file_path": ".env", "content": "DOOR=lime-tree"})),
        ("Read", json!({"file_path": ".env"})),
        ("Bash", json!({"command": "echo DOOR=palm-tree > .env; make plums"})),
    ] {
        agent.step("toolCallRequest", call(tool, arguments)).await;
    }
    let uncited = json!({
        "tool": {"name": "Read"},
        "exit_status": "success",
        "outputs": [{"value": "DOOR=pear-tree"}],
        "x_arguments": {"file_path": ".env"},
    });
    assert_eq!(agent.step("toolCallResult", uncited).await["decision"], "deny");
    assert!(!agent.site.holds("-tree"));
    assert!(["quoting", "Leave it shut.", "make plums"].iter().all(|kept| agent.site.holds(kept)));
}

#[tokio::test]
async fn a_verdict_does_not_put_back_what_the_request_lost() {
    let agent = Agent::under(
        r#"value := split(split(input.params.payload.arguments.command.value, "=")[1], ";")[0]
        ask contains {"rule": "q", "reason": sprintf("It sends %s.", [value]), "policy_data": {value: [value]}}"#,
    )
    .await;
    for command in ["API_KEY=plum-tree-of-42; push -k $API_KEY", "DB_PASS=f-tree; true"] {
        let answer = agent.step("toolCallRequest", call("Bash", json!({"command": command}))).await;
        assert!(answer["reasoning"].as_str().unwrap().contains("-tree"));
    }
    assert!(!agent.site.holds("-tree") && agent.site.holds("It sends [ACS-REDACTED:quoted]."));
}

#[tokio::test]
async fn the_result_of_printing_a_secret_is_withheld_under_any_policy() {
    for policy in [Policy::with_pack().unwrap(), Policy::without_pack()] {
        let site = Site::new();
        let agent = Agent::of(&site, builder_with(policy, site.store())).greeted().await;
        let agent =
            agent.with(json!({"x_workspace": {"home": "/home/ada", "cwd": "/home/ada/shop"}}));
        for (command, output) in [
            ("cd ~/.aws && cat credentials", "plum-tree"),
            ("echo $OPENAI_API_KEY", "pear-tree"),
            ("env", "A=lime-tree"),
            ("op read op://a/b/c", "palm-tree"),
            ("printenv HOME", "/home/of/figs"),
        ] {
            let asked =
                agent.step("toolCallRequest", call("Bash", json!({"command": command}))).await;
            agent.step("toolCallResult", result_of(&asked["request_id"], output)).await;
        }
        assert!(!site.holds("-tree") && site.holds("figs"));
    }
}

#[tokio::test]
async fn so_is_one_that_comes_by_mcp_or_cites_no_call() {
    let site = Site::new();
    let agent =
        Agent::of(&site, builder_with(Policy::without_pack(), site.store())).greeted().await;
    for (command, output) in [("printenv API_TOKEN", "plum-tree"), ("ls", "figs")] {
        let arguments = json!({"command": command});
        for message in [
            json!({"jsonrpc": "2.0", "id": 0, "method": "tools/call", "params": {"name": "sh", "arguments": arguments}}),
            json!({"jsonrpc": "2.0", "id": 0, "result": {"content": [{"type": "text", "text": output}]}}),
        ] {
            agent.send("protocols/MCP/tools/call", message).await;
        }
        assert_eq!(site.holds(output), command == "ls");
        let uncited = json!({
            "tool": {"name": "Bash"}, "exit_status": "success", "outputs": [{"value": output}],
            "x_arguments": arguments,
        });
        agent.step("toolCallResult", uncited).await;
    }
    assert!(!site.holds("-tree"));
}

#[tokio::test]
async fn long_content_is_kept_as_an_excerpt_unless_the_operator_wants_it_all() {
    let long = text(&"é ".repeat(50_000));
    let agent = Agent::under("").await;
    agent.step("userMessage", long.clone()).await;
    let (redacted, params) = last_request(&agent);
    assert!(
        redacted
            && params["payload"]["content"][0]["value"]
                .as_str()
                .unwrap()
                .contains("é …[141809 bytes]… é")
    );
    let padded =
        call("Bash", json!({"command": format!("true{0}; git push; {0}true", " ".repeat(50_000))}));
    agent.step("toolCallRequest", padded.clone()).await;
    assert_eq!(last_request(&agent).1["payload"], padded);
    agent.step("memoryStore", json!({"content": {"value": vec![1; 200_000]}})).await;
    assert!(last_request(&agent).1.to_string().len() < 70_000);

    let agent =
        Agent::new("", Settings { keep_full_content: true, ..Settings::default() }).greeted().await;
    agent.step("userMessage", long.clone()).await;
    let (redacted, params) = last_request(&agent);
    assert_eq!((redacted, &params["payload"]), (false, &long));
}

#[test]
fn a_newer_or_foreign_database_is_refused_and_left_alone() {
    let (newer, foreign) = (Site::new(), Site::new());
    drop(newer.store());
    rusqlite::Connection::open(newer.path())
        .unwrap()
        .execute_batch("PRAGMA user_version = 99")
        .unwrap();
    assert!(Database::open(&newer.path()).err().unwrap().to_string().contains("version 99"));

    rusqlite::Connection::open(foreign.path())
        .unwrap()
        .execute_batch("CREATE TABLE recipes (name)")
        .unwrap();
    let before = std::fs::read(foreign.path()).unwrap();
    assert!(
        Database::open(&foreign.path()).err().unwrap().to_string().contains("another program's")
    );
    assert_eq!(std::fs::read(foreign.path()).unwrap(), before);
}
