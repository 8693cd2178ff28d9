//! Events as OpenTelemetry spans.
//!
//! Spans are built whole and bypass the SDK's tracer, which would draw ids and read the clock.

mod attributes;
#[cfg(feature = "otlp")]
mod environment;
#[cfg(feature = "otlp")]
mod otlp;
#[cfg(feature = "otlp")]
mod rejections;
mod spans;
mod tree;
#[cfg(feature = "otlp")]
mod writer;

use std::time::{Duration, SystemTime};

use acs_core::wire::Timestamp;
use opentelemetry::InstrumentationScope;
use opentelemetry::trace::{self, SpanKind, Status};
use opentelemetry_sdk::trace::{SpanData, SpanEvents, SpanLinks};
#[cfg(feature = "otlp")]
pub use otlp::{Otlp, Protocol};
pub use spans::Spans;
#[cfg(feature = "otlp")]
pub use writer::Writer;

use crate::Event;

/// The event's span. It lasts from the request's own time until the decision; [`Spans`] makes a
/// session's or a turn's last until its end.
///
/// A denial is the Guardian working, so only a failure to decide has the status of an error.
pub fn span(event: &Event<'_>) -> SpanData {
    let end_time = system_time(event.time);
    let asked = event.entry.and_then(|entry| entry.content.timestamp.as_ref());
    let (span_context, parent_span_id) = tree::place(event);

    let decision = event.verdict.map(|verdict| {
        trace::Event::new("acs.decision", end_time, attributes::decision(event, verdict), 0)
    });
    let failure = event.fault.as_ref().map(|fault| {
        trace::Event::new("acs.decision.failure", end_time, attributes::failure(fault), 0)
    });
    let (mut events, mut links) = (SpanEvents::default(), SpanLinks::default());
    events.events.extend(decision.into_iter().chain(failure));
    links.links.extend(tree::link(event));

    SpanData {
        span_context,
        parent_span_id,
        parent_span_is_remote: false,
        span_kind: SpanKind::Internal,
        name: event.step.span.into(),
        // The client's clock may be ahead.
        start_time: asked.map_or(end_time, |asked| end_time.min(system_time(asked))),
        end_time,
        attributes: attributes::step(event),
        dropped_attributes_count: 0,
        events,
        links,
        status: (event.fault.as_ref())
            .map_or(Status::Unset, |fault| Status::error(fault.class.to_string())),
        instrumentation_scope: InstrumentationScope::builder(env!("CARGO_PKG_NAME")).build(),
    }
}

/// OTLP has no time before the epoch.
fn system_time(time: &Timestamp) -> SystemTime {
    let milliseconds = time.instant().as_millisecond().try_into().unwrap_or(0);
    SystemTime::UNIX_EPOCH + Duration::from_millis(milliseconds)
}
