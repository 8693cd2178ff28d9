use std::time::{Duration, Instant};

use acs_core::facts::Workspace;
use acs_core::wire::{HookKind, Method};
use acs_policy::{Exception, Input, Policy, Question, conclude};
use serde_json::{Value, json};

use crate::{brief, call, judge, policy};

const RULES: &str = r#"
    deny contains {"rule": "deletes", "reason": action.target.written, "action": action} if {
        some action in input.facts.actions
        action.capability == "filesystem.delete"
    }
    deny contains {"rule": "given", "action": input.params.payload.arguments.action.value}
    deny contains "denies" if tool == "deny"
    defer contains "defers" if tool == "defer"
    ask contains {"rule": "asks", "approver": "cfo"} if tool == "ask"
    modify contains {"rule": "edits", "parameter_overrides": {"n": 1}} if tool == "modify"
    deny contains "fails" if { tool == "fail"; 1 / 0 }
    tool := input.params.payload.tool.name"#;

fn with(settings: &str) -> Policy {
    policy(RULES).with_settings(toml::from_str(settings).unwrap()).unwrap()
}

fn workspace(tightened: Value) -> Workspace {
    serde_json::from_value(json!({
        "home": "/home/ann", "project_root": "/home/ann/app", "cwd": "/home/ann/app",
        "tightenings": {"rules": tightened},
    }))
    .unwrap()
}

/// The verdict on a call, and the exception that would cover each finding.
fn decide(policy: &Policy, payload: &Value, workspace: &Workspace) -> (Value, Vec<Exception>) {
    let method = Method::Hook(HookKind::ToolCallRequest);
    let request = json!({"method": method.as_str(), "params": {"payload": payload}});
    let facts = policy.facts(&method, payload, workspace);
    let input = Input { request: &request, facts: &facts, session: &json!({}) };
    let deadline = Instant::now() + Duration::from_secs(60);
    let findings = policy.evaluate(&input, workspace, deadline).unwrap();
    let exceptions =
        findings.iter().filter_map(|finding| Exception::covering(finding, &input, workspace));
    let exceptions = exceptions.collect();
    let question = Question { method: &method, payload, client_modifies: true };
    (json!(conclude(&question, findings)), exceptions)
}

fn verdict(policy: &Policy, payload: &Value) -> Value {
    decide(policy, payload, &workspace(json!({}))).0
}

fn tool(name: &str) -> Value {
    call(name, json!({"n": 2}))
}

fn shell(command: &str) -> Value {
    call("Bash", json!({"command": command}))
}

#[test]
fn a_level_replaces_what_a_rule_wants_and_a_repository_can_only_raise_it() {
    for (name, rule, level, tightened, expected) in [
        ("deny", "denies", "off", "", "allow"),
        ("deny", "denies", "observe", "", "allow would_deny:denies"),
        ("deny", "denies", "ask", "", "ask denies"),
        ("defer", "defers", "ask", "", "ask defers"),
        ("ask", "asks", "deny", "", "deny asks"),
        ("modify", "edits", "deny", "", "deny edits"),
        ("modify", "edits", "observe", "", "allow would_modify:edits"),
        ("deny", "denies", "", "off", "deny denies"),
        ("deny", "denies", "", "ask", "deny denies"),
        ("defer", "defers", "", "ask", "defer defers"),
        ("modify", "edits", "", "observe", "modify edits"),
        ("modify", "edits", "", "ask", "ask edits"),
        ("ask", "asks", "", "deny", "deny asks"),
        ("ask", "asks", "deny", "ask", "deny asks"),
        ("deny", "denies", "off", "off", "allow"),
        ("deny", "denies", "off", "ask", "ask denies"),
    ] {
        let policy = match level {
            "" => with(""),
            _ => with(&format!("rules.{rule} = '{level}'")),
        };
        let tightenings = if tightened.is_empty() { json!({}) } else { json!({rule: tightened}) };
        let (verdict, _) = decide(&policy, &tool(name), &workspace(tightenings));
        assert_eq!(brief(&verdict), expected, "{rule} {level} {tightened}");
    }
}

#[test]
fn the_level_ask_keeps_a_rules_approver_and_its_edits() {
    let policy = with("rules = { asks = 'ask', edits = 'ask' }");
    assert_eq!(verdict(&policy, &tool("ask"))["ask_details"]["approver"]["id"], "cfo");
    assert_eq!(verdict(&policy, &tool("modify"))["modifications"]["parameter_overrides"]["n"], 1);
}

#[test]
fn observing_enforces_nothing_and_hides_no_failure() {
    let policy = with("observe_only = true\nrules.edits = 'ask'");
    assert_eq!(brief(&verdict(&policy, &tool("modify"))), "allow would_ask:edits");
    let (observed, _) = decide(&policy, &tool("ask"), &workspace(json!({"asks": "deny"})));
    assert_eq!(brief(&observed), "allow would_deny:asks");
    assert_eq!(observed["policy_references"][0]["rule_id"], "asks");
    assert!(judge(&policy, "toolCallRequest", &tool("fail")).is_err());
}

#[test]
fn a_rule_that_is_off_is_not_run_even_when_the_rest_of_its_set_is() {
    let rules = r#"deny contains "a" if count([]) == 0
        deny contains "b" if count([]) == 0
        deny contains "fails" if 1 / 0"#;
    let off = toml::from_str("rules.fails = 'off'").unwrap();
    assert_eq!(brief(&verdict(&policy(rules).with_settings(off).unwrap(), &tool("t"))), "deny a b");
}

#[test]
fn an_exception_needs_every_key_to_match() {
    for (keys, command, is_covered) in [
        ("target = '~/old'", "rm -r ../old", true),
        ("target = '/home/ann/old/'", "rm -r ~/old", true),
        ("target = '../old'", "rm -r ~/old", true),
        ("target = './build/*'", "rm -r build/a/b", true),
        ("target = 'build/*'", "rm -r build/../../photos", false),
        ("target = 'build'", "cd .. && rm -r build", false),
        ("target = '~/old'", "rm -r ~/older", false),
        ("target = '*'", "rm -r \"$DIR\"", false),
        ("program = 'rm'\ntool = 'Ba*'\nproject = '~/app/'", "rm -r ~/old", true),
        ("program = 'shred'\ntool = 'Bash'", "rm -r ~/old", false),
        ("program = 'rm'\ntool = 'shell'", "rm -r ~/old", false),
        ("program = 'rm'\nproject = '~/shop'", "rm -r ~/old", false),
    ] {
        let policy = with(&format!("[[exceptions]]\nrule = 'deletes'\n{keys}"));
        let expected = if is_covered { "allow would_deny:deletes" } else { "deny deletes" };
        assert_eq!(brief(&verdict(&policy, &shell(command))), expected, "{keys}: {command}");
    }
}

#[test]
fn only_host_matches_a_host_and_another_machine_must_be_named() {
    let rules = r#"deny contains {"rule": "acts", "action": action} if {
        some action in input.facts.actions
        action.capability in {"filesystem.delete", "database.delete", "git.force_push", "network.egress"}
    }"#;
    for (keys, command, is_covered) in [
        ("target = '/srv/a'", "ssh h rm -r /srv/a", false),
        ("program = 'rm'", "ssh $H rm -r /srv/a", false),
        ("target = 'DROP TABLE a'", "psql -c 'DROP TABLE a'", true),
        ("target = 'DROP TABLE a'", "psql -h prod.io -c 'DROP TABLE a'", false),
        ("target = 'DROP TABLE a'", "psql -h $H -c 'DROP TABLE a'", false),
        ("host = '*.IO'", "psql -h prod.io -c 'DROP TABLE a'", true),
        ("host = '*.io'", "psql -h $H -c 'DROP TABLE a'", false),
        ("host = '*'", "psql -h $H -c 'DROP TABLE a'", true),
        ("host = '*'", "rm -r /srv/a", false),
        ("host = 'x.io'", "curl x.io", true),
        ("target = 'x.io'", "curl x.io", false),
        ("host = 'x.io'", "git push -f origin x.io", false),
        ("target = 'wip'", "git push -f origin wip", true),
        ("command = 'rm -r /srv/*'", "rm -r /srv/*", true),
        ("command = 'rm -r /srv/*'", "rm -r /srv/a", false),
    ] {
        let settings = toml::from_str(&format!("[[exceptions]]\nrule = 'acts'\n{keys}")).unwrap();
        let verdict = verdict(&policy(rules).with_settings(settings).unwrap(), &shell(command));
        let is_waived = brief(&verdict).contains("would_deny:acts");
        let is_allowed = verdict["decision"] == "allow";
        // `ssh` itself reaches a host, which is another finding.
        assert_eq!(
            is_waived && (is_allowed || command.starts_with("ssh")),
            is_covered,
            "{keys}: {command}"
        );
    }
}

#[test]
fn a_key_never_matches_what_the_step_lacks_or_is_in_two_minds_about() {
    let policy = with(
        "exceptions = [{rule = 'denies', target = '*'}, {rule = 'denies', host = '*'}, {rule = 'deletes', command = 'ls'}]",
    );
    assert_eq!(brief(&verdict(&policy, &tool("deny"))), "deny denies");
    let mut both = shell("ls");
    both["raw_command"] = "rm -r /srv".into();
    assert_eq!(brief(&verdict(&policy, &both)), "deny deletes");
}

#[test]
fn the_exception_for_a_finding_covers_it_and_not_its_neighbour() {
    let (_, mut exceptions) = decide(&with(""), &shell("rm -r ~/old"), &workspace(json!({})));
    assert_eq!(
        Vec::from_iter(exceptions[0].keys()),
        [
            ("target", "~/old"),
            ("program", "rm"),
            ("command", "rm -r ~/old"),
            ("tool", "Bash"),
            ("project", "~/app")
        ]
    );
    exceptions[0].command = None;
    let settings = acs_policy::Settings { exceptions, ..Default::default() };
    let policy = policy(RULES).with_settings(settings).unwrap();
    assert_eq!(verdict(&policy, &shell("rm -r ~/old"))["decision"], "allow");
    let both = verdict(&policy, &shell("rm -r ~/old ~/photos"));
    assert_eq!((&both["decision"], &both["reasoning"]), (&json!("deny"), &json!("~/photos")));
}

#[test]
fn settings_that_would_do_nothing_are_refused() {
    let load = |policy: Policy, settings| {
        policy.with_settings(toml::from_str(settings).unwrap()).err().map(|error| error.to_string())
    };
    for (settings, expected) in [
        ("rules.deletse = 'off'", "there is no rule `deletse`; the nearest is `deletes`"),
        ("exceptions = [{rule = 'secret_redact', tool = 't'}]", "nearest is `secret_redacted`"),
        ("exceptions = [{rule = 'asks'}]", "needs a `target`, `host`"),
        ("exceptions = [{rule = 'asks', host = 'h:22'}]", "`h:22` in `host` would match no host"),
        ("trusted_hosts = ['https://x.io']", "give the name alone"),
        ("trusted_hosts = ['y.io:8443']", "give the name alone"),
        ("trusted_hosts = ['.y.io']", "give the name alone"),
        ("trusted_hosts = ['ann:pin@y.io']", "`y.io` in `trusted_hosts`"),
        ("exceptions = [{rule = 'asks', tool = ''}]", "has an empty key"),
        ("exceptions = [{rule = 'asks', project = 'app'}]", "starts with `/` or `~/`"),
    ] {
        let error = load(policy(RULES), settings).unwrap();
        assert!(error.contains(expected), "{error}");
    }
    assert_eq!(load(policy(RULES), "trusted_hosts = ['*.X.io', 'fd00::*', '10.0.0.1']"), None);
    assert_eq!(load(policy(RULES), "rules.secret_redacted = 'off'"), None);
    assert_eq!(load(policy("deny contains input.method"), "rules.anything = 'off'"), None);
    // One computed id in the pack would switch this check off for everybody.
    assert!(load(Policy::with_pack().unwrap(), "rules.anything = 'off'").is_some());
}

#[test]
fn the_facts_keep_their_settings_when_tools_are_described() {
    let policy = with("trusted_hosts = ['example.com']").with_tools("[tools.t]").unwrap();
    assert_eq!(policy.catalogue().settings.trusted_hosts, ["example.com"]);
}

#[test]
fn a_rule_that_is_off_needs_nothing_of_a_profile() {
    let rules = r#"package acs
        deny contains "direct" if input.session.one
        deny contains "by_helper" if helper
        deny contains "sharing" if { input.session.step_count > 1; data.acs.inner }
        helper if { input.session.two; inner }
        inner if input.session.three"#;
    let needs = |settings: &str| {
        let policy = acs_policy::Policy::with_pack().unwrap().with_rego("a.rego", rules).unwrap();
        let policy = policy.with_settings(toml::from_str(settings).unwrap()).unwrap();
        let members = ["one", "two", "three", "agbom"];
        assert!(members.iter().all(|member| policy.may_read(&["session", member])));
        Vec::from_iter(members.into_iter().filter(|it| policy.reads().includes(&["session", it])))
    };
    assert_eq!(needs(""), ["one", "two", "three"]);
    let off = "rules = { direct = 'off', by_helper = 'off'";
    assert_eq!(needs(&format!("{off} }}")), ["three"]);
    assert_eq!(needs(&format!("{off}, component_swapped = 'observe' }}")), ["three", "agbom"]);
    for list in ["allowed_tools = []", "banned_models = ['a']"] {
        assert_eq!(needs(&format!("{off}, sharing = 'off' }}\ncomponents.{list}")), ["agbom"]);
    }
}
