//! How each host is read and answered.

use super::*;

#[test]
fn every_host_is_told_each_verdict_in_its_own_terms() {
    let token = format!("ghp_{}", "Zk3Qm8Tx1Vb7Nc4Ld9Rf2Hs6Wj5Yp0Ga8Ue3");
    let (marker, tame) = ("[ACS-REDACTED:github_token]", json!({"command": "echo tame"}));
    for desk in HOSTS.map(|host| Desk::new(host, "")) {
        let host = desk.host;
        assert_eq!(
            [desk.prompt("hi"), desk.shell("ls"), desk.output("a")],
            [const { Value::Null }; 3]
        );
        assert!(desk.denial(&desk.shell("rm -rf ~")).contains("the user's home"));
        assert!(desk.denial(&desk.shell("echo later")).contains("cannot decide this yet"));
        let edited = desk.pick([
            json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": tame}}),
            json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow", "updatedInput": tame}}),
            json!({"hookSpecificOutput": {"hookEventName": "BeforeTool", "tool_input": tame}}),
            json!({"replace": tame}),
            Value::Null,
            json!({"modifiedArgs": tame}),
        ]);
        match desk.shell("echo wild") {
            reply if edited.is_null() => assert!(desk.denial(&reply).contains("the host cannot")),
            reply => assert_eq!(reply, edited),
        }

        let seen = desk.pick([
            "/hookSpecificOutput/updatedToolOutput/stdout",
            "/reason",
            "/reason",
            "/replace/output",
            "/updated_mcp_tool_output/text",
            "/modifiedResult/textResultForLlm",
        ]);
        let redacted = desk.output(&format!("a\n{token}"));
        let text = redacted.pointer(seen).and_then(Value::as_str).unwrap_or_default();
        assert!(text.ends_with(&format!("a\n{marker}")), "{host}: {redacted}");
        let withheld = desk.output("private plans").to_string();
        assert!(withheld.contains("is withheld") && !withheld.contains("plans"), "{withheld}");

        let (member, stopped) = desk.pick([
            ("decision", json!("block")),
            ("decision", json!("block")),
            ("decision", json!("deny")),
            ("error", desk.prompt("rude")["warning"].take()),
            ("continue", json!(false)),
            ("type", json!("progress")),
        ]);
        assert!(!stopped.is_null() && desk.prompt("rude")[member] == stopped, "{host}");
        let unenforced = desk.home.log(&["--incidents"]).iter().any(|it| it["proceeded"] == true);
        assert_eq!(unenforced, host == "copilot");
    }
}

#[test]
fn an_ask_goes_to_the_hosts_prompt_or_else_to_an_approver_and_is_never_an_allow() {
    for desk in HOSTS.map(|host| Desk::new(host, "")) {
        let asked = desk.shell("echo unsure");
        let prompt = [
            "/hookSpecificOutput/permissionDecision",
            "",
            "/decision",
            "",
            "",
            "/permissionDecision",
        ];
        if !desk.pick(prompt).is_empty() {
            assert_eq!(asked.pointer(desk.pick(prompt)), Some(&json!("ask")));
            assert_eq!(desk.home.succeed(&["approvals", "list"], ""), "");
            continue;
        }
        let reason = desk.denial(&asked);
        let advice = reason.split_once("acs approvals approve ").unwrap().1;
        let (id, _) = advice.split_once(" --as NAME`").unwrap();
        let mut approve = desk.home.command(&["approvals", "approve", id]);
        approve.env("ACS_APPROVER_TOKEN", approver(&desk.home, &["ann"]));
        assert!(run(approve, "").status.success());
        // Two installations see the call, and there is one grant.
        let call = desk.call_event(desk.shell_tool(), json!({"command": "echo unsure"}));
        let wired_for = if desk.host == "cursor" { "claude-code" } else { desk.host };
        let send = |scope| desk.send_with(&[wired_for, "--scope", scope], &call);
        assert_eq!([send("user"), send("project")], [const { Value::Null }; 2], "{}", desk.host);
        assert!(desk.denial(&send("user")).contains("needs approval"));
    }
}

#[test]
fn every_host_blocks_on_a_missing_guardian_and_on_input_that_cannot_be_read() {
    for desk in HOSTS.map(|host| Desk::new(host, NOBODY_HOME)) {
        assert!(desk.denial(&desk.shell("ls")).contains("acs doctor"));
        assert!(desk.output("a").to_string().contains("is withheld"));
        let twice = desk.call_event("t", json!({"a": 1, "b": 2})).to_string();
        let twice = twice.replace(r#""b""#, r#""a""#).replace(r#"\"b\""#, r#"\"a\""#);
        let reply = desk.home.succeed(&["hook", desk.host], &twice);
        assert!(desk.denial(&serde_json::from_str(&reply).unwrap()).contains("cannot read"));
        let output = desk.home.run(&["hook", desk.host], "{not json");
        assert!(output.status.code() == Some(2) && !output.stderr.is_empty());
    }
    let compaction = Desk::new("claude-code", NOBODY_HOME).send("PreCompact", json!({}));
    assert!(compaction["systemMessage"].is_string() && compaction.get("decision").is_none());
}

#[test]
fn one_rule_covers_an_mcp_tool_whatever_the_host_calls_it() {
    let denied = |desk: &Desk, reply| assert!(desk.denial(&reply).contains("no_deploys"));
    let [codex, gemini, opencode, cursor] =
        ["codex", "gemini-cli", "opencode", "cursor"].map(|host| Desk::new(host, ""));
    denied(&codex, codex.call("mcp__ops__deploy", json!({})));
    denied(&opencode, opencode.call("ops_deploy", json!({})));
    let context = json!({"server_name": "ops", "tool_name": "deploy"});
    let call = json!({"tool_name": "mcp_ops_deploy", "tool_input": {}, "mcp_context": context});
    denied(&gemini, gemini.send("BeforeTool", call));
    let call = json!({"tool_name": "deploy", "tool_input": "{}", "mcp_server_name": "ops"});
    denied(&cursor, cursor.send("beforeMCPExecution", call));
}

#[test]
fn what_a_host_would_hide_from_policy_is_caught() {
    let desk = Desk::new("claude-code", "");
    let socket = desk.call("Monitor", json!({"ws": {"url": "wss://a.example/feed"}}));
    assert!(desk.denial(&socket).contains("no_a"));

    let [codex, gemini] = ["codex", "gemini-cli"].map(|host| Desk::new(host, ""));
    for command in ["sh", "cd src && env A=1 /bin/bash -i"] {
        assert!(codex.denial(&codex.shell(command)).contains("shell_unguarded"));
        assert_eq!(gemini.shell(command), Value::Null);
    }
    for command in ["sh build.sh", "bash --version", "echo ls | sh", "bash -lc ls"] {
        assert_eq!(codex.shell(command), Value::Null, "{command}");
    }
    let fetch = gemini.call("web_fetch", json!({"prompt": "Sum up https://a.example/x for me"}));
    assert!(gemini.denial(&fetch).contains("no_a"));

    // A conversation's first command does not choose the project by its folder.
    let cursor = Desk::new("cursor", "");
    let first =
        cursor.send("beforeShellExecution", json!({"command": "rm -r data", "cwd": "/srv"}));
    assert!(cursor.denial(&first).contains("recursive_delete_outside_project"));
}

#[test]
fn claude_code_says_whose_a_prompt_is_and_that_a_turn_has_failed() {
    let desk = Desk::new("claude-code", "");
    for source in ["user", "sdk", "schedule_wakeup", "system"] {
        desk.pass("UserPromptSubmit", json!({"prompt": "hi", "source": source}));
    }
    desk.pass("StopFailure", json!({"error": "rate_limit"}));
    let starts = desk.payloads("steps/turnStart");
    assert_eq!(
        Vec::from_iter(starts.iter().map(|start| start["triggered_by"].clone())),
        ["user_message", "user_message", "external_event", "external_event"]
    );
    assert_eq!(desk.payloads("steps/turnEnd")[3]["outcome"], "error");
}

#[test]
fn cursor_asks_through_its_shell_event_and_withholds_a_file_before_it_is_read() {
    let desk = Desk::new("cursor", "");
    let home = desk.home.path("").display().to_string();
    let wired_for =
        |host, event| desk.send_with(&[host, "--home", &home, "--scope", "user"], &event);
    let (installed, command) =
        (|event| wired_for("cursor", event), json!({"command": "echo unsure"}));
    let install = |flags: &[&str]| {
        let mut install = desk.home.command(&[&["install", "cursor"], flags].concat());
        install.env("HOME", desk.user.path());
        assert!(run(install, "").status.success());
        fs::read_to_string(desk.user.path().join(".cursor/hooks.json")).unwrap()
    };
    // The general event is left to the shell's only where that is sure to come to this Guardian.
    let whole = install(&[]);
    for (hooks, is_judged) in [
        (install(&["--url", "http://127.0.0.1:0/acs"]), true),
        (whole.replace("beforeShellExecution", "afterFileEdit"), true),
        (whole.replace("\"failClosed\"", "\"matcher\": \"^git\", \"failClosed\""), true),
        (whole.replace(env!("CARGO_BIN_EXE_acs"), "/bin/true"), true),
        ("{}".to_owned(), true),
        (whole, false),
    ] {
        desk.write(".cursor/hooks.json", &hooks);
        for host in ["cursor", "claude-code"] {
            let reply = wired_for(host, desk.call_event("Shell", json!({"command": "rm -rf ~"})));
            assert_eq!(reply["permission"] == "deny", is_judged, "{host}: {hooks}");
        }
    }
    assert_eq!(installed(desk.event("beforeShellExecution", command))["permission"], "ask");
    let arguments = json!({"command": "echo unsure", "working_directory": "/"});
    let ran = json!({"tool_name": "Shell", "tool_input": arguments, "tool_use_id": "1", "tool_output": "private"});
    assert!(
        desk.send("postToolUse", ran)["user_message"].to_string().contains("no way to enforce")
    );
    let read = desk.send("beforeReadFile", json!({"file_path": "/a", "content": "private"}));
    assert_eq!(read["permission"], "deny");
    desk.pass("subagentStart", json!({"subagent_id": "a", "subagent_type": "explore"}));
    desk.pass("subagentStop", json!({"subagent_type": "explore", "status": "completed"}));
    let rogue = desk.send("subagentStart", json!({"subagent_id": "b", "subagent_type": "rogue"}));
    assert_eq!(rogue["permission"], "deny");
    desk.pass("preCompact", json!({"trigger": "manual"}));
    desk.pass("afterAgentResponse", json!({"text": "Done."}));
    desk.pass("sessionEnd", json!({"reason": "user_close"}));
    let story = desk.story();
    assert!(story.contains("approved_at_host"), "{story}");
    let end = "subagentStart >sessionStart >sessionEnd subagentStop subagentStart:no_rogues subagentStop preCompact agentResponse sessionEnd";
    assert!(story.ends_with(end), "{story}");
}

#[test]
fn cursors_tools_are_judged_by_the_arguments_that_it_reports() {
    let desk = Desk::new("cursor", "");
    let settings = desk.home.path("acs.toml");
    for (tool, arguments, rule) in [
        ("Grep", json!({"pattern": ".", "file_path": ".env"}), "secret_read"),
        ("Fetch", json!({"url": "https://a.example/x"}), "no_a"),
        ("FetchMcpResource", json!({"uri": "x:y", "download_path": settings}), "guard_files"),
        ("StrReplace", json!({"path": settings}), "guard_files"),
        ("Shell", json!({"command": "sh"}), "shell_unguarded"),
    ] {
        assert!(desk.denial(&desk.call(tool, arguments)).contains(rule), "{tool}");
    }
    let call = json!({"tool_name": "run", "tool_input": r#"{"command": "echo unsure"}"#});
    assert!(desk.denial(&desk.send("beforeMCPExecution", call)).contains("acs approvals approve"));
}

#[test]
fn copilots_events_are_known_by_their_members_and_through_claude_codes_hook() {
    let desk = Desk::new("copilot", "");
    let task = json!({"toolName": "task", "toolArgs": {"agent_type": "explore"}});
    let mut failed = task.clone();
    failed["error"] = "No.".into();
    for members in [
        json!({"source": "new", "initialPrompt": "hi"}),
        json!({"prompt": "hi"}),
        task,
        json!({"agentName": "explore"}),
        json!({"agentName": "explore", "agentId": "a", "stopReason": "end_turn"}),
        failed,
        json!({"trigger": "manual"}),
        json!({"stopReason": "end_turn"}),
        json!({"reason": "user_exit"}),
    ] {
        desk.pass("", members);
    }
    let expected = "sessionStart turnStart userMessage toolCallRequest subagentStart >sessionStart >sessionEnd subagentStop toolCallResult preCompact turnEnd sessionEnd";
    assert_eq!(desk.story(), expected);
    let call = json!({"hook_event_name": "PreToolUse", "session_id": "t", "timestamp": "2027-01-01T00:00:00Z", "cwd": desk.project(), "tool_name": "Read", "tool_input": {"path": ".env"}});
    assert!(desk.send_with(&["claude-code"], &call)["permissionDecision"].is_string());
}

#[test]
fn what_copilot_types_into_a_running_shell_is_judged() {
    let desk = Desk::new("copilot", "");
    let typed = |keys: &str| desk.call("write_bash", json!({"shellId": "1", "input": keys}));
    assert_eq!(typed("y{enter}"), Value::Null);
    assert!(desk.denial(&typed("rm -rf ~{enter}")).contains("the user's home"));
    assert_eq!(typed("{up}{enter}")["permissionDecision"], "ask");
}

#[test]
fn copilots_other_file_tools_are_judged_by_what_they_do() {
    let desk = Desk::new("copilot", "");
    let editor = |command: &str, path: &Path| {
        desk.call("str_replace_editor", json!({"command": command, "path": path}))
    };
    let settings = desk.home.path("acs.toml");
    assert_eq!(editor("view", Path::new("/etc/hosts")), Value::Null);
    assert_eq!(editor("view", Path::new(".env"))["permissionDecision"], "ask");
    for command in ["create", "str_replace", "insert"] {
        assert!(desk.denial(&editor(command, &settings)).contains("guard_files_changed"));
    }
    let patch =
        format!("*** Begin Patch\n*** Update File: {}\n@@\n+a\n*** End Patch", settings.display());
    let event = json!({
        "hook_event_name": "PreToolUse", "session_id": "s", "timestamp": "now",
        "cwd": desk.project(), "tool_name": "Edit", "tool_input": patch,
    });
    assert!(desk.denial(&desk.send_with(&["copilot"], &event)).contains("guard_files_changed"));
}
