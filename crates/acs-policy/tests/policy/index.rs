use std::time::{Duration, Instant};

use acs_policy::Input;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{brief, judge, policy};

const HELPERS: &str = r#"
    p := input.params.payload
    alias := p.a
    small := lower(p.a)
    table := {"ab": "x"}
    words := {"ab", "b"}
    default either := "b"
    either := p.a
    endswith(x, _) if x == 2
"#;

const STATEMENTS: &[&str] = &[
    r#"@ == "ab""#,
    r#""b" == @"#,
    "@ == true",
    r#"@ != "ab""#,
    "@ != false",
    "@ == 2",
    "words[@]",
    "table[@]",
    "@ > 1",
    "@ <= -1",
    "@ != 2",
    "@ in words",
    r#"@ in ["b"]"#,
    "regex.match(`^a\\w`, @)",
    r#"glob.match("a*", [], @)"#,
    r#"startswith(@, "a")"#,
    r#"endswith(@, "b")"#,
    r#"contains(@, "\u0062")"#,
    "@[0]",
    "@",
];
#[rustfmt::skip]
const SUBJECTS: &[&str] = &[
    "p.a", "alias", "either", r#"input.params.payload["b"]"#, "p.b.c",
    "small", "small.c", "upper(p.b)", r#"split(p.a, "/")[1]"#, r#"split(lower(p.b), "/")[0]"#,
];
/// What follows `own := …`.
const OWN_SUBJECTS: &[&str] = &["own", "own.c", "lower(own)", r#"split(own, "/")[1]"#, "p.a"];
/// What follows `some item in …`.
const MEMBER_SUBJECTS: &[&str] = &["item", "item.a", "item.b", "item.b.c", "lower(item.a)", "p.a"];

fn statements(subjects: &'static [&str]) -> impl Strategy<Value = Vec<String>> {
    let test = (select(STATEMENTS), select(subjects), select(&["", "not "][..]))
        .prop_map(|(test, subject, not)| format!("{not}{}", test.replace('@', subject)));
    let binding = (select(&["some _ in @", "_ := @"][..]), select(subjects))
        .prop_map(|(form, subject)| form.replace('@', subject));
    prop::collection::vec(prop_oneof![8 => test, 1 => binding], 1..3)
}

fn body() -> impl Strategy<Value = String> {
    let opening = select(
        &[
            "some item in p.list",
            "p.a; some item in p.list",
            "some item in p.b",
            "some _, item in p.list",
            "some other in p.list; some item in p.list",
        ][..],
    );
    prop_oneof![
        statements(SUBJECTS).prop_map(|statements| statements.join("; ")),
        (select(SUBJECTS), statements(OWN_SUBJECTS))
            .prop_map(|(value, statements)| format!("own := {value}; {}", statements.join("; "))),
        statements(OWN_SUBJECTS)
            .prop_map(|all| format!("some item in p.list; own := item.a; {}", all.join("; "))),
        (opening, statements(MEMBER_SUBJECTS))
            .prop_map(|(opening, statements)| format!("{opening}; {}", statements.join("; "))),
    ]
}

fn payload() -> impl Strategy<Value = Value> {
    let value = select(vec![
        json!("ab"),
        json!("b"),
        json!("AB"),
        json!("Ab/b"),
        json!("É/ab"),
        json!(2),
        json!(2.0),
        json!(-1),
        json!(1.5),
        json!(true),
        json!(false),
        json!(null),
        json!([]),
        json!([1]),
        json!({"c": "ab"}),
    ]);
    let object = prop::collection::vec((select(&["a", "b"][..]), value.clone()), 0..4)
        .prop_map(Value::from_iter);
    let list = prop::collection::vec(prop_oneof![3 => object.clone(), 1 => value], 0..4);
    (object, list).prop_map(|(mut payload, list)| {
        payload["list"] = list.into();
        payload
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 1200, ..Default::default() })]

    /// A rule that opens with `true` has no guard, so the interpreter alone judges its twin.
    #[test]
    fn the_index_changes_no_verdict_and_hides_no_error(
        bodies in prop::collection::vec(body(), 1..4),
        payloads in prop::collection::vec(payload(), 10),
    ) {
        let compile = |opening: &str| {
            let rule = |(number, body): (usize, &String)| format!("deny contains \"r{number}\" if {{ {opening} {body} }}\n");
            policy(&format!("{HELPERS}{}", bodies.iter().enumerate().map(rule).collect::<String>()))
        };
        let (indexed, unindexed) = (compile(""), compile("true;"));
        for payload in &payloads {
            let outcome = |policy| judge(policy, "sessionStart", payload).ok().map(|verdict| brief(&verdict));
            prop_assert_eq!(outcome(&indexed), outcome(&unindexed), "{}", payload);
        }
    }
}

#[test]
fn a_rule_that_runs_alone_still_sees_whole_sets_and_its_own_variables() {
    let rules = r#"
        p := input.params.payload
        deny contains "a" if p.a == "x"
        deny contains "b" if p.b == "x"
        deny contains "c" if p.c == "x"
        ask contains "shadowed" if { p := {"z": "x"}; p.z == "x" }
        defer contains "counted" if { p.a == "x"; count(deny) == 1 }
        defer contains "never" if p.z == "x"
        defer contains "nor" if p.z == "y""#;
    assert_eq!(
        brief(&judge(&policy(rules), "sessionStart", &json!({"a": "x"})).unwrap()),
        "deny a counted shadowed"
    );
}

/// A deadline that has passed stops the interpreter at once, which shows whether it was started.
#[test]
fn the_interpreter_starts_only_for_an_action_that_passes_a_rules_opening_tests() {
    let policy = policy(
        r#"deny contains "a" if {
            some action in input.facts.actions
            action.capability == "filesystem.delete"
            action.target.place in {"home", "system"}
            action.recursive
            not action.target.protected
            program := lower(action.program)
            split(program, ".")[0] != "trash"
            count(action.target.written) > 0
        }"#,
    );
    let (request, session) = (json!({}), json!({}));
    let starts = |actions: &[Value]| {
        let input =
            Input { request: &request, facts: &json!({"actions": actions}), session: &session };
        policy
            .evaluate(&input, &Default::default(), Instant::now() - Duration::from_secs(1))
            .is_err()
    };
    let target = json!({"place": "home", "protected": false});
    let hit = json!({"capability": "filesystem.delete", "program": "rm", "recursive": true, "target": target});
    let mut actions = Vec::new();
    for (pointer, value) in [
        ("/capability", json!("filesystem.read")),
        ("/target/place", json!("project")),
        ("/recursive", json!(false)),
        ("/target/protected", json!(true)),
        ("/program", json!("Trash.exe")),
    ] {
        let mut miss = hit.clone();
        *miss.pointer_mut(pointer).unwrap() = value;
        actions.push(miss);
    }
    assert!(!starts(&actions));
    actions.push(hit);
    assert!(starts(&actions));
}

#[test]
fn a_rule_sees_all_that_it_reads_by_any_way() {
    let others = "package acs\nimport data.lib.named\ndeny contains \"off\" if input.method == \"a\"\ndeny contains \"b\" if input.method == \"b\"";
    let library = "package lib\nnamed := input.facts.tool.name\nis_mail(_) if input.facts.tool.name == \"mail\"";
    for condition in [
        "data.lib.is_mail(1)",
        "own(1)\nown(x) if data.lib.is_mail(x)",
        "named == \"mail\"",
        "data.lib[_] == \"mail\"",
        "input[_].tool.name == \"mail\"",
        "count(input.facts.tool) > 3",
        "count(ask) == 1\nask contains \"asked\" if input.facts.tool.name == \"mail\"",
    ] {
        let rule = format!("package acs\ndeny contains \"seen\" if {condition}");
        let files = [("others.rego", others), ("lib.rego", library), ("rule.rego", &rule)];
        let engine = acs_policy::Rego::compile("acs", files, &Default::default()).unwrap();
        let rules = [("off".to_owned(), acs_core::facts::Level::Off)].into();
        let policy = acs_policy::Policy::without_pack().with_engine(engine).unwrap();
        let policy =
            policy.with_settings(acs_policy::Settings { rules, ..Default::default() }).unwrap();
        let verdict =
            crate::judge(&policy, "toolCallRequest", &crate::call("mail", serde_json::json!({})))
                .unwrap();
        assert!(crate::brief(&verdict).starts_with("deny seen"), "{condition}");
    }
}
