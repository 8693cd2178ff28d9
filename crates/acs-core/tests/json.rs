//! Strict parsing, repair and canonical form.
#![allow(clippy::indexing_slicing, clippy::unwrap_used, reason = "test helpers")]

use acs_core::json::{ParseError, canonical, member, parse, quote_unsafe_integers, repair};
use acs_core::record::Record;
use acs_core::signing::{HmacKey, SignatureError, SignedInput, sign, sign_answer};
use acs_core::wire::{Answer, Hash};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn any_json() -> impl Strategy<Value = Value> {
    // Both ends of the range where UTF-8 and UTF-16 sort differently, and all that needs escaping.
    let text = "[a-c\u{0}-\u{1f}\"\\\\/\u{7f}é\u{fb33}\u{1f600}]{0,4}|signature";
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        any::<i16>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        text.prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 48, 6, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..6).prop_map(Value::from),
            prop::collection::vec((text, inner), 0..6).prop_map(Value::from_iter),
        ]
    })
}

/// The members of `always`, and any of those of `sometimes`.
fn with_some(always: Value, sometimes: Value) -> impl Strategy<Value = Value> {
    let members = |object: Value| Vec::from_iter(object.as_object().unwrap().clone());
    let (always, sometimes) = (members(always), members(sometimes));
    let count = sometimes.len();
    prop::sample::subsequence(sometimes, 0..=count)
        .prop_map(move |some| Value::from_iter(always.iter().cloned().chain(some)))
}

fn any_record() -> impl Strategy<Value = Record> {
    let id = |number| uuid::Uuid::from_u128(number).to_string();
    let hash = |byte| Hash([byte; 32]);
    let (time, approver) = ("2027-01-02T12:00:00+01:00", json!({"type": "human", "id": "ann"}));
    let entry = with_some(
        json!({"entry_id": "e\n", "step_id": "s\"", "step_type": "é", "entry_hash": hash(1)}),
        json!({
            "previous_hash": hash(2), "request_hash": hash(3), "timestamp": time,
            "approver": approver, "provenance_summary": {"entry_count": u64::MAX},
            "intent_extension": {"scope": "session", "capabilities": []},
        }),
    );
    (entry, any_json(), any::<[String; 4]>(), any::<u64>())
        .prop_flat_map(move |(entry, data, [principal, agent, method, turn], repeat)| {
            with_some(
                json!({
                    "version": 1, "kind": "turned_away", "recorded_at": time, "session_id": id(1),
                    "request_id": id(2), "principal": principal, "agent_id": agent, "method": method,
                    "verdict": {"decision": "allow", "policy_data": {"data": data}},
                }),
                json!({
                    "turn_id": turn, "turn_repeat": repeat, "entry": entry, "approver": approver,
                    "evaluation": {"model_id": "m", "confidence": 1.0},
                    "approval": {"id": id(3), "step_id": id(4), "status": "pending", "expires_at": time},
                }),
            )
        })
        .prop_map(|record| serde_json::from_value(record).unwrap())
}

fn any_answer() -> impl Strategy<Value = Answer> {
    let (id, edits) = (uuid::Uuid::nil().to_string(), json!({"modified_content": "é\n"}));
    let ask =
        json!({"approver": {"type": "human", "id": "ann"}, "question": "?", "timeout_seconds": 1});
    let defer = json!({"reason": "insufficient_context", "resolution_method": "additional_context", "resolution_timeout_ms": 1});
    let decision = prop::sample::select(vec![
        json!({"decision": "allow"}),
        json!({"decision": "deny", "reasoning": "\"no\""}),
        json!({"decision": "modify", "reasoning": "r", "modifications": edits}),
        json!({"decision": "ask", "reasoning": "r", "ask_details": ask, "modifications": edits}),
        json!({"decision": "defer", "reasoning": "r", "defer_details": defer}),
    ]);
    let metadata = with_some(
        json!({}),
        json!({
            "evaluator": "agent", "evaluator_version": "1", "evaluation_duration_ms": u64::MAX,
            "model_id": "m", "confidence": 1.0, "x_policy_stale": true,
            "x_approval": {"id": id, "step_id": id, "status": "pending", "expires_at": "2027-01-02T12:00:00Z"},
        }),
    );
    (decision, metadata, any_json())
        .prop_flat_map(move |(mut always, metadata, data)| {
            always["type"] = json!("final");
            always["acs_version"] = json!("0.1.0");
            always["request_id"] = json!(id);
            with_some(
                always,
                json!({
                    "reason_codes": ["b", "a"], "cited_provenance_ids": ["p"], "metadata": metadata,
                    "policy_references": [{"policy_version": "1", "policy_name": "n"}],
                    "policy_data": {"data": data}, "payload": {"b": 1, "a": 2},
                    "chain_hash": Hash([1; 32]),
                }),
            )
        })
        .prop_map(|answer| serde_json::from_value(answer).unwrap())
}

fn key() -> HmacKey {
    HmacKey::new("k", &[7; 32]).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 1000, ..Default::default() })]

    #[test]
    fn canonical_form_equals_the_reference_crate(value in any_json()) {
        prop_assert_eq!(canonical(&value), serde_json_canonicalizer::to_vec(&value).unwrap());
    }

    #[test]
    fn names_are_sorted_and_escaped_as_by_the_reference_crate(
        names in prop::collection::vec("[a !\u{d7ff}\u{e000}\u{efff}\u{f000}\u{ffff}\u{10000}\u{10ffff}]{0,3}|[ -~]{0,70}[\u{0}-\u{20}]?[a-z]{0,40}", 0..12),
    ) {
        let value = Value::from_iter(names.iter().map(|name| (name.as_str(), name.as_str())));
        prop_assert_eq!(canonical(&value), serde_json_canonicalizer::to_vec(&value).unwrap());
    }

    #[test]
    fn records_and_entries_are_written_in_canonical_form(record in any_record()) {
        let reference = |value: Value| serde_json_canonicalizer::to_vec(&value).unwrap();
        prop_assert_eq!(record.to_stored().0.into_bytes(), reference(json!(record)));
        if let Some(entry) = record.entry {
            let expected = Hash::of(&reference(json!(entry.content)));
            prop_assert_eq!(entry.content.link(None).entry_hash, expected);
        }
    }

    #[test]
    fn an_answer_is_signed_as_its_tree_is(id in any_json(), answer in any_answer()) {
        let envelope = json!({"jsonrpc": "2.0", "id": id, "result": answer});
        prop_assert_eq!(sign_answer(&id, &answer, &key(), "s"), sign(&envelope, &key(), "s"));
    }

    #[test]
    fn a_member_is_found_in_an_object_of_any_size(
        members in prop::collection::vec(("[a-f]{1,2}", any::<u8>()), 0..40),
        name in "[a-f]{1,2}",
    ) {
        let object = Value::from_iter(members);
        prop_assert_eq!(member(&object, &name), object.get(&name));
    }

    #[test]
    fn canonical_form_survives_the_strict_parser(value in any_json()) {
        let bytes = canonical(&value);
        prop_assert_eq!(canonical(&parse(&bytes, 128).unwrap()), bytes);
    }

    #[test]
    fn repair_does_to_text_what_quoting_does_to_values(mut value in any_json()) {
        let repaired = parse(repair(&value.to_string()).as_bytes(), 128).unwrap();
        quote_unsafe_integers(&mut value);
        prop_assert_eq!(canonical(&repaired), canonical(&value));
    }

    #[test]
    fn a_signature_covers_the_envelope_without_itself(members in prop::collection::vec(("[a-z]{1,2}", any_json()), 0..3)) {
        let envelope = json!({"id": 1, "result": Value::from_iter(members)});
        let received = parse(&sign(&envelope, &key(), "s"), 128).unwrap();
        let input = SignedInput::of(&received);
        prop_assert_eq!(input.message(), canonical(&envelope));
        let verified = input.verify(&key(), "s").unwrap();
        prop_assert_eq!(verified.body(), canonical(&received["result"]));
    }

    #[test]
    fn what_parses_needs_no_repair(value in any_json(), escapes in r"(\\ud[8c]00|\\u0041|\\\\|x){0,4}") {
        let text = format!(r#"[{value},"{escapes}"]"#);
        prop_assert!(parse(text.as_bytes(), 128).is_err() || repair(&text) == text);
    }

    #[test]
    fn no_text_makes_repair_or_parse_panic(text in r#"["\\ud8C0-9e.\[\]{}:,é-]{0,40}"#) {
        let repaired = repair(&text);
        prop_assert!(parse(text.as_bytes(), 128).is_err() || parse(repaired.as_bytes(), 128).is_ok());
    }
}

#[test]
fn ambiguous_texts_are_refused() {
    for text in [r#"{"a":{"b":1,"\u0062":2}}"#, r#"["\udead"]"#, "1e999", "[1] [2]"] {
        assert!(matches!(parse(text.as_bytes(), 128), Err(ParseError::Syntax(_))), "{text}");
    }
    for text in ["[9007199254740993]", "[-9007199254740993]", "[123456789012345678901234567890]"] {
        assert!(matches!(parse(text.as_bytes(), 128), Err(ParseError::UnsafeInteger(1))), "{text}");
    }
}

#[test]
fn large_numbers_that_canonical_form_keeps_are_taken() {
    let text = br#"[1e30,10000000000000000,"9007199254740993"]"#;
    assert_eq!(parse(text, 128).unwrap(), json!([1e30, 1e16, "9007199254740993"]));
}

#[test]
fn spellings_with_one_signature_give_one_value() {
    assert_eq!(parse(b"[2.0,2e0,-0,-0.0]", 128).unwrap(), json!([2, 2, 0, 0]));
}

#[test]
fn depth_is_limited_exactly() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert!(parse(nested(128).as_bytes(), 128).is_ok());
    assert!(matches!(parse(nested(129).as_bytes(), 128), Err(ParseError::TooDeep(128))));
    assert!(matches!(parse(nested(1_000_000).as_bytes(), 128), Err(ParseError::TooDeep(128))));
}

#[test]
fn repair_replaces_only_lone_surrogates() {
    let repaired = repair(r#"["\ud83d\ude00", "\ud83dx", "\\ud83d", "\ude00\ud83d"]"#);
    let expected = json!(["😀", "\u{fffd}x", "\\ud83d", "\u{fffd}\u{fffd}"]);
    assert_eq!(parse(repaired.as_bytes(), 128).unwrap(), expected);
}

#[test]
fn a_signature_holds_for_one_key_session_and_message() {
    let signed = parse(&sign(&json!({"id": 1, "params": {"a": 1}}), &key(), "s"), 128).unwrap();
    let check = |envelope: &Value, key: &HmacKey, session| {
        SignedInput::of(envelope).verify(key, session).err()
    };
    assert_eq!(check(&signed, &key(), "s"), None);
    assert_eq!(check(&signed, &key(), "t"), Some(SignatureError::Mismatch));
    assert_eq!(
        check(&signed, &HmacKey::new("k", &[8; 32]).unwrap(), "s"),
        Some(SignatureError::Mismatch)
    );
    assert_eq!(
        check(&signed, &HmacKey::new("j", &[7; 32]).unwrap(), "s"),
        Some(SignatureError::UnknownKey)
    );
    for (pointer, value, expected) in [
        ("/id", json!(2), SignatureError::Mismatch),
        ("/params/signature/algorithm", json!("ML-DSA-65"), SignatureError::Mismatch),
        ("/params/signature/value", json!("AAA"), SignatureError::Malformed),
        ("/params/signature", json!(null), SignatureError::Malformed),
    ] {
        let mut altered = signed.clone();
        *altered.pointer_mut(pointer).unwrap() = value;
        assert_eq!(check(&altered, &key(), "s"), Some(expected), "{pointer}");
    }
}
