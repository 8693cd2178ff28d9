//! Group commit: every commit that is ready shares one round trip and one fsync.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio_postgres::Statement;
use tokio_postgres::error::Severity;
use uuid::Uuid;

use super::commit::{self, CommitRow};
use super::link::{Link, Pace};
use super::migrations::VERSION;
use super::runtime::Driver;
use super::server::Server;
use crate::store::database::Writer;
use crate::store::{Commit, Committed, Pending, StoreError};

/// Other Guardians wait while a group is applied, so it is cut off at either of these.
const MAX_GROUP: usize = 256;
const MAX_GROUP_BYTES: usize = 4 << 20;
/// Longer than the server gives the statement, so only a connection that hangs runs into it.
const PATIENCE: Duration = Duration::from_secs(5);
const RETRY_AFTER: Duration = Duration::from_millis(100);
/// How long a commit without a deadline, such as an operator's, waits to learn what came of it.
const LONGEST_WAIT: Duration = Duration::from_secs(20);

type Outcome = Result<Committed, StoreError>;

pub(super) struct Committer {
    running: Mutex<Option<(mpsc::UnboundedSender<Job>, JoinHandle<()>)>>,
    is_closing: Arc<AtomicBool>,
    driver: Driver,
}

struct Job {
    row: CommitRow,
    deadline: Option<Instant>,
    waiter: Waiter,
}

struct Waiter {
    reply: oneshot::Sender<Outcome>,
    request_id: Option<Uuid>,
}

struct Sender {
    server: Server,
    id: Uuid,
    /// The number of the latest group.
    group: i64,
    link: Option<(Link, Statement)>,
    jobs: mpsc::UnboundedReceiver<Job>,
    is_closing: Arc<AtomicBool>,
}

enum Failure {
    /// The call changed nothing.
    Certain(StoreError),
    /// It may have been committed, or may yet be.
    InDoubt(StoreError),
}

impl Committer {
    pub(super) fn start(server: Server) -> Self {
        let ((queue, jobs), is_closing) = (mpsc::unbounded_channel(), Arc::default());
        let (driver, id, flag) = (server.driver.clone(), Uuid::new_v4(), Arc::clone(&is_closing));
        let sender = Sender { server, id, group: 0, link: None, jobs, is_closing: flag };
        let running = Mutex::new(Some((queue, driver.0.spawn(sender.run()))));
        Self { running, is_closing, driver }
    }
}

impl Writer for Committer {
    fn commit(&self, commit: Commit) -> Pending<'static, Committed> {
        let ((reply, outcome), driver) = (oneshot::channel(), self.driver.clone());
        let request_id = commit.record.as_ref().map(|record| record.request_id.uuid());
        let deadline = commit.deadline;
        let job = Job { row: commit.into(), deadline, waiter: Waiter { reply, request_id } };
        if let Some((queue, _)) = self.running.lock().as_ref() {
            queue.send(job).ok();
        }
        Box::pin(async move {
            let outcome = match deadline {
                Some(_) => outcome.await,
                None => driver.within(LONGEST_WAIT, outcome).await.map_err(unknown)?,
            };
            outcome.unwrap_or_else(|_| Err(StoreError("the store is closed".to_owned())))
        })
    }

    fn begin_closing(&self) {
        self.is_closing.store(true, Ordering::Relaxed);
    }

    fn close(&self) -> Pin<Box<dyn Future<Output = ()> + Send + '_>> {
        let task = self.running.lock().take().map(|(_queue, task)| task);
        Box::pin(async move {
            if let Some(task) = task {
                task.await.ok();
            }
        })
    }
}

impl Sender {
    async fn run(mut self) {
        while let Some(first) = self.jobs.recv().await {
            let (rows, waiters) = self.gather(first);
            if rows.is_empty() {
                continue;
            }
            self.group += 1;
            let outcomes = match self.call(&rows).await {
                Ok(outcomes) => Ok(outcomes),
                Err(Failure::Certain(cause)) => Err(cause),
                Err(Failure::InDoubt(cause)) => self.find_out(&waiters, cause).await,
            };
            match outcomes {
                Ok(outcomes) => (waiters.into_iter().zip(outcomes))
                    .for_each(|(waiter, word)| waiter.tell(commit::outcome(&word))),
                Err(cause) => waiters.into_iter().for_each(|it| it.tell(Err(cause.clone()))),
            }
        }
    }

    fn gather(&mut self, first: Job) -> (Vec<CommitRow>, Vec<Waiter>) {
        let (mut rows, mut waiters, mut bytes) = (Vec::new(), Vec::new(), 0);
        let (mut next, now) = (Some(first), Instant::now());
        while let Some(Job { row, deadline, waiter }) = next {
            if deadline.is_some_and(|deadline| deadline < now) {
                waiter.tell(Err(StoreError::past_deadline()));
            } else {
                bytes += row.weight();
                rows.push(row);
                waiters.push(waiter);
            }
            let has_room = rows.len() < MAX_GROUP && bytes < MAX_GROUP_BYTES;
            next = has_room.then(|| self.jobs.try_recv().ok()).flatten();
        }
        (rows, waiters)
    }

    /// Asks what came of the latest group until the database says, and turns others away meanwhile.
    async fn find_out(
        &mut self,
        waiters: &[Waiter],
        cause: StoreError,
    ) -> Result<Vec<String>, StoreError> {
        loop {
            let fault = match self.call(&[]).await {
                Ok(outcomes) if outcomes.is_empty() => return Err(cause),
                Ok(outcomes) => return Ok(outcomes),
                Err(Failure::Certain(fault) | Failure::InDoubt(fault)) => fault,
            };
            while let Ok(job) = self.jobs.try_recv() {
                job.waiter.tell(Err(fault.clone()));
            }
            if self.is_closing.load(Ordering::Relaxed) || self.jobs.is_closed() {
                for request_id in waiters.iter().filter_map(|waiter| waiter.request_id) {
                    tracing::error!(%request_id, "this step was denied, whatever a record of it may say");
                }
                return Err(unknown(cause));
            }
            tokio::time::sleep(RETRY_AFTER).await;
        }
    }

    /// A connection that has failed in any way is not used again: its server may be a standby now.
    async fn call(&mut self, rows: &[CommitRow]) -> Result<Vec<String>, Failure> {
        let (link, statement) = match self.link.take().filter(|(it, _)| !it.client.is_closed()) {
            Some(open) => open,
            None => self.connect().await.map_err(Failure::Certain)?,
        };
        let (format, id) = (VERSION as i64, self.id.as_bytes().as_slice());
        let calling = async {
            link.client.query_one(&statement, &[&format, &id, &self.group, &rows]).await?.try_get(0)
        };
        let outcomes = self.server.driver.within(PATIENCE, calling).await;
        let outcomes = outcomes.map_err(Failure::InDoubt)?.map_err(|error| {
            match error.as_db_error().and_then(|refusal| refusal.parsed_severity()) {
                Some(Severity::Error) => Failure::Certain(error.into()),
                _ => Failure::InDoubt(error.into()),
            }
        })?;
        self.link = Some((link, statement));
        Ok(outcomes)
    }

    async fn connect(&self) -> Result<(Link, Statement), StoreError> {
        let link = self.server.connect(Pace::Prompt).await?;
        let preparing = link.client.prepare("SELECT commit_group($1, $2, $3, $4)");
        let statement = self.server.driver.within(PATIENCE, preparing).await??;
        Ok((link, statement))
    }
}

impl Waiter {
    fn tell(self, outcome: Outcome) {
        // A step that has stopped waiting has nobody to tell.
        self.reply.send(outcome).ok();
    }
}

fn unknown(cause: StoreError) -> StoreError {
    StoreError(format!("{cause}, and it is not known whether the change was made"))
}
