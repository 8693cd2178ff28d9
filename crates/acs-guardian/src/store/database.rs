//! The [`Store`] on SQLite and on PostgreSQL. They differ in how they commit, and read alike.

use std::future::ready;
use std::pin::Pin;

use acs_core::record::Record;
use acs_core::wire::Hash;
use uuid::Uuid;

use super::location::Access;
use super::sql::{Backend, MEMO, Row, TRAIL, Value, values};
use super::{
    ApprovalQuery, Commit, Committed, FoundApproval, Location, PastStep, Pending, Store,
    StoreError, StoredSession, postgres, reader, sqlite,
};

/// A store in a SQLite file or a PostgreSQL database.
pub struct Database {
    backend: Box<dyn Backend>,
    writer: Option<Box<dyn Writer>>,
    location: Location,
}

/// The writing half of a [`Store`], which commits in groups.
pub(super) trait Writer: Send + Sync {
    fn commit(&self, commit: Commit) -> Pending<'static, Committed>;

    /// Runs a short query on the writer's own connection, if that is quicker just now.
    fn look_up_if_idle(
        &self,
        _sql: &str,
        _values: &[Value<'_>],
        _each: &mut dyn FnMut(&dyn Row) -> Result<(), StoreError>,
    ) -> Option<Result<(), StoreError>> {
        None
    }

    fn begin_closing(&self) {}

    fn close(&self) -> Pin<Box<dyn Future<Output = ()> + Send + '_>>;
}

impl Database {
    /// Opens the store, and sets it up if it is new. A file is created for its owner alone.
    pub fn open(location: impl Into<Location>) -> Result<Self, StoreError> {
        Self::open_for(Access::SetUp, location.into())
    }

    /// As [`open`](Self::open), but neither sets up nor migrates a database, which others may share.
    pub fn join(location: impl Into<Location>) -> Result<Self, StoreError> {
        Self::open_for(Access::Write, location.into())
    }

    fn open_for(access: Access, location: Location) -> Result<Self, StoreError> {
        let backend = location.open(access)?;
        let writer = match &location {
            Location::Sqlite(path) => sqlite::start_writer(path),
            Location::Postgres(url) => postgres::start_writer(url),
        };
        let writer = Some(writer.map_err(|error| error.about(&location))?);
        Ok(Self { backend, writer, location })
    }

    /// For running the protocol's rules over the past, which must not change it.
    pub(crate) fn read_only(location: &Location) -> Result<Self, StoreError> {
        Ok(Self { backend: location.open(Access::Read)?, writer: None, location: location.clone() })
    }

    async fn all<T: Send>(
        &self,
        sql: &str,
        values: &[Value<'_>],
        read: fn(&dyn Row) -> Result<T, StoreError>,
    ) -> Result<Vec<T>, StoreError> {
        let mut found = Vec::new();
        let mut each = |row: &dyn Row| read(row).map(|item| found.push(item));
        match self.writer.as_ref().and_then(|it| it.look_up_if_idle(sql, values, &mut each)) {
            Some(outcome) => outcome?,
            None => self.backend.look_up(sql, values, &mut each).await?,
        }
        Ok(found)
    }

    async fn approvals_where(
        &self,
        clauses: &str,
        values: &[Value<'_>],
    ) -> Result<Vec<FoundApproval>, StoreError> {
        let sql = format!("SELECT id, number, record, document FROM approvals {clauses}");
        self.all(&sql, values, |row| {
            let id = Uuid::try_parse(row.get(0)?).map_err(|cause| StoreError(cause.to_string()))?;
            Ok(FoundApproval {
                id,
                number: row.get(1)?,
                change: row.get(2)?,
                document: row.get(3)?,
            })
        })
        .await
    }
}

impl Store for Database {
    fn session(&self, id: Uuid) -> Pending<'_, Option<StoredSession>> {
        Box::pin(
            async move { Ok(self.all(reader::SESSION, values![id], reader::session).await?.pop()) },
        )
    }

    fn step(&self, session: Uuid, request_id: Uuid) -> Pending<'_, Option<PastStep>> {
        let sql = format!(
            "SELECT method, disposition,
                CASE disposition WHEN 'ask' THEN records.record ->> 'approval' END IS NOT NULL
            FROM sessions JOIN records ON records.id = {}
            WHERE uuid = ?1 AND entry_hash IS NOT NULL",
            self.backend.dialect().record_of_request
        );
        let read = |row: &dyn Row| {
            let disposition = serde_json::from_value(row.get::<&str>(1)?.into())?;
            Ok(PastStep { method: row.get(0)?, disposition, was_held: row.get(2)? })
        };
        Box::pin(async move { Ok(self.all(&sql, values![session, request_id], read).await?.pop()) })
    }

    fn was_head(&self, session: Uuid, hash: Hash, within: u32) -> Pending<'_, bool> {
        let sql = format!(
            "{TRAIL} SELECT 1 FROM trail WHERE (SELECT entry_hash FROM records WHERE id = trail.id) = ?2 LIMIT 1"
        );
        Box::pin(async move {
            Ok(!self.all(&sql, values![session, hash, within], |_| Ok(())).await?.is_empty())
        })
    }

    fn memo(&self, key: Hash) -> Pending<'_, Option<String>> {
        Box::pin(async move { Ok(self.all(MEMO, values![key], |row| row.get(0)).await?.pop()) })
    }

    fn latest_records(&self, session: Uuid, count: u32) -> Pending<'_, Vec<Record>> {
        let sql = format!(
            "{TRAIL} SELECT record, request FROM records WHERE id IN (SELECT id FROM trail) ORDER BY id"
        );
        Box::pin(async move {
            self.all(&sql, values![session, None::<Uuid>, count], reader::record).await
        })
    }

    fn approvals(&self, query: ApprovalQuery) -> Pending<'_, Vec<FoundApproval>> {
        Box::pin(async move {
            match query {
                ApprovalQuery::IdStarting(start) => {
                    let clauses = "WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2";
                    self.approvals_where(clauses, values![start]).await
                }
                ApprovalQuery::LatestOf(fingerprint) => {
                    let clauses = "WHERE fingerprint = ?1 ORDER BY number DESC LIMIT 1";
                    self.approvals_where(clauses, values![fingerprint]).await
                }
                ApprovalQuery::Pending { after, limit } => {
                    let clauses = "WHERE is_pending = 1 AND number > ?1 ORDER BY number LIMIT ?2";
                    self.approvals_where(clauses, values![after, limit]).await
                }
                ApprovalQuery::Due { by, limit } => {
                    let (clauses, by) =
                        ("WHERE due <= ?1 ORDER BY due LIMIT ?2", by.as_millisecond());
                    self.approvals_where(clauses, values![by, limit]).await
                }
                ApprovalQuery::LastChanged => {
                    self.approvals_where("ORDER BY record DESC LIMIT 1", &[]).await
                }
                ApprovalQuery::ChangedAfter(record) => {
                    self.approvals_where("WHERE record > ?1", values![record]).await
                }
            }
        })
    }

    fn held_action(&self, approval: Uuid) -> Pending<'_, Option<String>> {
        let (sql, id) = ("SELECT action FROM approvals WHERE id = ?1", approval.to_string());
        Box::pin(
            async move { Ok(self.all(sql, values![id], |row| row.get(0)).await?.pop().flatten()) },
        )
    }

    fn commit(&self, commit: Commit) -> Pending<'static, Committed> {
        match &self.writer {
            Some(writer) => writer.commit(commit),
            None => Box::pin(ready(Err(StoreError("the store is open only for reading".into())))),
        }
    }

    fn location(&self) -> Option<&Location> {
        Some(&self.location)
    }

    fn begin_closing(&self) {
        self.writer.iter().for_each(|writer| writer.begin_closing());
    }

    fn close(&self) -> Pin<Box<dyn Future<Output = ()> + Send + '_>> {
        match &self.writer {
            Some(writer) => writer.close(),
            None => Box::pin(ready(())),
        }
    }
}
