//! The audit log, and copies.

use acs_audit::{Filter, verify_export};
use acs_core::replay::Replayed;
use acs_guardian::store::{Commit, Committed, Query, Store as _, copy};
use tokio::sync::oneshot;

use crate::place::{Place, Session, approval, key, keys, land, memo, outcome, trusting, verified};

pub(crate) async fn a_record_can_be_proved_and_pruned(place: Place) {
    let store = place.open();
    let (mut ann, mut bo) = (Session::open(&store).await, Session::open(&store).await);
    // Enough for a stored subtree.
    for _ in 0..70 {
        land(&store, ann.step("allow")).await;
    }
    let step = land(&store, bo.step("deny")).await;
    let exported = |filter: &Filter| {
        let mut file = Vec::new();
        let records = place.log().export(filter, &[], &keys(), &mut file, &mut |_| ()).unwrap();
        verify_export(file.as_slice(), &trusting(), &mut |_| ()).unwrap();
        records
    };
    let (all, future) = (Filter::default, Some("2999-01-01T00:00:00Z".parse().unwrap()));
    let anns = Filter { session: Some(ann.id), until: future.clone(), ..all() };
    assert_eq!(exported(&Filter { request: Some(step), ..all() }), 1);
    assert_eq!(exported(&Filter { since: future, ..all() }), 0);
    assert_eq!(exported(&anns), 70);

    assert_eq!(place.log().storage_mut().prune(&anns).unwrap(), 70);
    let whole = place.records(Query::default()).into_iter().filter(|it| it.request.is_some());
    assert_eq!(Vec::from_iter(whole.map(|record| record.request_id.uuid())), [step]);
    assert_eq!((verified(&place), exported(&all())), (71, 71));

    place
        .execute(&format!(
            "UPDATE {}records SET record = replace(record, '\"deny\"', '\"allow\"')",
            if place.location.file().is_some() { "" } else { "acs." }
        ))
        .await;
    assert!(place.log().verify(&trusting(), &mut |_| ()).is_err());
}

/// By way of a file, so that each back end is both copied and copied to.
pub(crate) async fn a_copy_taken_meanwhile_verifies_and_remembers_everything(place: Place) {
    let store = place.open();
    let (mut quiet, mut busy) = (Session::open(&store).await, Session::open(&store).await);
    quiet.text = "a\0b".repeat(200_000);
    let (held, first, busy_id) = (approval("x"), quiet.step("deny"), busy.id);
    let marks = first.marks.unwrap();
    let (memos_written, approvals) = (vec![memo("a", Some("1"))], vec![held.clone()]);
    land(&store, Commit { memos_written, approvals, ..first }).await;
    land(&store, busy.step("allow")).await;
    verified(&place);
    let (stop, mut stopped) = oneshot::channel();
    let meanwhile = tokio::spawn(async move {
        while stopped.try_recv().is_err() {
            land(&store, busy.step("allow")).await;
        }
    });
    let (file, last) = (Place::file(), place.another().await);
    let records = copy(&place.location, &file.location).unwrap();
    stop.send(()).unwrap();
    meanwhile.await.unwrap();
    assert_eq!(copy(&file.location, &last.location).unwrap(), records);
    assert!(copy(&place.location, &last.location).unwrap_err().0.contains("not overwritten"));

    assert_eq!(verified(&last), records);
    let store = last.open();
    assert_eq!(store.session(busy_id).await.unwrap().unwrap().head.steps as u64, records - 1);
    assert_eq!(store.memo(key("a")).await.unwrap().unwrap(), "1");
    assert_eq!(store.held_action(held.id).await.unwrap(), held.action);
    assert!(store.step(quiet.id, marks.request_id).await.unwrap().is_some());
    let mut again = quiet.clone().step("allow");
    again.marks.as_mut().unwrap().nonce = marks.nonce;
    assert_eq!(outcome(&store, again).await, Committed::Replayed(Replayed::Nonce));
    land(&store, Commit { approvals: vec![approval("y")], ..quiet.step("deny") }).await;
    Session::open(&store).await;
    assert_eq!(verified(&last), records + 1);
}
