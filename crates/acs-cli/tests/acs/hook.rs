use std::{fs, thread};

use serde_json::{Value, json};

use crate::{Home, NOBODY_HOME};

const SESSION: &str = "0b7f3a52-6c1e-4f0a-9d77-2f4b5e8c9a10";

const RULES: &str = r#"package acs
    p := input.params.payload
    modify contains {"rule": "cap", "parameter_overrides": {"timeout": 5}} if p.arguments.timeout.value > 5
    ask contains {"rule": "pay", "approver": "finance"} if p.tool.name == "pay"
    defer contains "wait" if p.tool.name == "deploy"
    deny contains "private" if contains(json.marshal(p.outputs), "private")
    deny contains "rude" if p.content[0].value == "rude"
    modify contains {"rule": "tidy", "modified_content": "tidy"} if p.content[0].value == "messy""#;

pub(crate) fn event(name: &str, members: Value) -> String {
    let mut event = json!({"hook_event_name": name, "session_id": SESSION, "cwd": "/home/ann/app"});
    event.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    event.to_string()
}

pub(crate) fn before(tool: &str, input: Value) -> String {
    event("PreToolUse", json!({"tool_name": tool, "tool_input": input, "tool_use_id": "c1"}))
}

pub(crate) fn bash(command: &str) -> String {
    before("Bash", json!({"command": command}))
}

fn after_bash(stdout: &str) -> String {
    event(
        "PostToolUse",
        json!({"tool_name": "Bash", "tool_use_id": "c1", "tool_response": {"stdout": stdout, "stderr": "", "interrupted": false}}),
    )
}

pub(crate) fn prompt(text: &str) -> String {
    event("UserPromptSubmit", json!({"prompt": text}))
}

/// What the hook prints, or null if nothing.
pub(crate) fn hook(home: &Home, event: &str) -> Value {
    let printed = home.succeed(&["hook", "claude-code"], event);
    if printed.is_empty() { Value::Null } else { serde_json::from_str(&printed).unwrap() }
}

pub(crate) fn decision(home: &Home, event: &str) -> Value {
    hook(home, event)["hookSpecificOutput"]["permissionDecision"].clone()
}

/// Each record's method and reason codes.
fn story(home: &Home) -> Vec<String> {
    let line = |record: &Value| {
        let codes = record["verdict"]["reason_codes"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|code| code.as_str().unwrap());
        record["method"]
            .as_str()
            .unwrap()
            .strip_prefix("steps/")
            .into_iter()
            .chain(codes)
            .collect::<Vec<_>>()
            .join(" ")
    };
    steps(home).iter().map(line).collect()
}

/// The records, less those of the inventory.
fn steps(home: &Home) -> Vec<Value> {
    let is_step = |record: &Value| record["method"].as_str().unwrap().starts_with("steps/");
    home.log(&[]).into_iter().filter(is_step).collect()
}

#[test]
fn an_ordinary_conversation_is_recorded_in_silence_and_resumes_as_a_new_session() {
    let home = Home::new();
    let _server = home.serve();
    let (stop, end) =
        (event("Stop", json!({"last_assistant_message": "Done."})), event("SessionEnd", json!({})));
    let start = event("SessionStart", json!({}));
    for event in [
        &start,
        &prompt("a"),
        &bash("ls"),
        &after_bash("x"),
        &event("Notification", json!({})),
        &prompt("b"),
        &start,
        &stop,
        &end,
        &end,
        &start,
    ] {
        assert_eq!(hook(&home, event), Value::Null, "{event}");
    }
    let expected = "sessionStart turnStart userMessage toolCallRequest toolCallResult turnEnd turnStart userMessage agentResponse turnEnd sessionEnd sessionStart";
    assert_eq!(story(&home).join(" "), expected);
    let records = steps(&home);
    let payload = |at: usize| &records[at]["request"]["params"]["payload"];
    assert_eq!(payload(4)["request_id_ref"], records[3]["request_id"]);
    assert_eq!(
        (&records[0]["session_id"], &payload(11)["platform_context"]["x_continues"]),
        (&json!(SESSION), &json!(SESSION))
    );
}

#[test]
fn each_verdict_on_a_call_is_said_in_the_hosts_terms() {
    let home = Home::with(&[("policy/test.rego", RULES)]);
    let _server = home.serve();
    let denied = &hook(&home, &bash("rm -rf ~"))["hookSpecificOutput"];
    assert_eq!(
        (&denied["hookEventName"], &denied["permissionDecision"]),
        (&json!("PreToolUse"), &json!("deny"))
    );
    assert!(
        denied["permissionDecisionReason"]
            .as_str()
            .unwrap()
            .contains("`rm` would recursively delete ~, which is the user's home")
    );

    let edited = json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": {"command": "ls", "id": u64::MAX, "timeout": 5}}});
    assert_eq!(
        hook(&home, &before("Bash", json!({"command": "ls", "id": u64::MAX, "timeout": 9}))),
        edited
    );
    let asked = &hook(&home, &before("Bash", json!({"command": "rm -rf $X", "timeout": 9})))["hookSpecificOutput"];
    assert_eq!(
        (&asked["permissionDecision"], &asked["updatedInput"]["timeout"]),
        (&json!("ask"), &json!(5))
    );
    assert_eq!(
        [decision(&home, &before("pay", json!({}))), decision(&home, &before("deploy", json!({})))],
        ["deny"; 2]
    );
}

#[test]
fn results_and_prompts_are_edited_or_stopped_and_what_cannot_be_is_recorded() {
    let home = Home::with(&[("policy/test.rego", RULES)]);
    let _server = home.serve();
    let token = format!("ghp_{}", "Zk3Qm8Tx1Vb7Nc4Ld9Rf2Hs6Wj5Yp0Ga8Ue3");
    let output = |stdout| {
        hook(&home, &after_bash(stdout))["hookSpecificOutput"]["updatedToolOutput"].clone()
    };
    assert_eq!(
        output(&token),
        json!({"stdout": "[ACS-REDACTED:github_token]", "stderr": "", "interrupted": false})
    );
    assert!(
        output("private plans")["stdout"]
            .as_str()
            .is_some_and(|text| text.contains("withheld") && !text.contains("plans"))
    );
    assert_eq!(
        [&hook(&home, &prompt("rude"))["decision"], &hook(&home, &prompt("messy"))["decision"]],
        ["block"; 2]
    );

    let failed = event("PostToolUseFailure", json!({"tool_name": "Bash", "error": token}));
    for event in [failed, event("Stop", json!({"last_assistant_message": "rude"}))] {
        assert!(
            hook(&home, &event)["systemMessage"].as_str().unwrap().contains("no way to enforce")
        );
    }
    let incidents: Vec<_> =
        home.log(&["--incidents"]).iter().map(|incident| incident["reason_code"].clone()).collect();
    assert_eq!(incidents, ["modify_unsupported", "verdict_unenforced", "verdict_unenforced"]);
}

#[test]
fn without_a_guardian_actions_are_blocked_and_nothing_is_made_to_loop() {
    let home = Home::with(&[("acs.toml", NOBODY_HOME)]);
    let reason = hook(&home, &bash("ls"))["hookSpecificOutput"]["permissionDecisionReason"].clone();
    assert!(reason.as_str().unwrap().contains("`acs doctor`"));
    assert_eq!(hook(&home, &prompt("hi"))["decision"], "block");
    assert!(
        hook(&home, &after_bash("x"))["hookSpecificOutput"]["updatedToolOutput"]["stdout"]
            .as_str()
            .unwrap()
            .contains("withheld")
    );
    let stop = hook(&home, &event("Stop", json!({})));
    assert!(stop["systemMessage"].is_string() && stop.get("decision").is_none());
    assert_eq!(home.log(&["--incidents"]).len(), 4);

    let server = home.serve();
    assert_eq!(home.succeed(&["hook", "claude-code", "--url", &server.url], &bash("ls")), "");
    drop(server);
    assert_eq!(decision(&home, &bash("ls")), "deny");
    fs::write(home.path("acs.toml"), "not settings").unwrap();
    assert_eq!(decision(&home, &bash("ls")), "deny");
}

#[test]
fn proceeding_is_the_users_own_choice_and_is_recorded() {
    let home = Home::with(&[("acs.toml", &format!("{NOBODY_HOME}on_startup_failure = 'proceed'"))]);
    assert_eq!(hook(&home, &bash("rm -rf ~")), Value::Null);
    assert!(home.succeed(&["log", "--incidents"], "").contains("passed  toolCallRequest"));
    fs::write(home.path("acs.toml"), "[client]\non_startup_failure = 'proceed'").unwrap();
    assert_eq!(decision(&home, &bash("rm -rf ~")), "deny");
}

#[test]
fn input_that_cannot_be_read_blocks_and_input_that_can_be_repaired_does_not() {
    let home = Home::new();
    let server = home.serve();
    for input in ["", "{not json", "[]", r#"{"session_id": "s"}"#] {
        let output = home.run(&["hook", "claude-code"], input);
        assert!(output.status.code() == Some(2) && !output.stderr.is_empty(), "{input}");
    }
    let with_input = |raw: &str| before("Bash", json!("@")).replace("\"@\"", raw);
    let deep = format!(r#"{{"a": {}{}}}"#, "[".repeat(5000), "]".repeat(5000));
    for raw in [r#"{"command": "ls", "command": "pwd"}"#, "null", &deep] {
        assert_eq!(decision(&home, &with_input(raw)), "deny", "{raw:.40}");
    }
    let awkward = with_input(r#"{"command": "echo \ud83d", "id": 123456789012345678901}"#);
    assert_eq!(
        home.succeed(
            &["hook", "claude-code", "--url", &server.url],
            &format!("\u{feff}{awkward}\r\n")
        ),
        ""
    );
}

#[test]
fn parallel_hooks_share_one_session_and_recover_from_lost_state() {
    let home = Home::new();
    let server = home.serve();
    thread::scope(|scope| {
        (0..8).for_each(|_| drop(scope.spawn(|| assert_eq!(hook(&home, &bash("ls")), Value::Null))))
    });
    assert_eq!(story(&home), [vec!["sessionStart"], vec!["toolCallRequest"; 8]].concat());

    fs::remove_dir_all(home.path("data/conversations")).unwrap();
    assert_eq!(hook(&home, &bash("ls")), Value::Null);
    drop(server);
    ["data/acs.db", "data/acs.db-wal", "data/acs.db-shm", "data/had-acs.db.marker"]
        .iter()
        .for_each(|file| fs::remove_file(home.path(file)).unwrap());
    let _server = home.serve();
    assert_eq!(decision(&home, &bash("rm -rf ~")), "deny");
    assert_eq!(story(&home), ["sessionStart", "toolCallRequest recursive_delete_outside_project"]);
}

#[test]
fn the_project_is_the_repository_and_never_the_home() {
    let (home, user) = (Home::new(), tempfile::tempdir().unwrap());
    let _server = home.serve();
    ["app/.git", "app/src", ".git", "notes"]
        .iter()
        .for_each(|folder| fs::create_dir_all(user.path().join(folder)).unwrap());
    for (cwd, target, is_allowed) in [
        ("app/src", "../target", true),
        ("notes", "old", true),
        ("notes", "../app", false),
        ("", "notes", false),
    ] {
        let mut command = home.command(&["hook", "claude-code"]);
        command.env("HOME", user.path());
        let call = json!({"session_id": format!("{cwd}{target}"), "cwd": user.path().join(cwd), "tool_name": "Bash", "tool_input": {"command": format!("rm -r {target}")}});
        assert_eq!(
            crate::run(command, &event("PreToolUse", call)).stdout.is_empty(),
            is_allowed,
            "{cwd} {target}"
        );
    }
}
