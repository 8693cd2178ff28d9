//! Asks and deferrals, from the step that is held to the step that is sent again.

use std::thread;
use std::time::Duration;

use acs_client::Refusal;
use acs_client::wire::{
    EndReason, Environment, ExitStatus, McpMethod, Posture, Tool, ToolCallRequest, ToolCallResult,
    User, WrappedMcp,
};
use serde_json::json;

use crate::hook::{bash, before, decision, event, hook};
use crate::office::{Office, approver, brief, call, held, outcome};
use crate::{eventually, shell};

const PATIENCE: Duration = Duration::from_secs(60);

#[test]
fn a_grant_lets_its_action_through_once_with_its_edits() {
    let office = Office::new("");
    let agent = office.agent();
    let id = held(agent.guard(call("refund", 5000)));
    assert_eq!(held(agent.guard(call("refund", 5000))), id);
    let pending = office.pending();
    assert_eq!(pending.len(), 1);
    assert_eq!(
        (&pending[0]["rules"], &pending[0]["subject"]),
        (&json!(["refund"]), &json!("refund amount=5000"))
    );

    assert!(
        outcome(office.home.run(&["approvals", "approve", &id], ""))
            .unwrap_err()
            .contains("ACS_APPROVER_TOKEN")
    );
    office.approve(id.get(..8).unwrap());
    assert!(office.pending().is_empty());
    assert_eq!(agent.guard(call("refund", 5000)).unwrap().arguments()["amount"], 1000);
    assert_ne!(held(agent.guard(call("refund", 5000))), id);

    let ann = json!({"type": "human", "id": "ann"});
    assert_eq!(office.records("approval")[0]["approver"], ann);
    let spent = office
        .records("step")
        .into_iter()
        .find(|step| step["approval"]["status"] == "spent")
        .unwrap();
    assert_eq!((&spent["approver"], &spent["approval"]["id"]), (&ann, &json!(id)));
    #[cfg(feature = "audit")]
    office.home.succeed(
        &["audit", "prove", office.records("approval")[0]["request_id"].as_str().unwrap()],
        "",
    );
    assert!(!office.keeps(&office.token));
    #[cfg(feature = "trace")]
    assert!(office.keeps(r#""approval_status":"approved","approver_id":"ann""#));
    office.assert_sound();
}

#[test]
fn a_grant_covers_only_its_action_session_folder_and_rules() {
    let office = Office::new("");
    let agent = office.agent();
    office.approve(&held(agent.guard(call("refund", 900))));

    assert_eq!(brief(agent.guard(call("refund", 901))), "ask refund");
    let described =
        ToolCallRequest::new("refund", [("amount", json!(900)), ("description", json!("all"))]);
    assert_eq!(brief(agent.guard(described)), "ask refund");
    assert_eq!(brief(office.agent().guard(call("refund", 900))), "ask refund");
    let elsewhere = office.resume(&agent, |config| {
        config.workspace = serde_json::from_value(json!({"cwd": "/srv"})).unwrap()
    });
    assert_eq!(brief(elsewhere.guard(call("refund", 900))), "ask refund");

    let of = |environment| office.resume(&agent, |config| config.environment = Some(environment));
    assert_eq!(brief(of(Environment::Staging).guard(call("refund", 900))), "deny staged refund");
    let production = of(Environment::Production);
    let second = held(production.guard(call("refund", 900)));
    assert_eq!(office.show(&second)["rules"], json!(["skilled"]));
    office.approve(&second);
    assert!(production.guard(call("refund", 900)).is_ok());
    assert!(production.guard(call("refund", 900)).is_err());
}

#[test]
fn a_session_cannot_flood_its_approvers() {
    let office = Office::new("[guardian.limits]\nopen_approvals = 2");
    let agent = office.agent();
    let [first, second] = [901, 902].map(|amount| held(agent.guard(call("refund", amount))));
    assert_eq!(brief(agent.guard(call("refund", 903))), "deny refund approval_bound_exceeded");
    assert_eq!(held(agent.guard(call("refund", 902))), second);
    assert_eq!(brief(office.agent().guard(call("refund", 903))), "ask refund");

    office.approve(&first);
    assert!(agent.guard(call("refund", 901)).is_ok());
    assert_eq!(brief(agent.guard(call("refund", 903))), "ask refund");
}

#[test]
fn what_only_describes_an_action_does_not_make_it_another() {
    let office = Office::new("");
    let agent = office.agent();
    let described = |text: &str| {
        ToolCallRequest::new(
            "Bash",
            [("command", json!("rm -rf \"$DIR\"")), ("description", json!(text))],
        )
    };
    office.approve(&held(agent.guard(described("Tidy up"))));
    assert!(agent.guard(described("Try again")).is_ok());

    let config = office.home.config().wrapping_mcp("2025-06-18", ["tools/call"]);
    let agent =
        crate::office::Agent::start(config, office.server.transport(), Default::default()).unwrap();
    let wrapped = |id: u32| {
        let params = json!({"name": "Bash", "arguments": {"command": "rm -rf \"$DIR\""}, "_meta": {"progressToken": id}});
        let message = json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params});
        WrappedMcp::new(McpMethod::new("tools/call"), message).unwrap()
    };
    office.approve(&held(agent.guard(wrapped(1))));
    assert!(agent.guard(wrapped(2)).is_ok());
}

#[test]
fn a_refusal_stands_and_tells_the_agent_why() {
    let office = Office::new("");
    let agent = office.agent();
    let id = held(agent.guard(call("refund", 900)));
    office.ann(&["approvals", "deny", &id, "--comment", "Offer a voucher."]).unwrap();
    for _ in 0..2 {
        let refusal = agent.guard(call("refund", 900)).unwrap_err();
        assert!(matches!(refusal, Refusal::Denied(_)) && refusal.cites("approval_refused"));
        assert_eq!(refusal.to_string(), "denied: `ann` refused this action. Offer a voucher.");
    }
    assert!(office.ann(&["approvals", "approve", &id]).unwrap_err().contains("already refused"));
    office.assert_sound();
}

#[test]
fn silence_denies_and_so_does_a_grant_that_is_used_too_late() {
    let office = Office::new("guardian.approvals.answer_seconds = 3");
    let agent = office.agent();
    assert_eq!(
        brief(agent.guard_waiting(call("hurry", 1), PATIENCE)),
        "deny hurry approval_expired"
    );

    let id = held(agent.guard(call("hurry", 1)));
    let has_expired = |id: &str| {
        office
            .records("approval")
            .iter()
            .any(|it| it["approval"]["id"] == id && it["approval"]["status"] == "expired")
    };
    eventually(|| has_expired(&id));
    assert!(office.ann(&["approvals", "approve", &id]).unwrap_err().contains("already expired"));
    assert!(office.show(&id)["action"].is_null());

    let id = held(agent.guard(call("refund", 900)));
    office.approve(&id);
    eventually(|| has_expired(&id));
    assert!(agent.guard(call("refund", 900)).is_err());
    office.assert_sound();
}

#[test]
fn of_racing_approvers_one_wins_and_of_racing_steps_one_spends_the_grant() {
    let office = Office::new("");
    let (bo, agent, other) = (approver(&office.home, &["bo"]), office.agent(), office.home.serve());
    for amount in 0..4 {
        let id = held(agent.guard(call("refund", amount)));
        let answer =
            |token, verb| office.run_with(token, &["approvals", verb, &id], "").status.success();
        let [approved, refused] = thread::scope(|scope| {
            [scope.spawn(|| answer(&office.token, "approve")), scope.spawn(|| answer(&bo, "deny"))]
                .map(|it| it.join().unwrap())
        });
        assert_ne!(approved, refused);
        assert_eq!(agent.guard(call("refund", amount)).is_ok(), approved);
    }
    assert_eq!(office.records("approval").len(), 4);

    office.approve(&held(agent.guard(call("refund", 900))));
    let step = |server: &crate::Server| {
        let agent =
            crate::office::Agent::resume(office.home.config(), server.transport(), agent.session());
        agent.guard(call("refund", 900)).is_ok()
    };
    let allowed = thread::scope(|scope| {
        [&office.server, &other, &office.server, &other]
            .map(|it| scope.spawn(|| step(it)))
            .map(|it| it.join().unwrap())
    });
    assert_eq!(allowed.iter().filter(|allowed| **allowed).count(), 1);
}

#[test]
fn a_waiting_client_outlasts_a_restart_and_goes_on_when_approved() {
    let mut office = Office::new("");
    let agent = office.agent();
    assert!(matches!(
        agent.guard_waiting(call("refund", 900), Duration::from_millis(200)),
        Err(Refusal::NeedsApproval(_))
    ));
    let id = office.pending()[0]["id"].as_str().unwrap().to_owned();
    let waiting = thread::spawn(move || brief(agent.guard_waiting(call("refund", 900), PATIENCE)));
    eventually(|| office.records("step").len() == 3);

    office.restart(|office| assert_eq!(office.pending().len(), 1));
    office.approve(&id);
    assert_eq!(waiting.join().unwrap(), "allow approved:refund approved");

    let agent = office.agent();
    let id = held(agent.guard(call("refund", 900)));
    office.restart(|office| office.approve(&id));
    assert!(agent.guard(call("refund", 900)).is_ok());
    office.restart(|_| ());
    assert_eq!(brief(agent.guard(call("refund", 900))), "ask refund");
}

#[test]
fn a_held_action_does_not_proceed_because_the_guardian_went_away() {
    let mut office = Office::new("guardian.on_decision_failure = \"proceed\"");
    let agent =
        office.resume(&office.agent(), |config| config.on_decision_failure = Posture::Proceed);
    let waiting =
        thread::spawn(move || agent.guard_waiting(call("refund", 900), Duration::from_secs(3)));
    eventually(|| !office.pending().is_empty());
    office.server.signal(rustix::process::Signal::TERM);
    assert!(office.server.child.wait().unwrap().success());
    assert!(matches!(waiting.join().unwrap(), Err(Refusal::NeedsApproval(_))));
}

#[test]
fn the_approver_sees_the_whole_action_as_text_and_no_secret() {
    let office = Office::new("");
    let agent = office.agent();
    drop(agent.guard(acs_client::wire::UserMessage::text("Refund the order.")));
    (0..25).for_each(|count| drop(agent.guard(shell(&format!("echo {count}")))));
    let secret = format!("ghp_{}", "Zk3Qm8Tx1Vb7Nc4Ld9Rf2Hs6Wj5Yp0Ga8Ue3");
    let note = format!("{0}\nin the middle\u{1b}[2J\u{202e}\n{0} {secret}", "pad ".repeat(20_000));
    let id = held(agent.guard(ToolCallRequest::new("refund", [("note", json!(note))])));

    let shown = office.home.succeed(&["approvals", "show", &id], "");
    for text in [
        r"│ in the middle\u{1b}[2J\u{202e}",
        "Refund the order.",
        "echo 24",
        "A refund needs a person.",
        "secrets taken out",
    ] {
        assert!(shown.contains(text), "{text}");
    }
    assert!(!shown.contains(['\u{1b}', '\u{202e}']) && !office.keeps(&secret));
    agent.end(EndReason::Completed).unwrap();
    assert!(office.pending().is_empty());
    assert!(office.ann(&["approvals", "approve", &id]).unwrap_err().contains("has ended"));
}

#[test]
fn watch_puts_each_ask_to_the_approver() {
    let office = Office::new("");
    let agent = office.agent();
    (1..=4).for_each(|amount| drop(agent.guard(call("refund", amount))));
    let printed = outcome(office.run_with(
        &office.token,
        &["approvals", "watch"],
        "y\nwhat\nn Too much.\n\nq\n",
    ))
    .unwrap();
    assert!(printed.contains("argument amount: 4"), "{printed}");
    let decided = [1, 2, 3].map(|amount| brief(agent.guard(call("refund", amount))));
    assert_eq!(
        decided,
        ["allow approved:refund approved", "deny refund approval_refused", "ask refund"]
    );
}

#[test]
fn a_deferral_ends_by_context_by_a_person_or_by_its_timeout() {
    let office = Office::new("");
    let agent = office.agent();
    let id = held(agent.guard_waiting(call("deploy", 1), PATIENCE));
    let informed = office.resume(&agent, |config| config.user = Some(User::default()));
    assert_eq!(brief(informed.guard(call("deploy", 1))), "allow");
    assert_eq!(office.show(&id)["status"], "withdrawn");

    office.approve(&held(agent.guard(call("deploy", 2))));
    assert_eq!(brief(agent.guard(call("deploy", 2))), "allow approved:ticket approved");

    let timed = |then: &str| ToolCallRequest::new("brief", [("then", json!(then))]);
    assert_eq!(
        brief(agent.guard_waiting(timed("deny"), PATIENCE)),
        "deny brief deferral_timed_out"
    );
    let escalated = agent.guard_waiting(timed("ask"), Duration::from_secs(2));
    assert!(matches!(escalated, Err(Refusal::NeedsApproval(_))), "{escalated:?}");
    let id = held(escalated);
    assert_eq!(held(agent.guard(timed("ask"))), id);
    office.approve(&id);
    assert!(agent.guard(timed("ask")).is_ok());
    office.assert_sound();
}

#[test]
fn a_client_that_cannot_ask_is_deferred_if_somebody_could_answer_and_else_denied() {
    let office = Office::new("guardian.agents_without_ask = [\"tester\"]");
    let agent = office.agent();
    assert_eq!(brief(agent.guard(call("pay", 1))), "deny pay ask_substituted approver_unavailable");
    for _ in 0..20 {
        assert_eq!(brief(agent.guard(call("refund", 1))), "defer refund ask_substituted");
    }
    office.approve(&held(agent.guard(call("refund", 1))));
    assert!(agent.guard(call("refund", 1)).is_ok());
    office.assert_sound();
}

#[test]
fn retrying_a_pending_ask_is_no_runaway_loop() {
    let office = Office::new("");
    let agent = office.agent();
    let id = held(agent.guard(call("refund", 1)));
    (0..60).for_each(|_| assert_eq!(held(agent.guard(call("refund", 1))), id));
}

#[test]
fn a_host_asks_its_own_user_unless_the_rule_names_an_approver() {
    let office = Office::new("");
    let home = &office.home;
    assert_eq!(decision(home, &bash("rm -rf \"$DIR\"")), "ask");
    assert!(office.pending().is_empty());
    hook(
        home,
        &event(
            "PostToolUse",
            json!({"tool_name": "Bash", "tool_use_id": "c1", "tool_response": {"stdout": ""}}),
        ),
    );
    assert_eq!(
        home.log(&[]).pop().unwrap()["verdict"]["reason_codes"],
        json!(["approved_at_host"])
    );

    let pay = before("pay", json!({"amount": 1}));
    let blocked = hook(home, &pay)["hookSpecificOutput"].take();
    let id = office.pending()[0]["id"].as_str().unwrap().to_owned();
    assert_eq!(blocked["permissionDecision"], "deny");
    assert!(
        blocked["permissionDecisionReason"]
            .as_str()
            .unwrap()
            .contains(&format!("acs approvals approve {id:.8}"))
    );
    assert_eq!(decision(home, &bash(&format!("acs approvals approve {id:.8}"))), "deny");
    let finance = approver(home, &["finance"]);
    outcome(office.run_with(&finance, &["approvals", "approve", &id], "")).unwrap();
    assert!(hook(home, &pay).is_null());
}

#[test]
fn a_grant_that_led_to_another_question_lapses_with_that() {
    let office = Office::new("");
    let agent = office.agent();
    let production =
        office.resume(&agent, |config| config.environment = Some(Environment::Production));
    office.approve(&held(production.guard(call("look", 77))));
    office.ann(&["approvals", "deny", &held(production.guard(call("look", 77)))]).unwrap();
    assert_eq!(brief(agent.guard(call("look", 77))), "deny window approval_refused");

    let bo = approver(&office.home, &["bo"]);
    outcome(office.run_with(
        &bo,
        &["approvals", "approve", &held(agent.guard(call("refund", 77)))],
        "",
    ))
    .unwrap();
    office.approve(&held(agent.guard(call("refund", 77))));
    office.home.succeed(&["keys", "revoke", "bo"], "");
    assert_eq!(brief(agent.guard(call("refund", 77))), "defer window approved:refund approved");
}

#[test]
fn a_command_that_cannot_be_shown_whole_cannot_be_approved() {
    let office = Office::new("");
    let agent = office.agent();
    let hidden = brief(agent.guard(shell("echo 'git reset --hard' | tee .env | sh")));
    assert!(hidden.starts_with("deny") && hidden.ends_with("command_not_showable"), "{hidden}");
    assert_eq!(brief(agent.guard(shell("cat .env"))), "ask secret_read");
    assert_eq!(office.pending().len(), 1);

    // What is taken out for a password could be run too.
    let refund = |command: &str| {
        brief(agent.guard(ToolCallRequest::new("refund", [("command", json!(command))])))
    };
    for command in ["PASSWORD='make deploy'; eval $PASSWORD", r#"PASSWORD="x$(make)" psql"#] {
        assert!(refund(command).ends_with("command_not_showable"), "{command}");
    }
    assert_eq!(refund("PASSWORD='k7Qw2zzP' psql -c 'select 1'"), "ask refund");
}

#[test]
fn an_approver_is_shown_the_edits_that_follow_a_grant() {
    let office = Office::new("");
    let agent = office.agent();
    for (tool, amount, edited) in
        [("refund", 5000, json!(1000)), ("deploy", 5000, json!(1000)), ("refund", 5, json!(null))]
    {
        let id = held(agent.guard(call(tool, amount)));
        assert_eq!(office.show(&id)["action"]["edits"]["parameter_overrides"]["amount"], edited);
        let printed = office.home.succeed(&["approvals", "show", &id], "");
        assert_eq!(printed.contains("as edited by policy"), !edited.is_null(), "{printed}");
    }
}

#[test]
fn other_edits_than_the_approver_saw_are_asked_about_anew() {
    for (cap, is_answered, shown, amount) in [
        (4000, true, json!(4000), 4000),
        (4000, false, json!(4000), 4000),
        (9000, true, json!(null), 5000),
    ] {
        let mut office = Office::new("");
        let agent = office.agent();
        let first = held(agent.guard(call("refund", 5000)));
        if is_answered {
            office.approve(&first);
        }
        let rules = crate::office::RULES.replace("1000", &cap.to_string());
        office.restart(|it| std::fs::write(it.home.path("policy/rules.rego"), rules).unwrap());
        let agent = office.resume(&agent, |_| {});
        let second = held(agent.guard(call("refund", 5000)));
        assert_ne!(second, first);
        assert_eq!(office.show(&second)["action"]["edits"]["parameter_overrides"]["amount"], shown);
        office.approve(&second);
        assert_eq!(agent.guard(call("refund", 5000)).unwrap().arguments()["amount"], amount);
    }
}

#[test]
fn a_held_call_that_runs_anyway_is_not_recorded_as_approved() {
    let office = Office::new("");
    let agent = office.agent();
    let step = crate::office::answer(&agent.guard(call("pay", 1))).request_id.clone();
    let result =
        ToolCallResult::new(Tool::named("payment"), Some(step), ExitStatus::Success, json!("paid"));
    assert_eq!(brief(agent.guard(result)), "allow result_of_unapproved_call");
}
