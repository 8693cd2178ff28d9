use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{brief, judge, policy};

const HELPERS: &str = r#"
    p := input.params.payload
    alias := p.a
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
const SUBJECTS: &[&str] = &["p.a", "alias", "either", r#"input.params.payload["b"]"#, "p.b.c"];

fn statement() -> impl Strategy<Value = String> {
    let test = (select(STATEMENTS), select(SUBJECTS), select(&["", "not "][..]))
        .prop_map(|(test, subject, not)| format!("{not}{}", test.replace('@', subject)));
    let binding = (select(&["some _ in @", "_ := @"][..]), select(SUBJECTS))
        .prop_map(|(form, subject)| form.replace('@', subject));
    prop_oneof![8 => test, 1 => binding]
}

fn payload() -> impl Strategy<Value = Value> {
    let values = vec![
        json!("ab"),
        json!("b"),
        json!(2),
        json!(-1),
        json!(1.5),
        json!(true),
        json!(false),
        json!(null),
        json!([]),
        json!([1]),
        json!({"c": "ab"}),
    ];
    prop::collection::vec((select(&["a", "b"][..]), select(values)), 0..4)
        .prop_map(Value::from_iter)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 300, ..Default::default() })]

    /// A rule that opens with `true` has no guard, so the interpreter alone judges its twin.
    #[test]
    fn the_index_changes_no_verdict_and_hides_no_error(
        bodies in prop::collection::vec(prop::collection::vec(statement(), 1..3), 1..4),
        payloads in prop::collection::vec(payload(), 10),
    ) {
        let compile = |opening: &str| {
            let rule = |(number, body): (usize, &Vec<String>)| format!("deny contains \"r{number}\" if {{ {opening} {} }}\n", body.join("; "));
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
