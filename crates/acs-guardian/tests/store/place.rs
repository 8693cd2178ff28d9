//! A new store of either kind, and things to put in it.

use std::sync::Arc;

use acs_audit::{Expectations, Keys, Log};
use acs_core::chain::EntryContent;
use acs_core::json::canonical;
use acs_core::record::Record;
use acs_core::replay::Marks;
use acs_core::signing::HmacKey;
use acs_core::wire::{Hash, Timestamp};
use acs_guardian::profiles::audit::StoredLog;
use acs_guardian::store::{
    Change, Commit, Committed, Database, Head, Location, Memo, Query, Reader, Store as _,
    StoreError, StoredApproval, StoredSession,
};
use serde_json::json;
use tempfile::TempDir;
use tokio_postgres::NoTls;
use uuid::Uuid;

pub(crate) struct Place {
    pub(crate) location: Location,
    _folder: Option<TempDir>,
}

/// A session as its writer knows it.
#[derive(Clone)]
pub(crate) struct Session {
    pub(crate) id: Uuid,
    pub(crate) head: Head,
    /// Goes into each record as its agent, its method and its payload.
    pub(crate) text: String,
}

impl Place {
    pub(crate) fn file() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { location: Location::Sqlite(folder.path().join("acs.db")), _folder: Some(folder) }
    }

    pub(crate) async fn database() -> Self {
        let name = format!("test_{}", Uuid::new_v4().simple());
        let place = |name: &str| {
            let server = std::env::var("ACS_TEST_POSTGRES").unwrap();
            Self { location: format!("{server}/{name}").parse().unwrap(), _folder: None }
        };
        place("postgres").execute(&format!("CREATE DATABASE {name}")).await;
        place(&name)
    }

    pub(crate) async fn another(&self) -> Self {
        if self.location.file().is_some() { Self::file() } else { Self::database().await }
    }

    /// Goes behind the store's back.
    pub(crate) async fn execute(&self, sql: &str) {
        if let Some(file) = self.location.file() {
            return rusqlite::Connection::open(file).unwrap().execute_batch(sql).unwrap();
        }
        let mut config: tokio_postgres::Config = self.location.to_string().parse().unwrap();
        config.password(std::env::var("PGPASSWORD").unwrap());
        let (client, connection) = config.connect(NoTls).await.unwrap();
        tokio::spawn(connection);
        client.batch_execute(sql).await.unwrap();
    }

    pub(crate) fn open(&self) -> Database {
        Database::open(&self.location).unwrap()
    }

    pub(crate) fn log(&self) -> Log<StoredLog> {
        Log::new(StoredLog::open(&self.location).unwrap())
    }

    pub(crate) fn records(&self, query: Query) -> Vec<Record> {
        let mut records = Vec::new();
        let collect = |record| {
            records.push(record);
            Ok::<_, StoreError>(())
        };
        Reader::open(&self.location).unwrap().records(&query, collect).unwrap();
        records
    }
}

impl Session {
    pub(crate) async fn open(store: &Database) -> Self {
        let session = Self { id: Uuid::new_v4(), head: Head::default(), text: "plain".to_owned() };
        land(store, session.opening()).await;
        session
    }

    pub(crate) fn opening(&self) -> Commit {
        let stored = StoredSession { terms: "{}".into(), state: "{}".into(), head: self.head };
        Commit { change: Change::Open(stored), ..Commit::to(self.id) }
    }

    /// The commit of its next step, which it takes for granted.
    pub(crate) fn step(&mut self, decision: &str) -> Commit {
        let (id, params) = (Uuid::new_v4(), json!({"payload": {"text": self.text}}));
        let (method, hash) = (format!("steps/{}", self.text), Hash::of(&canonical(&params)));
        let content =
            json!({"entry_id": id, "step_id": id, "step_type": method, "request_hash": hash});
        let entry = serde_json::from_value::<EntryContent>(content).unwrap().link(self.head.hash);
        self.head.version += 1;
        self.head.steps += 1;
        self.head.hash = Some(entry.entry_hash);
        let record = json!({
            "version": 1, "kind": "step", "recorded_at": Timestamp::from(jiff::Timestamp::now()),
            "session_id": self.id, "request_id": id, "principal": "p", "agent_id": self.text,
            "method": method, "verdict": {"decision": decision, "reasoning": "r"},
            "entry": entry, "request": {"redacted": false, "params": params},
        });
        Commit {
            marks: Some(Marks { request_id: id, nonce: Some(Uuid::new_v4().into_bytes()) }),
            change: Change::Advance { head: self.head, state: None },
            record: Some(Arc::new(serde_json::from_str(&record.to_string()).unwrap())),
            ..Commit::to(self.id)
        }
    }
}

pub(crate) async fn outcome(store: &Database, commit: Commit) -> Committed {
    store.commit(commit).await.unwrap()
}

/// Gives the request id that the commit used up, if any.
pub(crate) async fn land(store: &Database, commit: Commit) -> Uuid {
    let request_id = commit.marks.map(|marks| marks.request_id);
    assert_eq!(outcome(store, commit).await, Committed::Durably);
    request_id.unwrap_or_default()
}

pub(crate) fn key(name: &str) -> Hash {
    Hash::of(name.as_bytes())
}

pub(crate) fn memo(name: &str, value: Option<&str>) -> Memo {
    Memo { key: key(name), value: value.map(str::to_owned) }
}

pub(crate) fn approval(action: &str) -> StoredApproval {
    StoredApproval {
        id: Uuid::new_v4(),
        fingerprint: key(action),
        is_pending: true,
        due: None,
        document: "{}".to_owned(),
        action: Some(json!(action).to_string()),
    }
}

pub(crate) fn secret() -> HmacKey {
    HmacKey::new("log", &[7; 32]).unwrap()
}

fn log_key() -> Arc<HmacKey> {
    Arc::new(secret())
}

pub(crate) fn keys() -> Keys {
    Keys::only(log_key())
}

pub(crate) fn trusting() -> Expectations {
    Expectations::signed_by(log_key())
}

/// The number of records in a log that verifies.
pub(crate) fn verified(place: &Place) -> u64 {
    let mut log = place.log();
    log.catch_up(&keys()).unwrap();
    let report = log.verify(&trusting(), &mut |_| ()).unwrap();
    assert_eq!(report.not_yet_logged, 0);
    report.log_size
}
