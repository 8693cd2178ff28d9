//! The conditions of a commit.

use std::time::{Duration, Instant};

use acs_core::replay::{Marks, Replayed};
use acs_guardian::store::{ApprovalQuery, Change, Commit, Committed, Query, Store as _};
use uuid::Uuid;

use crate::place::{Place, Session, approval, key, land, memo, outcome};

pub(crate) async fn a_session_opens_once_and_moves_on_one_version_at_a_time(place: Place) {
    let store = place.open();
    let mut session = Session::open(&store).await;
    assert_eq!(outcome(&store, session.opening()).await, Committed::Conflict);
    assert_eq!(outcome(&store, Commit::to(Uuid::new_v4())).await, Committed::Conflict);
    assert!(store.session(Uuid::new_v4()).await.unwrap().is_none());

    let mut rival = session.clone();
    session.head.repeats = i64::MIN.into();
    let step = session.step("allow");
    let change = Change::Advance { head: session.head, state: Some("[1]".to_owned()) };
    land(&store, Commit { change, ..step }).await;
    assert_eq!(outcome(&store, rival.step("deny")).await, Committed::Conflict);
    rival.head.version += 1;
    assert_eq!(outcome(&store, rival.step("deny")).await, Committed::Conflict);
    land(&store, session.step("allow")).await;
    for (version, expected) in [(1, Committed::Conflict), (2, Committed::Durably)] {
        let commit = Commit { change: Change::Unmoved(version), ..Commit::to(session.id) };
        assert_eq!(outcome(&store, commit).await, expected);
    }

    let stored = place.open().session(session.id).await.unwrap().unwrap();
    assert_eq!((&*stored.terms, &*stored.state, stored.head), ("{}", "[1]", session.head));
}

pub(crate) async fn a_request_id_and_a_nonce_are_used_once_in_a_session(place: Place) {
    let (store, other) = (place.open(), place.open());
    let (session, neighbour) = (Session::open(&store).await, Session::open(&store).await);
    let using = |session: &Session, id, nonce: Option<u8>| Commit {
        marks: Some(Marks { request_id: Uuid::from_u128(id), nonce: nonce.map(|it| [it; 16]) }),
        ..Commit::to(session.id)
    };
    land(&store, using(&session, 0, Some(1))).await;
    // The second time, SQLite has moved them to its index.
    for ids in [1..2, 2..3000] {
        for commit in Vec::from_iter(ids.map(|id| store.commit(using(&neighbour, id, None)))) {
            assert_eq!(commit.await.unwrap(), Committed::Durably);
        }
        for (id, nonce, mark) in [(0, 2, Replayed::RequestId), (1, 1, Replayed::Nonce)] {
            let again = using(&session, id, Some(nonce));
            assert_eq!(outcome(&other, again).await, Committed::Replayed(mark));
        }
    }
    land(&other, using(&neighbour, 0, Some(1))).await;
    land(&other, using(&session, 1, Some(2))).await;
}

pub(crate) async fn a_commit_that_is_refused_writes_nothing_and_spares_its_group(place: Place) {
    let store = place.open();
    let mut session = Session::open(&store).await;
    let (first, mut stale) = (session.step("allow"), session.clone());
    let marks = first.marks;
    let commits = [
        Commit { memos_written: vec![memo("a", Some("1")), memo("b", Some("1"))], ..first },
        Commit {
            memos_read: vec![memo("b", Some("1")), memo("a", None)],
            memos_written: vec![memo("c", Some("1"))],
            approvals: vec![approval("x")],
            ..stale.step("deny")
        },
        Commit { marks, ..session.clone().step("deny") },
        Commit {
            deadline: Some(Instant::now() - Duration::from_millis(1)),
            ..session.clone().step("deny")
        },
        Commit {
            memos_read: vec![memo("a", Some("1")), memo("c", None)],
            memos_written: vec![memo("a", None), memo("b", Some("2"))],
            ..session.step("allow")
        },
    ];
    let mut outcomes = Vec::new();
    for commit in commits.map(|commit| store.commit(commit)) {
        outcomes.push(commit.await.ok());
    }
    let (landed, replayed) = (Committed::Durably, Committed::Replayed(Replayed::RequestId));
    let expected = [Some(landed), Some(Committed::Conflict), Some(replayed), None, Some(landed)];
    assert_eq!(outcomes, expected);
    for (name, value) in [("a", None), ("b", Some("2")), ("c", None)] {
        assert_eq!(store.memo(key(name)).await.unwrap().as_deref(), value);
    }
    assert!(store.approvals(ApprovalQuery::LastChanged).await.unwrap().is_empty());
    assert_eq!(place.records(Query::default()).len(), 2);
}

pub(crate) async fn closing_finishes_what_was_begun_and_takes_no_more(place: Place) {
    let store = place.open();
    let mut session = Session::open(&store).await;
    let begun = store.commit(session.step("allow"));
    store.close().await;
    assert_eq!(place.records(Query::default()).len(), 1);
    assert_eq!(begun.await.unwrap(), Committed::Durably);
    assert!(store.commit(session.step("allow")).await.is_err());
}
