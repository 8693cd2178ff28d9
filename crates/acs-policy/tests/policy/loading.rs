use std::fs;

use acs_policy::Policy;
use serde_json::json;

use crate::{brief, call, judge};

#[test]
fn a_policy_that_would_not_do_what_it_says_is_refused_with_its_line() {
    for (text, expected) in [
        (
            "package acs\ndeny contains \"a\" if input.method in data.blocked",
            "a.rego:2: `data.blocked` is neither",
        ),
        (
            "package acs\nimport data.lib\ndeny contains \"a\" if lib.is_bad",
            "a.rego:3: `data.lib.is_bad` is neither",
        ),
        (
            "package acs\ndeny contains \"a\" if input.params.paylod",
            "a.rego:2: `input.params.paylod` does not exist",
        ),
        (
            "package acs\ndeny contains \"a\" if input.facts.tool.efect",
            "a.rego:2: `input.facts.tool.efect` does not exist",
        ),
        ("package acs\ndeny contains x if {", "a.rego:2"),
        (
            "package acs\r\ndeny contains \"a\" if input.method == `a\r\nb`",
            "a.rego:2: this string would take in the file's CRLF",
        ),
        (
            "package acs\na if b\nb if not a",
            "a.rego:3: a rule cannot depend on itself: acs.a -> acs.b -> acs.a",
        ),
        ("package acs\nf(x) := f(x - 1)", "a.rego:2: a rule cannot depend on itself"),
        (
            "package acs\ndeny contains \"a\" if count(data.acs) > 1",
            "a.rego:2: a rule cannot depend on itself",
        ),
        ("package acs\ndeny contains \"a\" if 0.1 + 0.2 == 0.3", "a.rego:2: arithmetic on `0.1`"),
        ("package acs\ndeny[msg] { msg := 1 }", "a.rego:2"),
        ("package acs\n\ndeny if input.method", "a.rego:3: `deny` must be a set"),
        ("package acs\ndefault allow := false", "a.rego:2: `allow` has no effect"),
        (
            "package main\ndeny contains \"a\"",
            "a.rego:2: `deny` in package `main` would never be evaluated",
        ),
        (
            "package acs\ndeny contains \"a\" if { input.method == \"x\"; nope.f(1) }",
            "a.rego:2: there is no function `nope.f`",
        ),
        (
            "package acs\ndeny contains \"a\" if http.send({})",
            "a.rego:2: `http.send` is not allowed",
        ),
        (
            "package acs\ndeny contains \"a\" if startswith(input.method)",
            "a.rego:2: `startswith` takes 2 arguments",
        ),
        (
            "package acs\ndeny contains \"a\" if regex.match(`(`, input.method)",
            "a.rego:2: the pattern is not valid",
        ),
        ("package acs\ndeny contains \"a\" if { input.method == \"x\"; misspelt > 1 }", "a.rego:2"),
        (
            "package acs\ndeny contains \"a\" if input.tool.name",
            "a.rego:2: `input.tool` does not exist",
        ),
        (
            "package acs\nimport input.facts\ndeny contains \"a\" if facts.secret[0]",
            "a.rego:3: `input.facts.secret` does not exist; did you mean `input.facts.secrets`?",
        ),
    ] {
        let error =
            Policy::without_pack().with_rego("a.rego", text).err().map(|error| error.to_string());
        assert!(
            error.as_ref().is_some_and(|error| error.starts_with(expected)),
            "{text}: {error:?}"
        );
    }
}

#[test]
fn a_variable_named_like_a_rule_is_no_recursion() {
    let rules = r#"
        tool := upper_of(input.params.payload.tool.name)
        upper_of(tool) := upper(tool)
        limits.low := 0.5 * 2
        limits.high := limits.low + to_number("0600")
        deny contains tool if limits.high == 601"#;
    let verdict = judge(&crate::policy(rules), "toolCallRequest", &call("t", json!({})));
    assert_eq!(brief(&verdict.unwrap()), "deny T");
}

#[test]
fn a_folder_is_read_as_people_keep_it() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("lib")).unwrap();
    for (name, text) in [
        (
            "main.rego",
            "\u{feff}package acs\r\nimport data.lib\r\ndeny contains r if { some r in lib.deny }\r\ndeny contains \"own\" if not lib.is_fine(input.facts.tool.effect)\r\n",
        ),
        (
            "lib/shared.REGO",
            "package lib\ndeny contains \"shared\"\nis_fine(effect) if effect == \"read\"",
        ),
        ("tools.toml", "[tools.pay]\neffect = \"payment\""),
        (".main.rego", "an editor's scratch file"),
        (
            "data.rego",
            "package acs\ndeny contains name if { some name in data.lib.blocked; data.strict }",
        ),
        ("data.json", r#"{"strict": true}"#),
        ("lib/data.json", r#"{"blocked": ["listed"]}"#),
        ("README.md", "notes"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let policy = Policy::without_pack().with_folder(folder.path()).unwrap();
    assert_eq!(
        brief(&judge(&policy, "toolCallRequest", &call("pay", json!({}))).unwrap()),
        "deny listed own shared"
    );

    let error = |path| Policy::without_pack().with_folder(path).err().unwrap().to_string();
    let (missing, file) = (folder.path().join("missing"), folder.path().join("main.rego"));
    assert!(error(&missing).starts_with("cannot read") && error(&file).starts_with("cannot read"));
    fs::write(folder.path().join("more.cedar"), "forbid").unwrap();
    let expected =
        if cfg!(feature = "cedar") { "more.cedar:1: " } else { "more.cedar: this build cannot" };
    assert!(error(folder.path()).starts_with(expected));
}

#[test]
fn only_the_facts_that_are_read_are_worked_out() {
    let facts = |rules| {
        let method = acs_core::wire::Method::Hook(acs_core::wire::HookKind::ToolCallRequest);
        let facts = crate::policy(rules).facts(&method, &call("t", json!({})), &Default::default());
        facts.as_object().unwrap().len()
    };
    assert_eq!(facts(r#"deny contains "a" if input.method"#), 0);
    assert_eq!(facts(r#"deny contains "a" if input.facts.tool.described"#), 1);
    assert_eq!(facts(r#"deny contains "a" if { some name in ["tool"]; input.facts[name] }"#), 6);
    assert_eq!(facts(r#"deny contains "a" if object.get(input, "facts", {})"#), 6);
}

#[test]
fn a_fact_is_worked_out_for_a_file_that_borrows_anothers_import() {
    let files = [
        ("a.rego", "package acs\nimport input.facts"),
        ("b.rego", "package acs\ndeny contains facts.tool.name"),
    ];
    let policy = Policy::without_pack()
        .with_engine(acs_policy::Rego::compile("acs", files, &Default::default()).unwrap())
        .unwrap();
    assert_eq!(brief(&judge(&policy, "toolCallRequest", &call("t", json!({}))).unwrap()), "deny t");
}
