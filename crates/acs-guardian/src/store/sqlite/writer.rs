//! Group commit: many steps share one transaction and one fsync.

use std::pin::Pin;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Weak};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use rusqlite::Connection;
use tokio::sync::oneshot;

use super::backend::Sqlite;
use super::commit;
use super::marks::NewMarks;
use crate::store::database::Writer;
use crate::store::sql::{self, Connection as _, Purpose, Row, Value};
use crate::store::{Commit, Committed, Pending, StoreError};

type Outcome = Result<Committed, StoreError>;

#[expect(clippy::large_enum_variant, reason = "every job but the last is a commit")]
enum Job {
    Commit(Commit, oneshot::Sender<Outcome>),
    Close(oneshot::Sender<()>),
}

pub(super) struct Committer {
    queue: Sender<Job>,
    thread: Thread,
    /// The thread's, which closes it.
    connection: Weak<Sqlite>,
}

impl Committer {
    pub(super) fn start(connection: Sqlite) -> Result<Self, StoreError> {
        let (queue, jobs) = mpsc::channel();
        let own = Arc::new(connection);
        let connection = Arc::downgrade(&own);
        let thread =
            thread::Builder::new().name("acs-store".to_owned()).spawn(move || run(own, &jobs))?;
        Ok(Self { queue, thread: thread.thread().clone(), connection })
    }

    fn request_close(&self) -> oneshot::Receiver<()> {
        let (done, closed) = oneshot::channel();
        self.queue.send(Job::Close(done)).ok();
        self.thread.unpark();
        closed
    }
}

impl Writer for Committer {
    fn commit(&self, commit: Commit) -> Pending<'static, Committed> {
        let (reply, outcome) = oneshot::channel();
        let queued = self.queue.send(Job::Commit(commit, reply)).is_ok();
        let thread = self.thread.clone();
        Box::pin(async move {
            if queued {
                // Every other step that is ready joins the group first. Alone, this costs nothing.
                tokio::task::yield_now().await;
                thread.unpark();
            }
            outcome.await.unwrap_or_else(|_| Err(StoreError("the store is closed".to_owned())))
        })
    }

    /// A commit empties the page cache of every connection but its own.
    fn look_up_if_idle(
        &self,
        sql: &str,
        values: &[Value<'_>],
        each: &mut dyn FnMut(&dyn Row) -> Result<(), StoreError>,
    ) -> Option<Result<(), StoreError>> {
        let connection = self.connection.upgrade()?;
        Some(<dyn sql::Connection>::select(&connection.turn_if_idle()?, sql, values, each))
    }

    fn close(&self) -> Pin<Box<dyn Future<Output = ()> + Send + '_>> {
        // The wait ends when the thread drops its end, which it may have done already.
        Box::pin(async { self.request_close().await.unwrap_or_default() })
    }
}

impl Drop for Committer {
    fn drop(&mut self) {
        drop(self.request_close());
    }
}

fn run(connection: Arc<Sqlite>, jobs: &Receiver<Job>) {
    let (mut closing, mut marks) = (Vec::new(), NewMarks::default());
    while closing.is_empty() {
        thread::park();
        let (mut commits, mut replies) = (Vec::new(), Vec::new());
        for job in jobs.try_iter() {
            match job {
                Job::Commit(commit, reply) => {
                    commits.push(commit);
                    replies.push(reply);
                }
                Job::Close(done) => closing.push(done),
            }
        }
        if commits.is_empty() {
            continue;
        }
        let outcomes = write(&connection, &mut marks, &commits).unwrap_or_else(|error| {
            marks = NewMarks::default();
            vec![Err(error); commits.len()]
        });
        for (reply, outcome) in replies.into_iter().zip(outcomes) {
            // A step that has stopped waiting has nobody to tell.
            reply.send(outcome).ok();
        }
    }
    if let Err(cause) = empty_journal(&connection.turn().db) {
        tracing::warn!("the store's `-wal` file still holds records: {cause}");
    }
    drop(connection);
}

/// Makes the file whole by itself, for whoever moves it once the Guardian has stopped. SQLite does
/// that only when the last connection closes. Another process that is using it is not waited for.
fn empty_journal(connection: &Connection) -> rusqlite::Result<()> {
    connection.busy_timeout(Duration::ZERO)?;
    connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))
}

/// A commit whose conditions fail writes nothing and leaves the others be. An error fails them all.
fn write(
    connection: &Sqlite,
    marks: &mut NewMarks,
    group: &[Commit],
) -> Result<Vec<Outcome>, StoreError> {
    let transaction = connection.turn();
    transaction.begin(Purpose::Write)?;
    marks.catch_up(&transaction.db)?;
    let now = Instant::now();
    let mut outcomes = Vec::new();
    for commit in group {
        outcomes.push(match commit.deadline {
            Some(deadline) if deadline < now => Err(StoreError::past_deadline()),
            _ => Ok(commit::apply(&transaction.db, marks, commit)?),
        });
    }
    transaction.commit()?;
    Ok(outcomes)
}
