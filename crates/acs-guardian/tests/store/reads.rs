//! Finding again what was committed.

use acs_audit::Filter;
use acs_core::record::Record;
use acs_core::wire::Disposition;
use acs_guardian::store::{
    ApprovalQuery, Change, Commit, PastStep, Query, Reader, Store as _, StoreError, StoredApproval,
};
use jiff::Timestamp;
use serde_json::json;
use uuid::Uuid;

use crate::place::{Place, Session, approval, key, keys, land, memo, verified};

fn ids(records: Vec<Record>) -> Vec<Uuid> {
    records.iter().map(|record| record.request_id.uuid()).collect()
}

pub(crate) async fn records_are_found_by_session_request_and_verdict(place: Place) {
    let store = place.open();
    let (mut ann, mut bo) = (Session::open(&store).await, Session::open(&store).await);
    let first = land(&store, ann.step("allow")).await;
    let first_head = ann.head.hash.unwrap();
    let bos = land(&store, bo.step("deny")).await;
    let denied = land(&store, ann.step("deny")).await;
    let last = land(&store, ann.step("allow")).await;

    let (all, deny) = (Query::default, Some(Disposition::Deny));
    for (query, expected) in [
        (all(), vec![first, bos, denied, last]),
        (Query { last: Some(2), ..all() }, vec![denied, last]),
        (Query { session: Some(ann.id), ..all() }, vec![first, denied, last]),
        (Query { disposition: deny, ..all() }, vec![bos, denied]),
        (Query { session: Some(bo.id), disposition: deny, last: Some(1), ..all() }, vec![bos]),
        (Query { request: Some(denied), ..all() }, vec![denied]),
        (Query { session: Some(ann.id), request: Some(last), ..all() }, vec![last]),
        (Query { session: Some(Uuid::new_v4()), ..all() }, vec![]),
    ] {
        assert_eq!(ids(place.records(query.clone())), expected, "{query:?}");
    }
    assert_eq!(ids(store.latest_records(ann.id, 2).await.unwrap()), [denied, last]);
    let (method, disposition) = ("steps/plain".to_owned(), Disposition::Deny);
    let expected = PastStep { method, disposition, was_held: false };
    assert_eq!(store.step(ann.id, denied).await.unwrap(), Some(expected));
    assert_eq!(store.step(ann.id, bos).await.unwrap(), None);
    for (session, within, expected) in [(&ann, 3, true), (&ann, 2, false), (&bo, 9, false)] {
        assert_eq!(store.was_head(session.id, first_head, within).await.unwrap(), expected);
    }

    let reader = Reader::open(&place.location).unwrap();
    let stopped = reader.records(&all(), |_| Err(StoreError("enough".to_owned())));
    assert_eq!(stopped.unwrap_err().0, "enough");
    assert_eq!(
        reader.sessions_starting(bo.id.simple().to_string().get(..11).unwrap()).unwrap(),
        [bo.id]
    );
    assert_eq!(reader.sessions_starting("").unwrap().len(), 2);
    assert!(reader.sessions_starting("%").unwrap().is_empty());
}

pub(crate) async fn approvals_are_found_in_each_way(place: Place) {
    let store = place.open();
    let mut session = Session::open(&store).await;
    let due = |second| Some(Timestamp::from_second(second).unwrap());
    let [a, b, c] = [("x", 30), ("y", 20), ("x", 10)]
        .map(|(action, second)| StoredApproval { due: due(second), ..approval(action) });
    let answered = StoredApproval { is_pending: false, action: None, ..a.clone() };
    for approval in [&a, &b, &c, &answered] {
        land(&store, Commit { approvals: vec![approval.clone()], ..session.step("deny") }).await;
    }

    let of_b = store.approvals(ApprovalQuery::LatestOf(key("y"))).await.unwrap().remove(0);
    for (query, mut expected) in [
        (ApprovalQuery::IdStarting(format!("{:.10}", b.id.to_string())), vec![b.id]),
        (ApprovalQuery::IdStarting("\0".to_owned()), vec![]),
        (ApprovalQuery::LatestOf(key("x")), vec![c.id]),
        (ApprovalQuery::Pending { after: 0, limit: 1 }, vec![b.id]),
        (ApprovalQuery::Pending { after: of_b.number, limit: 9 }, vec![c.id]),
        (ApprovalQuery::Due { by: due(20).unwrap(), limit: 9 }, vec![b.id, c.id]),
        (ApprovalQuery::Due { by: due(99).unwrap(), limit: 1 }, vec![c.id]),
        (ApprovalQuery::LastChanged, vec![a.id]),
        (ApprovalQuery::ChangedAfter(of_b.change), vec![a.id, c.id]),
    ] {
        let found = store.approvals(query.clone()).await.unwrap();
        let mut found = Vec::from_iter(found.iter().map(|approval| approval.id));
        found.sort();
        expected.sort();
        assert_eq!(found, expected, "{query:?}");
    }
    assert_eq!(store.held_action(b.id).await.unwrap(), b.action);
    assert_eq!(store.held_action(a.id).await.unwrap(), None);
}

pub(crate) async fn any_text_comes_back_as_it_was(place: Place) {
    let store = place.open();
    let long = "é".repeat(500_000);
    let texts = ["a\0b", r"a\u0000b", "a\\\0b", "'; -- ?1 $1 % \"", "\u{202e}🦀\r\n", &long];
    for text in texts {
        let mut session = Session { text: text.to_owned(), ..Session::open(&store).await };
        let (document, held) = (json!(text).to_string(), approval(text));
        let step = session.step("deny");
        let sent = step.record.clone().unwrap();
        let commit = Commit {
            change: Change::Advance { head: session.head, state: Some(document.clone()) },
            memos_written: vec![memo(text, Some(&document))],
            approvals: vec![held.clone()],
            ..step
        };
        land(&store, commit).await;

        assert_eq!(store.session(session.id).await.unwrap().unwrap().state, document);
        assert_eq!(store.memo(key(text)).await.unwrap().unwrap(), document);
        assert_eq!(store.held_action(held.id).await.unwrap().unwrap(), document);
        assert_eq!(json!(store.latest_records(session.id, 1).await.unwrap()), json!([sent]));
    }
    assert_eq!(verified(&place), texts.len() as u64);
    for text in texts {
        let filter = Filter { agent: Some(text.to_owned()), ..Filter::default() };
        let exported = place.log().export(&filter, &[], &keys(), &mut Vec::new(), &mut |_| ());
        assert_eq!(exported.unwrap(), 1, "{text:.20?}");
    }
}
