//! The reads that steps wait for, which share one connection and do not wait for each other's turn.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio_postgres::types::ToSql;
use tokio_postgres::{Row, Statement};

use super::link::{Link, Pace};
use super::server::Server;
use super::value;
use crate::store::StoreError;
use crate::store::sql::Value;

const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Lookups(tokio::sync::Mutex<Option<Arc<Shared>>>);

struct Shared {
    link: Link,
    statements: Mutex<HashMap<String, Statement>>,
}

impl Lookups {
    pub(super) async fn run(
        &self,
        server: &Server,
        sql: &str,
        values: &[Value<'_>],
    ) -> Result<Vec<Row>, StoreError> {
        let shared = self.connected(server).await?;
        let rows = server.driver.within(PATIENCE, shared.query(sql, values)).await;
        if rows.is_err() {
            self.0.lock().await.take_if(|current| Arc::ptr_eq(current, &shared));
        }
        Ok(rows??)
    }

    async fn connected(&self, server: &Server) -> Result<Arc<Shared>, StoreError> {
        let mut current = server.driver.within(PATIENCE, self.0.lock()).await?;
        if let Some(shared) = current.as_ref().filter(|shared| !shared.link.client.is_closed()) {
            return Ok(Arc::clone(shared));
        }
        let link = server.connect(Pace::Prompt).await?;
        Ok(Arc::clone(current.insert(Arc::new(Shared { link, statements: Mutex::default() }))))
    }
}

impl Shared {
    async fn query(
        &self,
        sql: &str,
        values: &[Value<'_>],
    ) -> Result<Vec<Row>, tokio_postgres::Error> {
        let (parameters, types): (Vec<_>, Vec<_>) = values.iter().map(value::parameter).unzip();
        let known = self.statements.lock().get(sql).cloned();
        let statement = match known {
            Some(statement) => statement,
            None => {
                let statement =
                    self.link.client.prepare_typed(&value::numbered(sql), &types).await?;
                self.statements.lock().insert(sql.to_owned(), statement.clone());
                statement
            }
        };
        let parameters = Vec::from_iter(parameters.iter().map(|it| &**it as &(dyn ToSql + Sync)));
        self.link.client.query(&statement, &parameters).await
    }
}
