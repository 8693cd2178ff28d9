//! Where events go.

use std::io;
use std::num::NonZeroUsize;
use std::time::Duration;

use acs_core::record::Record;
use acs_core::wire::{HookKind, Id};

use crate::Event;

/// A destination for events.
///
/// A [`Tracer`](crate::Tracer) calls it from a thread of its own. To export stored records with no
/// drops, call it directly.
pub trait Sink: Send {
    /// What a [`Status`](crate::Status) calls it.
    fn name(&self) -> &'static str;

    /// What it writes.
    fn format(&self) -> Format;

    /// How a tracer should gather events for it.
    fn batching(&self) -> Batching {
        Batching::default()
    }

    /// Delivers the events. It may block.
    fn send(&mut self, events: &[Event<'_>]) -> Result<(), Error>;

    /// Delivers what it has held back for too long. A tracer calls this about once a minute.
    fn sweep(&mut self) -> Result<(), Error> {
        Ok(())
    }

    /// Delivers all that it has held back, after the last event.
    fn finish(&mut self) -> Result<(), Error> {
        Ok(())
    }
}

/// The standard's two formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Spans.
    OpenTelemetry,
    /// Events of the Open Cybersecurity Schema Framework.
    Ocsf,
}

/// How events are gathered. Whatever this says, a batch ends at 1 MiB and a queue at 32 MiB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Batching {
    /// How long a batch gathers. Waking a thread for each event would cost more than the event.
    pub delay: Duration,
    /// The most events in a batch.
    pub batch: NonZeroUsize,
    /// The most events that wait.
    pub queue: NonZeroUsize,
}

impl Batching {
    /// A batch ends once it weighs this much, which keeps it under gRPC's usual limit of 4 MiB.
    pub const MAX_WEIGHT: usize = 1 << 20;
    /// What any event weighs, besides its request and reasoning.
    pub(crate) const EVENT_WEIGHT: usize = 1024;

    /// Roughly the bytes that a record holds.
    pub fn weight(record: &Record) -> usize {
        let texts = record.request.iter().flat_map(|it| it.outline.iter().chain([&it.params]));
        Self::EVENT_WEIGHT
            + texts.map(|text| text.get().len()).sum::<usize>()
            + record.verdict.decision.reasoning().map_or(0, str::len)
    }
}

impl Default for Batching {
    fn default() -> Self {
        let unlimited = NonZeroUsize::MAX;
        Self { delay: Duration::from_millis(200), batch: unlimited, queue: unlimited }
    }
}

/// Stored records, in which to find the start of a session or turn that another process saw.
pub trait History: Send {
    /// Hands `each` the session's records of one hook, the oldest first.
    fn steps(&self, session: &Id, hook: HookKind, each: &mut dyn FnMut(&Record));
}

/// Why a sink could not be set up, or could not deliver.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operator must correct a setting.
    #[error("cannot export traces: {0}")]
    Setting(String),
    /// The collector was not reached, or did not take the events.
    #[error("the collector did not take the events: {0}")]
    Collector(String),
    /// The collector took the batch, but for this many spans.
    #[error("the collector rejected {0} of the spans")]
    Rejected(u64),
    /// A file or a thread failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}
