//! The bounded queue between callers and one sink's thread.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use acs_core::record::Record;
use parking_lot::{Condvar, Mutex};

use crate::{Batching, Error, Failure};

/// What may wait for one sink, by [`Item::weight`].
const CAPACITY: usize = 32 << 20;

/// What has become of the records and failures that were handed over for one sink.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// The sink's [name](crate::Sink::name).
    pub sink: &'static str,
    /// How many it has taken.
    pub delivered: u64,
    /// How many are waiting, or are being sent.
    pub pending: u64,
    /// How many found the queue full or closed, were in a batch that failed, or were rejected.
    pub dropped: u64,
    /// Why the last batch failed, unless it succeeded.
    pub error: Option<String>,
}

#[derive(Clone)]
pub(crate) enum Item {
    Record(Arc<Record>),
    Failure(Arc<Failure>),
}

pub(crate) struct Queue {
    batching: Batching,
    /// Never held while a sink works.
    state: Mutex<State>,
    work: Condvar,
    progress: Condvar,
}

#[derive(Default)]
struct State {
    items: VecDeque<(Item, usize)>,
    weight: usize,
    is_closed: bool,
    is_finished: bool,
    status: Status,
}

impl Item {
    /// Roughly the bytes that it holds.
    fn weight(&self) -> usize {
        match self {
            Self::Record(record) => Batching::weight(record),
            Self::Failure(it) => Batching::EVENT_WEIGHT + it.tool.as_ref().map_or(0, String::len),
        }
    }
}

impl Queue {
    pub(crate) fn new(sink: &'static str, batching: Batching) -> Self {
        let state = State { status: Status { sink, ..Status::default() }, ..State::default() };
        Self { batching, state: Mutex::new(state), work: Condvar::new(), progress: Condvar::new() }
    }

    pub(crate) fn push(&self, item: Item) {
        let weight = item.weight();
        let mut state = self.state.lock();
        if state.is_closed
            || state.weight >= CAPACITY
            || state.items.len() >= self.batching.queue.get()
        {
            state.status.dropped += 1;
            return;
        }
        let had_batch = self.has_batch(&state);
        state.items.push_back((item, weight));
        state.weight += weight;
        state.status.pending += 1;
        if state.items.len() == 1 || (!had_batch && self.has_batch(&state)) {
            self.work.notify_one();
        }
    }

    fn has_batch(&self, state: &State) -> bool {
        state.weight >= Batching::MAX_WEIGHT
            || state.items.len() >= self.batching.batch.min(self.batching.queue).get()
    }

    /// Waits for a batch, which is empty if nothing came within `patience`. There is none once the
    /// queue is closed and empty.
    pub(crate) fn take(&self, patience: Duration) -> Option<Vec<Item>> {
        let mut state = self.state.lock();
        let idle = |state: &mut State| state.items.is_empty() && !state.is_closed;
        self.work.wait_while_for(&mut state, idle, patience);
        if state.items.is_empty() {
            return (!state.is_closed).then(Vec::new);
        }
        let gathering = |state: &mut State| !self.has_batch(state) && !state.is_closed;
        self.work.wait_while_for(&mut state, gathering, self.batching.delay);
        let (mut batch, mut taken) = (Vec::new(), 0);
        while taken < Batching::MAX_WEIGHT
            && batch.len() < self.batching.batch.get()
            && let Some((item, weight)) = state.items.pop_front()
        {
            batch.push(item);
            taken += weight;
        }
        state.weight -= taken;
        Some(batch)
    }

    /// Accounts for a batch that was taken.
    pub(crate) fn settle(&self, count: u64, outcome: Result<(), Error>) {
        let dropped = match outcome {
            Ok(()) => 0,
            Err(Error::Rejected(spans)) => spans.min(count),
            Err(_) => count,
        };
        let error = outcome.err().map(|error| error.to_string());
        let status = &mut self.state.lock().status;
        status.pending -= count;
        status.delivered += count - dropped;
        status.dropped += dropped;
        status.error = error;
    }

    /// Notes that the sink has sent its last.
    pub(crate) fn finish(&self) {
        self.state.lock().is_finished = true;
        self.progress.notify_all();
    }

    pub(crate) fn close(&self) {
        self.state.lock().is_closed = true;
        self.work.notify_one();
    }

    /// Waits until the sink has finished, or until `patience` has passed since `start`.
    pub(crate) fn drain(&self, start: Instant, patience: Duration) {
        let left = patience.saturating_sub(start.elapsed());
        let mut state = self.state.lock();
        self.progress.wait_while_for(&mut state, |state| !state.is_finished, left);
    }

    pub(crate) fn status(&self) -> Status {
        self.state.lock().status.clone()
    }
}
