//! Counting records after their commit.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use acs_core::record::Record;
use acs_core::wire::{Disposition, Verdict};
use acs_guardian::operator::{Activity, Span};
use acs_guardian::store::{Commit, Store as _};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::harness::{Site, builder};

/// More than one request counts.
const RECORDS: u64 = 24_000;

#[tokio::test(flavor = "multi_thread")]
async fn two_guardians_count_each_record_once_and_into_its_own_column() {
    let (site, now) = (Site::new(), "2027-01-20T11:59:30Z".parse::<Timestamp>().unwrap());
    let store = site.store();
    let nil = uuid::Uuid::nil();
    let template: Record = serde_json::from_value(json!({
        "version": 1, "kind": "step", "recorded_at": now, "session_id": nil, "request_id": nil,
        "principal": "", "agent_id": "", "method": "", "verdict": {"decision": "allow"},
    }))
    .unwrap();
    let commit = |number: u64| {
        let (hours, verdict) = match number % 4 {
            0 => (0, Verdict::deny("common", "")),
            1 => (2, Verdict::deny(&format!("rare_{number}"), "")),
            2 => (48, template.verdict.clone()),
            _ => (31 * 24, template.verdict.clone()),
        };
        let recorded_at = (now - SignedDuration::from_hours(hours)).into();
        let record = Some(Arc::new(Record { recorded_at, verdict, ..template.clone() }));
        store.commit(Commit { record, ..Commit::default() })
    };
    for start in (0..RECORDS).step_by(1000) {
        for pending in Vec::from_iter((start..start + 1000).map(commit).map(tokio::spawn)) {
            pending.await.unwrap().unwrap();
        }
    }

    let start = || builder("", site.store()).clock(move || now).build().unwrap();
    let guardians = [start(), start()];
    let operator = guardians[0].operator();
    assert_eq!(operator.activity(Span::Hour).await.unwrap().uncounted, 4000);
    for guardian in &guardians {
        guardian.handle(Vec::new()).await;
    }
    let caught_up = async {
        while operator.activity(Span::Hour).await.unwrap().uncounted > 0 {
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(120), caught_up).await.unwrap();

    let filled = |activity: &Activity| {
        let columns = activity.columns.iter().cloned().enumerate();
        Vec::from_iter(columns.filter(|(_, counts)| !counts.is_empty()))
    };
    let only = |decision, quarters| BTreeMap::from([(decision, RECORDS / 4 * quarters)]);
    let (allow, deny) = (Disposition::Allow, Disposition::Deny);
    let [hour, day, month] =
        [Span::Hour, Span::Day, Span::Month].map(|span| operator.activity(span));
    let (hour, day, month) = (hour.await.unwrap(), day.await.unwrap(), month.await.unwrap());
    assert_eq!(hour.since.instant().to_string(), "2027-01-20T11:00:00Z");
    assert_eq!(filled(&hour), [(59, only(deny, 1))]);
    assert_eq!(filled(&day), [(43, only(deny, 1)), (47, only(deny, 1))]);
    assert_eq!(filled(&month), [(55, only(allow, 1)), (59, only(deny, 2))]);
    assert_eq!((hour.rules.len(), day.rules.len()), (1, 6));
    assert_eq!((day.rules[0].rule.as_str(), &day.rules[0].counts), ("common", &only(deny, 1)));
    for guardian in guardians {
        guardian.close().await;
    }
}
