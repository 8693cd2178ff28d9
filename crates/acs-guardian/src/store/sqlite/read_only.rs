//! A store for running the protocol's rules over the past, which must not change it.

use std::future::ready;
use std::path::Path;
use std::pin::Pin;

use acs_core::record::Record;
use acs_core::wire::Hash;
use parking_lot::Mutex;
use uuid::Uuid;

use super::SqliteReader;
use crate::store::{
    ApprovalQuery, Commit, Committed, FoundApproval, PastStep, Pending, Store, StoreError,
    StoredSession,
};

pub(crate) struct ReadOnly(Mutex<SqliteReader>);

impl ReadOnly {
    pub(crate) fn open(path: &Path) -> Result<Self, StoreError> {
        Ok(Self(Mutex::new(SqliteReader::open(path)?)))
    }
}

impl Store for ReadOnly {
    fn session(&self, id: Uuid) -> Pending<'_, Option<StoredSession>> {
        Box::pin(ready(self.0.lock().session(id)))
    }

    fn step(&self, session: Uuid, request_id: Uuid) -> Pending<'_, Option<PastStep>> {
        Box::pin(ready(self.0.lock().step(session, request_id)))
    }

    fn was_head(&self, session: Uuid, hash: Hash, within: u32) -> Pending<'_, bool> {
        Box::pin(ready(self.0.lock().was_head(session, hash, within)))
    }

    fn memo(&self, key: Hash) -> Pending<'_, Option<String>> {
        Box::pin(ready(self.0.lock().memo(key)))
    }

    fn latest_records(&self, session: Uuid, count: u32) -> Pending<'_, Vec<Record>> {
        Box::pin(ready(self.0.lock().latest_records(session, count)))
    }

    fn approvals(&self, query: ApprovalQuery) -> Pending<'_, Vec<FoundApproval>> {
        Box::pin(ready(self.0.lock().approvals(&query)))
    }

    fn held_action(&self, approval: Uuid) -> Pending<'_, Option<String>> {
        Box::pin(ready(self.0.lock().held_action(approval)))
    }

    fn commit(&self, _: Commit) -> Pending<'static, Committed> {
        Box::pin(ready(Err(StoreError("the store is open only for reading".to_owned()))))
    }

    fn close(&self) -> Pin<Box<dyn Future<Output = ()> + Send + '_>> {
        Box::pin(ready(()))
    }
}
