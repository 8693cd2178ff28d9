//! Any bytes as an audit export. If they verify, they show exactly the records and requests that
//! were exported under the filter that they claim.

use std::sync::{Arc, LazyLock};

use acs_audit::{Expectations, Filter, Keys, Log, Memory, verify_export};
use acs_core::chain::EntryContent;
use acs_core::json::{DEFAULT_MAX_DEPTH, canonical, parse};
use acs_core::wire::Hash;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::Target;
use crate::stage::key;

pub(super) const TARGET: Target =
    Target { name: "audit", check, seeds, vocabulary: "crates/acs-audit/tests/evidence.rs" };

/// Salts and times differ from run to run and the records do not, so an old corpus stays good.
static EXPORTS: LazyLock<[(Filter, Vec<u8>); 3]> = LazyLock::new(|| {
    let (mut log, keys) = (history(), Keys::only(Arc::new(key())));
    let filters = [
        Filter::default(),
        Filter { session: Some(Uuid::from_u128(1)), ..Filter::default() },
        Filter { request: Some(Uuid::from_u128(2)), ..Filter::default() },
    ];
    filters.map(|filter| {
        let mut export = Vec::new();
        log.export(&filter, &[], &keys, &mut export, &mut |_| ()).unwrap();
        (filter, export)
    })
});

fn check(input: &[u8]) {
    match verify_export(input, &Expectations::signed_by(Arc::new(key())), &mut |_| ()) {
        Ok(report) => {
            let (_, genuine) = EXPORTS.iter().find(|(filter, _)| *filter == report.filter).unwrap();
            assert_eq!(shown(input), shown(genuine));
            assert_eq!(report.records, shown(genuine).len() as u64);
        }
        Err(error) => assert!(EXPORTS.iter().all(|(_, genuine)| genuine != input), "{error}"),
    }
}

/// What a reader of the export sees.
fn shown(export: &[u8]) -> Vec<[Value; 3]> {
    let text = String::from_utf8_lossy(export);
    let lines = text.lines().map(|line| line.trim_start_matches('\u{feff}').as_bytes());
    let values = lines.filter_map(|line| parse(line, DEFAULT_MAX_DEPTH).ok());
    let records = values.filter(|line| line.get("record").is_some());
    records.map(|line| ["index", "record", "request"].map(|name| line[name].clone())).collect()
}

/// Steps of two sessions in turn.
fn history() -> Log<Memory> {
    let (mut log, mut heads) = (Log::new(Memory::default()), [None; 2]);
    for (step, decision) in (0_u128..).zip(["allow", "allow", "deny", "allow", "deny"]) {
        let (id, params) = (Uuid::from_u128(step), json!({"payload": {"text": "é"}}));
        let content = json!({"entry_id": id, "step_id": id, "step_type": "steps/userMessage", "request_hash": Hash::of(&canonical(&params))});
        let head = &mut heads[(step % 2) as usize];
        let entry = serde_json::from_value::<EntryContent>(content).unwrap().link(*head);
        *head = Some(entry.entry_hash);
        let record = json!({
            "version": 1, "kind": "step", "recorded_at": "2027-01-02T12:00:00.000Z", "principal": "p", "agent_id": "a",
            "session_id": Uuid::from_u128(step % 2), "request_id": id, "method": "steps/userMessage", "entry": entry,
            "verdict": {"decision": decision, "reasoning": "r"}, "request": {"redacted": step == 3, "params": params},
        });
        log.storage_mut().push(serde_json::from_str(&record.to_string()).unwrap());
    }
    log
}

fn seeds() -> Vec<Vec<u8>> {
    EXPORTS.iter().map(|(_, export)| export.clone()).collect()
}
