use acs_core::wire::{HookKind, Method, ProvenanceSummary};
use acs_provenance::{Basis, Fault, Labeller, Trust, accumulate, validate};
use serde_json::{Value, json};

use crate::Talk;

fn label(id: &str, origin: &str, parents: &[&str]) -> Value {
    json!({"provenance_id": id, "origin": origin, "derived_from": parents})
}

fn made(id: &str, parents: &[&str]) -> Value {
    json!({"value": "x", "provenance": label(id, "agent_generated", parents)})
}

/// The user has spoken in step 1, as `user`, and a page has been read in step 2, as `page`.
fn begun() -> Talk {
    let mut talk = Talk::default();
    let data = |id, origin| json!([{"value": "Hello", "provenance": label(id, origin, &[])}]);
    talk.step("userMessage", json!({"content": data("user", "user_input")}));
    let outputs = data("page", "tool_output");
    talk.step("toolCallResult", json!({"tool": {"name": "page"}, "outputs": outputs}));
    talk
}

/// The trust of a recipient that derives from these, and the ids on its way.
fn traced(talk: &mut Talk, parents: &[&str]) -> (Trust, String) {
    let to = made(&format!("to-{}", talk.steps), parents);
    let call = json!({"tool": {"name": "send"}, "arguments": {"to": to}});
    let flow = talk.step("toolCallRequest", call).lineage.unwrap().flows.remove(0);
    assert_eq!(flow.basis, Basis::Declared);
    let ids: Vec<_> = flow.path.iter().map(|source| source.id.as_str()).collect();
    (flow.trust, ids[..ids.len() - 1].join(" "))
}

#[test]
fn trust_is_the_least_over_the_whole_lineage() {
    let mut talk = begun();
    talk.step(
        "agentResponse",
        json!({"content": [made("a", &["user", "page"]), made("b", &["user"])]}),
    );
    talk.step("turnEnd", json!({"summary": made("c", &["b", "a"])}));
    assert_eq!(traced(&mut talk, &["b"]), (Trust::User, "user b".into()));
    assert_eq!(traced(&mut talk, &["user", "c"]), (Trust::Untrusted, "page a c".into()));
    assert_eq!(traced(&mut talk, &[]).0, Trust::Untrusted);
    assert_eq!(traced(&mut talk, &["user", "never seen"]).0, Trust::Untrusted);
}

#[test]
fn no_label_raises_trust() {
    let mut talk = begun();
    let claim = |id| json!([{"value": "x", "provenance": label(id, "user_input", &[])}]);
    let seen = talk.step("userMessage", json!({"content": claim("page")}));
    assert_eq!(Vec::from_iter(seen.faults), [Fault::IdReused]);
    talk.step("agentResponse", json!({"content": [made("a", &["b"]), made("b", &["a", "user"])]}));
    talk.step("toolCallResult", json!({"tool": {"name": "page"}, "outputs": claim("forged")}));
    talk.step("subagentStop", json!({"summary": made("report", &["user"])}));
    for id in ["page", "a", "b", "forged", "report"] {
        assert_eq!(traced(&mut talk, &[id]).0, Trust::Untrusted, "{id}");
    }
}

#[test]
fn a_summary_has_its_true_lineage_whatever_it_declares() {
    for (steps, parents, trust, is_faulty) in [
        (&["step-1"][..], &["user"][..], Trust::User, false),
        (&["step-1", "step-2"], &["page", "user"], Trust::Untrusted, false),
        (&["step-1", "step-2"], &["user"], Trust::Untrusted, true),
    ] {
        let mut talk = begun();
        let payload = json!({"summary": made("sum", parents), "entries_compacted": steps});
        assert_eq!(talk.step("postCompact", payload).faults.len(), usize::from(is_faulty));
        assert_eq!(traced(&mut talk, &["sum"]).0, trust);
    }
}

#[test]
fn a_memory_is_trusted_only_if_all_that_it_was_made_from_is() {
    let stores = |mut talk: Talk, content| {
        talk.step("memoryStore", json!({"content": content})).stores_trusted
    };
    assert!(stores(Talk::default(), json!({"value": "x"})));
    assert!(stores(begun(), made("m", &["user"])));
    assert!(!stores(begun(), json!({"value": "x"})));
    assert!(!stores(begun(), made("m", &["page"])));
}

#[test]
fn summaries_count_a_steps_labels_and_only_grow() {
    let (mut talk, mut session) = (begun(), ProvenanceSummary::default());
    for content in [json!([made("a", &["page"]), made("b", &["a"])]), json!([made("c", &[])])] {
        let seen = talk.step("agentResponse", json!({"content": content}));
        accumulate(&mut session, seen.notes.summary());
    }
    let expected = json!({
        "origins_seen": ["agent_generated"], "entry_count": 2, "max_lineage_depth": 2,
        "entry_count_by_origin": {"agent_generated": 3},
        "earliest_step_id_by_origin": {"agent_generated": "step-3"},
    });
    assert_eq!(json!(session), expected);
}

#[test]
fn what_a_labeller_labels_is_valid_and_derives_from_everything_before() {
    let mut labeller = Labeller::default();
    let mut label = |hook, step, mut payload: Value| {
        let method = Method::Hook(hook);
        let missing = validate(&method, &payload).unwrap_err().path;
        labeller.label(&method, &mut payload, step);
        validate(&method, &payload).unwrap();
        payload.pointer(&missing).unwrap()["provenance"].clone()
    };
    let data = json!([{"value": 1}]);
    assert_eq!(label(HookKind::UserMessage, "u", json!({"content": data}))["origin"], "user_input");
    assert_eq!(
        label(HookKind::ToolCallResult, "r", json!({"tool": {"name": "t"}, "outputs": data})),
        json!({"provenance_id": "r#0", "origin": "tool_output", "source_id": "t"})
    );
    let call = json!({"arguments": {"a/b": {"value": 1}}});
    assert_eq!(
        label(HookKind::ToolCallRequest, "c", call.clone()),
        json!({
            "provenance_id": "c#0", "origin": "agent_generated", "source_id": "x_whole_context",
            "derived_from": ["u#0", "r#0"],
        })
    );
    assert_eq!(label(HookKind::ToolCallRequest, "d", call)["derived_from"], json!(["c#0"]));

    let inventory = json!({"diff": {"changed": [{"before": {}, "after": {}}]}});
    assert_eq!(
        validate(&Method::AgbomChanged, &inventory).unwrap_err().path,
        "/diff/changed/0/after"
    );
}
