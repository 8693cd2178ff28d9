//! The reads that steps wait for, which share one connection.
//!
//! Each is sent at once, but the server answers them in order, so a slow one delays those behind it.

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
pub(super) struct Lookups(Arc<tokio::sync::Mutex<Option<Arc<Shared>>>>);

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
        let mut current = server.driver.within(PATIENCE, Arc::clone(&self.0).lock_owned()).await?;
        if let Some(shared) = current.as_ref().filter(|shared| !shared.link.client.is_closed()) {
            return Ok(Arc::clone(shared));
        }
        // The lock goes with the attempt, so a step that gives up neither wastes it nor lets the
        // next begin another.
        let own = server.clone();
        let connecting = async move {
            let link = own.connect(Pace::Prompt).await?;
            let shared = Arc::new(Shared { link, statements: Mutex::default() });
            *current = Some(Arc::clone(&shared));
            Ok(shared)
        };
        server.driver.run(connecting).await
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

#[cfg(test)]
mod tests {
    use futures_util::FutureExt as _;
    use tokio::net::TcpListener;

    use super::*;
    use crate::store::location::Access;

    #[tokio::test]
    async fn an_attempt_to_connect_keeps_out_others_after_its_step_has_given_up() {
        let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("postgres://acs@{}?connect_timeout=600", silent.local_addr().unwrap());
        let server = Server::new(&url.parse().unwrap(), Access::Write).unwrap();
        let lookups = Lookups::default();
        assert!(lookups.run(&server, "SELECT 1", &[]).now_or_never().is_none());
        let _attempt = silent.accept().await.unwrap();
        assert!(lookups.0.try_lock().is_err());
    }
}
