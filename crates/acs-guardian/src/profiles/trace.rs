//! The trace profile: every session's records as events, whatever it negotiated.

use std::sync::Arc;
use std::time::Duration;

use acs_core::record::Record;
use acs_core::wire::{
    ClientHello, ErrorCode, FailureClass, HookKind, Id, Posture, Profile, RpcError, ServerHello,
    TraceEmission,
};
use acs_trace::ocsf::{Files, Rotation};
use acs_trace::{Failure, Format, History, Mapping, Reporter, Sink, Tracer};

use super::{Lapse, ProfileModule, SinkHealth, Wiring};
use crate::redaction::label;
use crate::store::{Query, Reader, StoreError};
use crate::{BuildError, Builder};

/// How long a Guardian that is stopping waits for its sinks.
const PATIENCE: Duration = Duration::from_secs(5);

pub(crate) struct Options {
    mapping: Mapping,
    sinks: Vec<Box<dyn Sink>>,
}

pub(super) struct Trace {
    tracer: Tracer,
    formats: Vec<Format>,
    on_decision_failure: Posture,
}

impl Builder {
    /// Sends events to `sinks`, instead of to files in `trace/` beside the store. With no sink, the
    /// handshake does not declare the profile.
    #[must_use]
    pub fn trace(mut self, mapping: Mapping, sinks: Vec<Box<dyn Sink>>) -> Self {
        self.options.trace = Some(Options { mapping, sinks });
        self
    }
}

impl History for Reader {
    fn steps(&self, session: &Id, hook: HookKind, each: &mut dyn FnMut(&Record)) {
        let query = Query { session: Some(session.uuid()), ..Query::default() };
        let read = self.records_under(&query, hook.method_name(), |record| {
            each(&record);
            Ok::<_, StoreError>(())
        });
        if let Err(cause) = read {
            tracing::warn!(%cause, "cannot look up where a span began");
        }
    }
}

impl Trace {
    /// `None` if events have nowhere to go.
    pub(super) fn start(
        wiring: &Wiring<'_>,
        options: Option<Options>,
    ) -> Result<Option<Self>, BuildError> {
        let failed = |cause| BuildError::Profile(format!("tracing cannot start: {cause}"));
        let folder = wiring.store.location().and_then(|location| location.file()?.parent());
        let Options { mut mapping, sinks } = match (options, folder) {
            (Some(options), _) if !options.sinks.is_empty() => options,
            (None, Some(folder)) => {
                let files = Files::new(folder.join("trace"), Rotation::default()).checked();
                Options { mapping: Mapping::default(), sinks: vec![Box::new(files)] }
            }
            _ => return Ok(None),
        };
        let on_decision_failure = wiring.settings.on_decision_failure;
        mapping.on_decision_failure = on_decision_failure;
        let formats = sinks.iter().map(|sink| sink.format()).collect();
        let tracer = Tracer::start(mapping, sinks).map_err(failed)?;
        Ok(Some(Self { tracer, formats, on_decision_failure }))
    }
}

impl ProfileModule for Trace {
    fn profile(&self) -> Profile {
        Profile::Trace
    }

    fn greet(&self, _: &ClientHello, terms: &mut ServerHello) -> Result<(), RpcError> {
        terms.trace_emission = Some(TraceEmission {
            otel_enabled: Some(self.formats.contains(&Format::OpenTelemetry)),
            ocsf_enabled: Some(self.formats.contains(&Format::Ocsf)),
            // The Guardian's own receiver may be private to it, and its URL may hold a credential.
            otel_collector_endpoint: None,
        });
        Ok(())
    }

    fn observe(&self, record: &Arc<Record>) {
        self.tracer.record(Arc::clone(record));
    }

    fn observe_lapse(&self, lapse: &Lapse<'_>) {
        // A deny or a refusal blocks under either posture. Our own failure is left to the client's.
        let is_outage = lapse.error_code == Some(ErrorCode::Internal as i64);
        self.tracer.failure(Failure {
            timestamp: lapse.refused_at.clone(),
            session_id: lapse.metadata.session_id.clone(),
            request_id: lapse.request_id.clone(),
            agent_id: label(&lapse.metadata.agent_id),
            method: label(lapse.method),
            turn_id: lapse.metadata.turn_id.as_deref().map(label),
            tool: lapse.tool.map(label),
            reported_by: Reporter::Guardian,
            class: FailureClass::GuardianError,
            posture: if is_outage { self.on_decision_failure } else { Posture::Deny },
            detail: Some(lapse.reason.to_owned()),
            error_code: lapse.error_code,
            timeout_ms: None,
            elapsed_ms: lapse.elapsed.as_millis().try_into().ok(),
            payload_bytes: None,
        });
    }

    fn sinks(&self) -> Vec<SinkHealth> {
        let health = |status: acs_trace::Status| SinkHealth {
            name: status.sink,
            delivered: status.delivered,
            pending: status.pending,
            dropped: status.dropped,
            is_failing: status.error.is_some(),
        };
        self.tracer.status().into_iter().map(health).collect()
    }

    fn close(&self) {
        for status in self.tracer.close(PATIENCE) {
            let lost = status.dropped + status.pending;
            if lost > 0 {
                tracing::warn!(sink = status.sink, lost, "stopping without some trace events sent");
            }
        }
    }
}
