//! Several writers at once, each with a connection of its own.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use acs_guardian::profiles::audit::StoredLog;
use acs_guardian::store::{
    ApprovalQuery, Commit, Committed, Database, Memo, Query, Reader, Store as _,
};
use tokio::task::JoinSet;

use crate::place::{Place, Session, approval, key, keys, land, memo, outcome, verified};

const WRITERS: usize = 4;
const EACH: usize = 40;

fn writers<F>(place: &Place, work: impl Fn(usize, Database) -> F) -> JoinSet<()>
where
    F: Future<Output = ()> + Send + 'static,
{
    (0..WRITERS).map(|writer| work(writer, place.open())).collect()
}

/// They take the same two memos in opposite orders, which is how a deadlock would come about.
pub(crate) async fn writers_that_cross_lose_no_update(place: Place) {
    let count = |writer: usize, store: Database| async move {
        let names = if writer.is_multiple_of(2) { ["a", "b"] } else { ["b", "a"] };
        let mut landed = 0;
        while landed < EACH {
            let mut commit = Commit::default();
            for name in names {
                let value = store.memo(key(name)).await.unwrap();
                let next = value.as_ref().map_or(0, |it| it.parse::<usize>().unwrap()) + 1;
                commit.memos_read.push(Memo { key: key(name), value });
                commit.memos_written.push(memo(name, Some(&next.to_string())));
            }
            landed += usize::from(outcome(&store, commit).await == Committed::Durably);
        }
    };
    writers(&place, count).join_all().await;
    for name in ["a", "b"] {
        assert_eq!(place.open().memo(key(name)).await.unwrap(), Some((WRITERS * EACH).to_string()));
    }
}

/// As with a halt, whose memo did not exist when the steps read it.
pub(crate) async fn no_step_lands_after_the_memo_that_it_read_has_changed(place: Place) {
    let store = place.open();
    let mut operator = Session::open(&store).await;
    for round in 0..5 {
        let name = format!("halt {round}");
        let step_until_halted = |_, store: Database| {
            let read = memo(&name, None);
            async move {
                let mut session = Session::open(&store).await;
                let mut step =
                    || Commit { memos_read: vec![read.clone()], ..session.step("allow") };
                while outcome(&store, step()).await == Committed::Durably {}
            }
        };
        let before = place.records(Query::default()).len();
        let steps = writers(&place, step_until_halted);
        while place.records(Query::default()).len() < before + EACH {
            tokio::task::yield_now().await;
        }
        let halt = Commit { memos_written: vec![memo(&name, Some("1"))], ..operator.step("deny") };
        let halt = land(&store, halt).await;
        steps.join_all().await;
        let last = place.records(Query { last: Some(1), ..Query::default() }).remove(0);
        assert_eq!(last.request_id.uuid(), halt);
    }
}

pub(crate) async fn whoever_follows_by_number_skips_nothing(place: Place) {
    let (store, is_done) = (place.open(), Arc::new(AtomicBool::new(false)));
    let sequencers = [place.log(), place.log()].map(|mut log| {
        let is_done = Arc::clone(&is_done);
        thread::spawn(move || {
            while !is_done.load(Ordering::Relaxed) {
                log.catch_up(&keys()).unwrap();
            }
        })
    });
    let ask = |_, store: Database| async move {
        let mut session = Session::open(&store).await;
        for _ in 0..EACH {
            land(&store, Commit { approvals: vec![approval("x")], ..session.step("deny") }).await;
        }
    };
    let mut asking = writers(&place, ask);
    let (mut change, mut number, mut changed, mut pending) = (0, 0, HashSet::new(), HashSet::new());
    let mut is_last_look = false;
    while !is_last_look {
        asking.try_join_next().transpose().unwrap();
        is_last_look = asking.is_empty();
        for found in store.approvals(ApprovalQuery::ChangedAfter(change)).await.unwrap() {
            change = change.max(found.change);
            changed.insert(found.id);
        }
        let query = ApprovalQuery::Pending { after: number, limit: u32::MAX };
        for found in store.approvals(query).await.unwrap() {
            number = found.number;
            pending.insert(found.id);
        }
    }
    is_done.store(true, Ordering::Relaxed);
    sequencers.into_iter().for_each(|sequencer| sequencer.join().unwrap());
    assert_eq!([changed.len(), pending.len(), verified(&place) as usize], [WRITERS * EACH; 3]);
}

pub(crate) async fn a_new_store_is_set_up_once_and_a_newer_one_refused(place: Place) {
    assert!(Reader::open(&place.location).is_err());
    assert!(!place.location.exists().unwrap());
    thread::scope(|scope| (0..WRITERS).for_each(|_| drop(scope.spawn(|| place.open()))));
    assert!(place.location.exists().unwrap());

    let upgrade = match place.location.file() {
        Some(_) => "PRAGMA user_version = 99",
        None => "UPDATE acs.store_format SET version = 99",
    };
    place.execute(upgrade).await;
    for refusal in [Database::open(&place.location).err(), Reader::open(&place.location).err()] {
        let refusal = refusal.unwrap().0;
        assert!(refusal.contains("version 99") && refusal.contains("upgrade acs"), "{refusal}");
    }
}

pub(crate) async fn only_a_guardian_or_a_copy_sets_a_database_up(place: Place) {
    let is_file = place.location.file().is_some();
    assert_eq!(Database::join(&place.location).is_ok(), is_file);
    assert_eq!(StoredLog::open(&place.location).is_ok(), is_file);
    assert_eq!(place.location.exists().unwrap(), is_file);
    drop(place.open());
    Session::open(&Database::join(&place.location).unwrap()).await;
}
