//! Counting the spans that a receiver rejects in a partial success. The exporter tells of them only
//! in its own log, so this listens to that.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use serde_json::Value;
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::{Dispatch, Event, Metadata, Subscriber, dispatcher, span};

const FIELD: &str = "rejected_spans";

pub(super) struct Rejections {
    count: Arc<AtomicU64>,
    listener: Dispatch,
}

/// OTLP's JSON has 64-bit integers as strings, which the exporter cannot read. This logs for it.
#[derive(Debug)]
pub(super) struct Attentive(pub(super) reqwest::Client);

struct Listener(Arc<AtomicU64>);

impl Rejections {
    pub(super) fn new() -> Self {
        let count = Arc::<AtomicU64>::default();
        Self { listener: Dispatch::new(Listener(Arc::clone(&count))), count }
    }

    /// Runs `export` on this thread, and says how many spans it had rejected.
    pub(super) fn during<T>(&self, export: impl FnOnce() -> T) -> (T, u64) {
        (dispatcher::with_default(&self.listener, export), self.count.swap(0, Ordering::Relaxed))
    }
}

#[async_trait::async_trait]
impl HttpClient for Attentive {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let response = self.0.send_bytes(request).await?;
        let body: Value = serde_json::from_slice(response.body()).unwrap_or_default();
        let count = body.pointer("/partialSuccess/rejectedSpans").and_then(Value::as_str);
        if let Some(rejected_spans) = count.and_then(|count| count.parse::<i64>().ok()) {
            tracing::warn!(rejected_spans);
        }
        Ok(response)
    }
}

impl Visit for &Listener {
    fn record_i64(&mut self, field: &Field, value: i64) {
        if field.name() == FIELD {
            self.0.fetch_add(value.try_into().unwrap_or(0), Ordering::Relaxed);
        }
    }

    fn record_debug(&mut self, _: &Field, _: &dyn fmt::Debug) {}
}

impl Subscriber for Listener {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.fields().field(FIELD).is_some()
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(LevelFilter::WARN)
    }

    fn event(&self, event: &Event<'_>) {
        event.record(&mut { self });
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}
