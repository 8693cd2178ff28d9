//! Spans as OTLP's JSON.

use std::io::{self, Write};

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::transform::common::tonic::ResourceAttributesWithSchema;
use opentelemetry_proto::transform::trace::tonic::group_spans_by_resource_and_scope;
use opentelemetry_sdk::trace::SpanData;

use super::{Spans, environment};
use crate::{Error, Event, Format, Sink};

/// Writes a line for each batch: the JSON body of an OTLP request, as in OTLP's own files.
pub struct Writer<W> {
    out: W,
    spans: Spans,
    resource: ResourceAttributesWithSchema,
}

impl<W: Write> Writer<W> {
    /// The resource follows the standard `OTEL_*` variables.
    pub fn new(out: W, spans: Spans) -> Self {
        Self { out, spans, resource: (&environment::resource()).into() }
    }

    fn write(&mut self, spans: Vec<SpanData>) -> io::Result<()> {
        if spans.is_empty() {
            return Ok(());
        }
        let resource_spans = group_spans_by_resource_and_scope(spans, &self.resource);
        let mut line = serde_json::to_vec(&ExportTraceServiceRequest { resource_spans })?;
        line.push(b'\n');
        self.out.write_all(&line).and_then(|()| self.out.flush())
    }
}

impl<W: Write + Send> Sink for Writer<W> {
    fn name(&self) -> &'static str {
        "otlp-json"
    }

    fn format(&self) -> Format {
        Format::OpenTelemetry
    }

    fn send(&mut self, events: &[Event<'_>]) -> Result<(), Error> {
        let spans = self.spans.after(events);
        Ok(self.write(spans)?)
    }

    fn sweep(&mut self) -> Result<(), Error> {
        let spans = self.spans.idle();
        Ok(self.write(spans)?)
    }

    fn finish(&mut self) -> Result<(), Error> {
        let spans = self.spans.rest();
        Ok(self.write(spans)?)
    }
}
