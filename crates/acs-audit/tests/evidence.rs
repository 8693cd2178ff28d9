//! Exports, and every way of tampering with one.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic, reason = "test helpers")]

use std::sync::Arc;

use acs_audit::storage::{Addition, Storage};
use acs_audit::{
    Checkpoint, Error, Expectations, Filter, Keys, Log, Memory, Report, verify_export,
};
use acs_core::chain::EntryContent;
use acs_core::json::canonical;
use acs_core::record::{ReceivedHead, Record};
use acs_core::signing::HmacKey;
use acs_core::wire::{Decision, Disposition, Hash};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use uuid::Uuid;

const SESSIONS: u128 = 3;

fn key(id: &str) -> Arc<HmacKey> {
    Arc::new(HmacKey::new(id, id.repeat(32).as_bytes()).unwrap())
}

fn keys() -> Keys {
    Keys::only(key("k"))
}

fn trusting() -> Expectations {
    Expectations::signed_by(key("k"))
}

/// Steps of three sessions in turn, a second apart. Every fourth is denied, and every fifth redacted.
fn history(steps: u128) -> Vec<Record> {
    let mut heads = [None; SESSIONS as usize];
    let record = |step: u128| {
        let (id, params) =
            (Uuid::from_u128(step), json!({"payload": {"step": format!("é{step}")}}));
        let content = json!({"entry_id": id, "step_id": id, "step_type": "steps/userMessage", "request_hash": Hash::of(&canonical(&params))});
        let head = &mut heads[(step % SESSIONS) as usize];
        let entry = serde_json::from_value::<EntryContent>(content).unwrap().link(*head);
        *head = Some(entry.entry_hash);
        let record = json!({
            "version": 1, "kind": "step", "recorded_at": format!("{:.3}", jiff::Timestamp::from_second(step as i64).unwrap()),
            "session_id": Uuid::from_u128(step % SESSIONS), "request_id": id, "principal": "p", "agent_id": format!("agent-{}", step % SESSIONS),
            "method": "steps/userMessage", "verdict": {"decision": if step.is_multiple_of(4) { "deny" } else { "allow" }, "reasoning": "r"},
            "entry": entry, "request": {"redacted": step.is_multiple_of(5), "params": params},
        });
        serde_json::from_str(&record.to_string()).unwrap()
    };
    (0..steps).map(record).collect()
}

fn log_of(records: Vec<Record>) -> Log<Memory> {
    let mut log = Log::new(Memory::default());
    records.into_iter().for_each(|record| log.storage_mut().push(record));
    log
}

fn export(log: &mut Log<Memory>, filter: &Filter, earlier: &[Checkpoint]) -> Vec<Value> {
    let mut bytes = Vec::new();
    log.export(filter, earlier, &keys(), &mut bytes, &mut |_| ()).unwrap();
    serde_json::Deserializer::from_slice(&bytes).into_iter().map(Result::unwrap).collect()
}

fn verify(lines: &[Value], expected: &Expectations) -> Result<Report, Error> {
    verify_export(
        lines.iter().map(|line| format!("{line}\n")).collect::<String>().as_bytes(),
        expected,
        &mut |_| (),
    )
}

fn first_bad(outcome: Result<Report, Error>) -> Option<u64> {
    match outcome {
        Err(Error::Broken { record, .. }) => record,
        other => panic!("{other:?}"),
    }
}

fn told(record: &Record) -> ReceivedHead {
    ReceivedHead {
        version: 1,
        session_id: record.session_id.clone(),
        request_id: record.request_id.clone(),
        decision: record.verdict.disposition(),
        chain_hash: record.entry.as_ref().unwrap().entry_hash,
        answer: None,
    }
}

fn of_session(session: u128) -> Filter {
    Filter { session: Some(Uuid::from_u128(session)), ..Filter::default() }
}

fn places(value: &Value, at: String, all: &mut Vec<String>) {
    match value {
        Value::Object(members) => {
            members.iter().for_each(|(name, member)| places(member, format!("{at}/{name}"), all))
        }
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(index, item)| places(item, format!("{at}/{index}"), all)),
        _ => all.push(at),
    }
}

/// A different value of the same form, so that it is the hashes that must object and not the parser.
fn nudge(value: &mut Value) {
    *value = match &*value {
        Value::Bool(truth) => json!(!truth),
        Value::Number(number) => json!(number.as_u64().unwrap() ^ 1),
        Value::String(word) if word == "allow" => json!("deny"),
        Value::String(word) if word == "deny" => json!("allow"),
        Value::String(text) => json!(
            text.chars()
                .enumerate()
                .map(|(at, c)| if at > 0 {
                    c
                } else if c == '1' {
                    '2'
                } else {
                    '1'
                })
                .collect::<String>()
        ),
        _ => json!(0),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 1500, ..Default::default() })]

    #[test]
    fn every_tampering_is_caught(steps in 3_u128..14, is_filtered: bool, kind in 0..8, one: Index, other: Index) {
        let filter = if is_filtered { of_session(1) } else { Filter::default() };
        let original = export(&mut log_of(history(steps)), &filter, &[]);
        let (mut lines, mut spots) = (original.clone(), Vec::new());
        let (at, to) = (one.index(lines.len()), other.index(lines.len()));
        let index = lines[at]["index"].as_u64();
        places(&lines[at], String::new(), &mut spots);
        match kind {
            0 => drop(lines.remove(at)),
            1 => lines.insert(to, lines[at].clone()),
            2 => lines.swap(at, to),
            3 => lines.truncate(at),
            4 => lines[at].as_object_mut().unwrap().retain(|name, _| name != "request" && name != "salt"),
            5 => lines[at].pointer_mut("/record/verdict/decision").into_iter().for_each(nudge),
            6 => lines[at]["approved"] = json!(true),
            _ => nudge(lines[at].pointer_mut(other.get::<String>(&spots)).unwrap()),
        }
        let outcome = verify(&lines, &trusting());
        prop_assert_eq!(outcome.is_ok(), lines == original, "{:?}", outcome);
        if index.is_some() && matches!(kind, 0 | 3 | 5 | 6 | 7) {
            prop_assert_eq!(first_bad(outcome), index);
        }
    }
}

#[test]
fn a_report_counts_what_was_and_was_not_shown() {
    let mut log = log_of(history(20));
    let report = verify(&export(&mut log, &Filter::default(), &[]), &trusting()).unwrap();
    assert_eq!(
        (report.records, report.sessions, report.intact_requests, report.redacted_requests),
        (20, 3, 16, 4)
    );
    let caveats = report.not_proved().join("\n");
    assert!(
        ["shared secret (HMAC)", "earlier checkpoint", "request hash: 4."]
            .iter()
            .all(|part| caveats.contains(part)),
        "{caveats}"
    );

    log.storage_mut().push(history(21).pop().unwrap());
    let live = log.verify(&trusting(), &mut |_| ()).unwrap();
    assert_eq!((live.root, live.not_yet_logged), (report.root, 1));
    assert!(
        log.verify(&Expectations::signed_by(key("j")), &mut |_| ())
            .unwrap_err()
            .to_string()
            .contains("not among the keys")
    );
}

#[test]
fn an_export_that_was_only_respelled_still_verifies() {
    let lines = export(&mut log_of(history(4)), &Filter::default(), &[]);
    let respelled = lines
        .iter()
        .map(|line| format!("{line:#}").replace('\n', " ").replace('é', "\\u00e9") + "\r\n\r\n");
    assert_eq!(
        verify_export(
            format!("\u{feff}{}", respelled.collect::<String>()).as_bytes(),
            &trusting(),
            &mut |_| ()
        )
        .unwrap()
        .records,
        4
    );
}

#[test]
fn filters_select_their_records_and_a_proof_shows_nothing_of_the_others() {
    let mut log = log_of(history(5000));
    let second = |n| Some(jiff::Timestamp::from_second(n).unwrap().into());
    for (filter, records) in [
        (of_session(2), 1666),
        (Filter { agent: Some("agent-0".to_owned()), ..Filter::default() }, 1667),
        (Filter { since: second(100), until: second(110), ..Filter::default() }, 10),
        (Filter { request: Some(Uuid::from_u128(2049)), ..Filter::default() }, 1),
    ] {
        let lines = export(&mut log, &filter, &[]);
        let report = verify(&lines, &trusting()).unwrap();
        assert_eq!((report.records, report.log_size), (records, 5000));
        assert!(report.not_proved().iter().any(|caveat| caveat.contains("left out")));
        assert!(
            records > 1
                || (lines.len() == 6
                    && json!(lines).to_string().matches("request_id").count() == 1)
        );
    }
}

#[test]
fn a_history_rewritten_and_signed_again_fails_only_against_what_was_kept_elsewhere() {
    let mut honest = log_of(history(3));
    honest.checkpoint(&keys()).unwrap();
    let mut forged = Log::new(honest.storage_mut().clone());
    let mut later = history(12).split_off(3);
    later.iter().cloned().for_each(|record| honest.storage_mut().push(record));
    let kept = honest.checkpoint(&keys()).unwrap();
    let with_checkpoint = Expectations { earlier: vec![kept.clone()], ..trusting() };
    let with_heads = Expectations { heads: later.iter().map(told).collect(), ..trusting() };

    let truncated = export(&mut forged, &Filter::default(), &[]);
    assert_eq!(later[1].verdict.disposition(), Disposition::Deny);
    later[1].verdict.decision = Decision::Allow { reasoning: None };
    later.into_iter().for_each(|record| forged.storage_mut().push(record));
    let (rewritten, replaced) = (
        export(&mut forged, &Filter::default(), &[]),
        export(&mut log_of(history(12)), &Filter::default(), &[]),
    );

    for lines in [&truncated, &rewritten, &replaced] {
        assert!(verify(lines, &trusting()).is_ok());
        assert!(matches!(verify(lines, &with_checkpoint), Err(Error::Broken { .. })));
    }
    assert_eq!(first_bad(verify(&truncated, &with_checkpoint)), Some(3));
    assert!(verify(&truncated, &with_heads).unwrap_err().to_string().contains("a step is missing"));
    assert_eq!(first_bad(verify(&rewritten, &with_heads)), Some(4));

    history(40).into_iter().skip(12).for_each(|record| honest.storage_mut().push(record));
    let whole = export(&mut honest, &Filter::default(), &[]);
    assert_eq!(
        (
            verify(&whole, &with_checkpoint).unwrap().pinned_records,
            verify(&whole, &with_heads).unwrap().heads_found
        ),
        (12, 9)
    );
    assert_eq!(
        verify(&export(&mut honest, &of_session(1), &[]), &with_heads).unwrap().heads_outside,
        6
    );
    let one = Filter { request: Some(Uuid::from_u128(30)), ..Filter::default() };
    assert!(matches!(
        verify(&export(&mut honest, &one, &[]), &with_checkpoint),
        Err(Error::Uncheckable(_))
    ));
    assert!(verify(&export(&mut honest, &one, &[kept]), &with_checkpoint).is_ok());
}

#[test]
fn a_signed_log_of_a_broken_chain_or_a_swapped_request_does_not_verify() {
    let (mut gapped, mut swapped) = (history(9), history(9));
    gapped.remove(4);
    swapped[7].request = swapped[8].request.clone();
    for (records, index) in [(gapped, 6), (swapped, 7)] {
        assert_eq!(
            first_bad(verify(&export(&mut log_of(records), &Filter::default(), &[]), &trusting())),
            Some(index)
        );
    }
}

#[test]
fn the_log_is_never_signed_on_top_of_a_state_that_it_did_not_sign() {
    let mut log = log_of(history(4));
    let first = log.catch_up(&keys()).unwrap();
    assert_eq!(log.catch_up(&keys()).unwrap(), first);
    let backup = log.storage_mut().clone();

    let rotated = Keys { current: key("j"), earlier: vec![key("k")], doubtful: vec![] };
    assert!(log.catch_up(&Keys::only(key("j"))).is_err());
    assert_eq!(log.catch_up(&rotated).unwrap().signature.key_id, "j");
    log.storage_mut().push(history(5).pop().unwrap());
    log.catch_up(&rotated).unwrap();
    *log.storage_mut() = backup.clone();
    assert!(log.catch_up(&rotated).unwrap_err().to_string().contains("cut short"));

    let (mut altered, state) = (backup.clone(), backup.state().unwrap().unwrap());
    let other_root = state.replace(&first.checkpoint.root.to_string(), &Hash::of(b"x").to_string());
    assert!(
        altered
            .append(&Addition {
                previous_state: Some(state),
                state: other_root,
                leaves: vec![],
                subtrees: vec![]
            })
            .unwrap()
    );
    assert!(
        Log::new(altered)
            .catch_up(&keys())
            .unwrap_err()
            .to_string()
            .contains("signature does not hold")
    );
}

#[test]
fn records_that_no_trusted_checkpoint_vouched_for_are_reported_as_adopted() {
    let adopted =
        |log: &mut Log<Memory>, keys: &Keys| log.catch_up(keys).unwrap().checkpoint.adopted;
    assert_eq!(adopted(&mut log_of(history(4)), &keys()), 4);

    let mut log = log_of(Vec::new());
    assert_eq!(adopted(&mut log, &keys()), 0);
    history(4).into_iter().for_each(|record| log.storage_mut().push(record));
    assert_eq!(adopted(&mut log, &Keys { earlier: vec![key("k")], ..Keys::only(key("j")) }), 0);
    assert_eq!(adopted(&mut log, &Keys { doubtful: vec![key("j")], ..keys() }), 4);
    let report = verify(&export(&mut log, &Filter::default(), &[]), &trusting()).unwrap();
    assert!(report.not_proved().iter().any(|caveat| caveat.ends_with("no longer trusted: 4.")));
}

#[test]
fn what_the_auditor_brings_is_checked_too() {
    let records = history(4);
    let mut log = log_of(records.clone());
    let mut altered = log.checkpoint(&keys()).unwrap();
    let lines = export(&mut log, &Filter::default(), &[]);
    altered.checkpoint.size = 0;
    let against = |earlier: &Checkpoint| {
        verify(&lines, &Expectations { earlier: vec![earlier.clone()], ..trusting() })
    };
    assert!(against(&altered).unwrap_err().to_string().contains("has itself been altered"));
    altered.signature.key_id = "unknown".to_owned();
    let report = against(&altered).unwrap();
    assert_eq!((report.pinned_records, report.unverified_checkpoints), (0, 1));

    let right = told(&records[1]);
    for wrong in [
        ReceivedHead { decision: Disposition::Deny, ..right.clone() },
        ReceivedHead { request_id: Uuid::max().into(), ..right.clone() },
    ] {
        assert_eq!(
            first_bad(verify(
                &lines,
                &Expectations { heads: vec![wrong, right.clone()], ..trusting() }
            )),
            Some(1)
        );
    }
    let newest = history(5).pop().unwrap();
    let expected = Expectations { heads: vec![told(&newest)], ..trusting() };
    log.storage_mut().push(newest);
    assert_eq!(log.verify(&expected, &mut |_| ()).unwrap().heads_found, 1);
}
