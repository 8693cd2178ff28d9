//! Handing events over without waiting for them.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use acs_core::record::Record;

use crate::queue::{Item, Queue};
use crate::{Error, Failure, Mapping, Sink, Status};

/// Between two sweeps of a sink, and between two warnings about it.
const INTERVAL: Duration = Duration::from_secs(60);

/// Feeds sinks in the background.
///
/// Each sink has a thread and a queue of about 32 MiB, so one that is slow or dead holds up neither
/// the caller nor another sink. What it cannot take is dropped, counted in its [`Status`], and
/// logged through `tracing`.
pub struct Tracer {
    queues: Vec<Arc<Queue>>,
}

impl Tracer {
    /// Starts a thread for each sink.
    pub fn start(
        mapping: Mapping,
        sinks: impl IntoIterator<Item = Box<dyn Sink>>,
    ) -> Result<Self, Error> {
        let mut tracer = Self { queues: Vec::new() };
        for sink in sinks {
            let queue = Arc::new(Queue::new(sink.name(), sink.batching()));
            tracer.queues.push(Arc::clone(&queue));
            let thread = thread::Builder::new().name("acs-trace".to_owned());
            thread.spawn(move || feed(&queue, mapping, sink))?;
        }
        Ok(tracer)
    }

    /// Hands over a record. It is neither copied nor mapped on the caller's thread.
    pub fn record(&self, record: Arc<Record>) {
        self.push(&Item::Record(record));
    }

    /// Hands over a failure.
    pub fn failure(&self, failure: Failure) {
        self.push(&Item::Failure(Arc::new(failure)));
    }

    /// How each sink is doing, in the order that they were given.
    pub fn status(&self) -> Vec<Status> {
        self.queues.iter().map(|queue| queue.status()).collect()
    }

    /// Takes nothing more, and waits at most `patience` for what is pending.
    ///
    /// Dropping a tracer does not wait, so a process that exits without this may lose events.
    pub fn close(&self, patience: Duration) -> Vec<Status> {
        let start = Instant::now();
        self.queues.iter().for_each(|queue| queue.close());
        self.queues.iter().for_each(|queue| queue.drain(start, patience));
        self.status()
    }

    fn push(&self, item: &Item) {
        self.queues.iter().for_each(|queue| queue.push(item.clone()));
    }
}

impl Drop for Tracer {
    fn drop(&mut self) {
        self.queues.iter().for_each(|queue| queue.close());
    }
}

fn feed(queue: &Queue, mapping: Mapping, mut sink: Box<dyn Sink>) {
    let (mut swept, mut losses) = (Instant::now(), Losses::default());
    while let Some(batch) = queue.take(INTERVAL) {
        if !batch.is_empty() {
            let events = Vec::from_iter(batch.iter().map(|item| match item {
                Item::Record(record) => mapping.record(record),
                Item::Failure(failure) => mapping.failure(failure),
            }));
            queue.settle(events.len() as u64, sink.send(&events));
        }
        if swept.elapsed() >= INTERVAL {
            swept = Instant::now();
            warn_if_held_are_lost(sink.name(), sink.sweep());
        }
        losses.report(&queue.status());
    }
    warn_if_held_are_lost(sink.name(), sink.finish());
    queue.finish();
}

fn warn_if_held_are_lost(sink: &str, outcome: Result<(), Error>) {
    if let Err(cause) = outcome {
        tracing::warn!(sink, %cause, "dropped the spans of sessions and turns that are still open");
    }
}

/// Logs drops when they begin, and then at intervals.
#[derive(Default)]
struct Losses {
    reported: u64,
    reported_at: Option<Instant>,
}

impl Losses {
    fn report(&mut self, &Status { sink, dropped, ref error, .. }: &Status) {
        if dropped > self.reported && self.reported_at.is_none_or(|at| at.elapsed() >= INTERVAL) {
            *self = Self { reported: dropped, reported_at: Some(Instant::now()) };
            let cause = error.as_deref().unwrap_or("it did not keep up");
            tracing::warn!(
                sink,
                dropped,
                cause,
                "dropping trace events; the store has their records"
            );
        }
    }
}
