//! The shared SQL, on connections that are made when needed and kept while they are sound.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::pin::pin;
use std::time::Duration;

use futures_util::TryStreamExt as _;
use parking_lot::Mutex;
use tokio_postgres::binary_copy::BinaryCopyInWriter;
use tokio_postgres::{Client, RowStream};

use super::link::{Link, Pace};
use super::lookups::Lookups;
use super::runtime::block_on;
use super::server::Server;
use super::value;
use crate::store::sql::{Backend, Connection, Dialect, Purpose, Row, Value};
use crate::store::{Pending, StoreError};

/// How long a statement may keep silent: a search may go through every record before it finds one.
const PATIENCE: Duration = Duration::from_secs(3600);
const MAX_IDLE: usize = 3;

const DIALECT: Dialect = Dialect {
    record_of_request: "(SELECT record FROM requests WHERE session = sessions.id AND request_id = ?2)",
    // The limit holds the planner to one look in the index for each session.
    requests_with_id: "(
        SELECT session, record FROM sessions, LATERAL (
            SELECT session, record FROM requests WHERE session = sessions.id AND request_id = ?2 LIMIT 1
        ) AS own
    ) AS found",
    all_requests: "requests",
    all_nonces: "nonces",
};

pub(super) struct Postgres {
    server: Server,
    idle: Mutex<Vec<Link>>,
    lookups: Lookups,
}

pub(super) struct Lease<'a> {
    from: &'a Postgres,
    /// Only empty once it is being dropped.
    link: Option<Link>,
    patience: Cell<Duration>,
    /// A statement has not come to a good end.
    is_spoilt: Cell<bool>,
    has_begun: Cell<bool>,
}

impl Postgres {
    pub(super) fn new(server: Server) -> Self {
        Self { server, idle: Mutex::default(), lookups: Lookups::default() }
    }

    pub(super) fn lease(&self) -> Result<Lease<'_>, StoreError> {
        let idle = self.idle.lock().pop().filter(|link| !link.client.is_closed());
        let link = idle.map_or_else(|| block_on(self.server.connect(Pace::Leisurely)), Ok)?;
        Ok(Lease {
            from: self,
            link: Some(link),
            patience: Cell::new(PATIENCE),
            is_spoilt: Cell::new(false),
            has_begun: Cell::new(false),
        })
    }
}

impl Backend for Postgres {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn connection(&self) -> Result<Box<dyn Connection + '_>, StoreError> {
        Ok(Box::new(self.lease()?))
    }

    fn look_up<'a>(
        &'a self,
        sql: &'a str,
        values: &'a [Value<'a>],
        each: &'a mut (dyn FnMut(&dyn Row) -> Result<(), StoreError> + Send),
    ) -> Pending<'a, ()> {
        Box::pin(async move {
            self.lookups.run(&self.server, sql, values).await?.iter().try_for_each(|row| each(row))
        })
    }
}

impl Lease<'_> {
    /// Runs several statements.
    pub(super) fn script(&self, sql: &str) -> Result<(), StoreError> {
        self.wait(self.client()?.batch_execute(sql))
    }

    fn client(&self) -> Result<&Client, StoreError> {
        let link = self.link.as_ref().filter(|_| !self.is_spoilt.get());
        link.map(|link| &link.client).ok_or_else(|| StoreError("the connection is lost".to_owned()))
    }

    fn query(&self, sql: &str, values: &[Value<'_>]) -> Result<RowStream, StoreError> {
        let parameters = values.iter().map(value::parameter);
        self.wait(self.client()?.query_typed_raw(&value::numbered(sql), parameters))
    }

    fn wait<T>(
        &self,
        work: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T, StoreError> {
        block_on(self.from.server.driver.within(self.patience.get(), work))
            .and_then(|outcome| Ok(outcome?))
            .inspect_err(|_| self.is_spoilt.set(true))
    }
}

impl Connection for Lease<'_> {
    fn rows(
        &self,
        sql: &str,
        values: &[Value<'_>],
        each: &mut dyn FnMut(&dyn Row) -> ControlFlow<()>,
    ) -> Result<(), StoreError> {
        let mut rows = pin!(self.query(sql, values)?);
        while let Some(row) = self.wait(rows.try_next())? {
            if each(&row).is_break() {
                // To hang up is the way to be spared the other rows.
                self.is_spoilt.set(true);
                break;
            }
        }
        Ok(())
    }

    fn execute(&self, sql: &str, values: &[Value<'_>]) -> Result<u64, StoreError> {
        let mut rows = pin!(self.query(sql, values)?);
        while self.wait(rows.try_next())?.is_some() {}
        Ok(rows.rows_affected().unwrap_or_default())
    }

    fn insert(&self, table: &str, rows: &[Vec<Value<'_>>]) -> Result<(), StoreError> {
        let (client, Some(first)) = (self.client()?, rows.first()) else { return Ok(()) };
        let shape = self.wait(client.prepare(&format!("SELECT * FROM {table}")))?;
        let types = Vec::from_iter(shape.columns().iter().map(|column| column.type_().clone()));
        if types.len() != first.len() {
            return Err(StoreError(format!(
                "the table `{table}` has other columns than it should"
            )));
        }
        self.wait(async {
            let sink = client.copy_in(&format!("COPY {table} FROM STDIN BINARY")).await?;
            let mut writer = pin!(BinaryCopyInWriter::new(sink, &types));
            for row in rows {
                let row = row.iter().zip(&types).map(|(it, column)| value::for_column(it, column));
                writer.as_mut().write_raw(row).await?;
            }
            writer.finish().await.map(drop)
        })
    }

    /// One statement, since no timeout of the server's ends a `COPY` whose sender has frozen.
    fn insert_if(
        &self,
        claim: &str,
        values: &[Value<'_>],
        tables: &[(&str, Vec<Vec<Value<'_>>>)],
    ) -> Result<bool, StoreError> {
        let mut parameters = Vec::from_iter(values.iter().map(value::parameter));
        let mut sql = format!("WITH claimed AS ({} RETURNING 1)", value::numbered(claim));
        for (table, rows) in tables {
            let Some(first) = rows.first() else { continue };
            let mut arrays = Vec::new();
            for column in 0..first.len() {
                parameters.push(value::array(rows, column)?);
                arrays.push(format!("${}", parameters.len()));
            }
            sql += &format!(
                ", new_{table} AS (INSERT INTO {table} SELECT new.* FROM claimed, unnest({}) AS new)",
                arrays.join(", ")
            );
        }
        sql += " SELECT FROM claimed";
        let rows = self.wait(self.client()?.query_typed_raw(&sql, parameters))?;
        Ok(!self.wait(rows.try_collect::<Vec<_>>())?.is_empty())
    }

    fn begin(&self, purpose: Purpose) -> Result<(), StoreError> {
        self.has_begun.set(true);
        self.script(match purpose {
            Purpose::Snapshot => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
            Purpose::Write => "BEGIN",
            Purpose::Exclusive => "BEGIN; SELECT FROM store_format FOR UPDATE",
        })
    }

    fn commit(&self) -> Result<(), StoreError> {
        self.script("COMMIT").map(|()| self.has_begun.set(false))
    }

    fn give_up_after(&self, patience: Duration) {
        self.patience.set(patience);
    }

    fn forget_pruned(&self) -> Result<(), StoreError> {
        self.script("VACUUM records, leaves")
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let mut idle = self.from.idle.lock();
        if !self.is_spoilt.get() && !self.has_begun.get() && idle.len() < MAX_IDLE {
            idle.extend(self.link.take());
        }
    }
}
