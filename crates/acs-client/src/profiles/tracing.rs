//! The trace profile. A Guardian traces what it decides, so the client traces what it did not.

use std::io::{self, Write as _};
use std::path::Path;
use std::sync::Arc;

use acs_core::wire::{FailureClass, Posture, Profile};
use acs_trace::ocsf::{Files, Rotation, Writer};
use acs_trace::{Failure, Mapping, Reporter, Sink as _};

use crate::Config;
use crate::audit::{Cause, Incident};

#[derive(Clone, Default)]
pub(crate) struct Destination(Option<Arc<dyn Fn(Failure) + Send + Sync>>);

impl Config {
    /// Hands each step that got no decision, and each unguarded session, to `emit`, such as a
    /// [`Tracer::failure`](acs_trace::Tracer::failure). The step waits for it.
    ///
    /// Otherwise they are written as OCSF events: to `trace/` in the [audit log's](Self::audit)
    /// folder, or else to standard error.
    #[must_use]
    pub fn with_trace(mut self, emit: impl Fn(Failure) + Send + Sync + 'static) -> Self {
        self.trace = Destination(Some(Arc::new(emit)));
        self
    }

    /// Writes those events to `files` instead, without ever waiting for another process.
    #[must_use]
    pub fn with_trace_files(self, files: Files) -> Self {
        self.with_trace(move |failure| write(Some(&files), &failure))
    }
}

impl Destination {
    pub(crate) fn emit(&self, config: &Config, incident: &Incident) {
        // A decision that arrived is no failure, even if it could not be applied.
        let Cause::Failure(class) = incident.cause else { return };
        if !config.profiles.contains(&Profile::Trace) {
            return;
        }
        let elapsed = jiff::Timestamp::now().duration_since(incident.timestamp.instant());
        let failure = Failure {
            timestamp: incident.timestamp.clone(),
            session_id: incident.session_id.clone(),
            request_id: incident.request_id.clone(),
            agent_id: config.agent_id.clone(),
            method: incident.method.clone(),
            turn_id: incident.step.turn_id.clone(),
            tool: incident.step.tool.clone(),
            reported_by: Reporter::ObservedAgent,
            class,
            posture: if incident.proceeded { Posture::Proceed } else { Posture::Deny },
            // The others may name the Guardian's URL, which may hold a credential.
            detail: (class == FailureClass::Other).then(|| incident.detail.clone()),
            error_code: incident.step.error_code,
            timeout_ms: incident.step.timeout_ms,
            elapsed_ms: elapsed.as_millis().try_into().ok(),
            payload_bytes: incident.step.bytes,
        };
        match &self.0 {
            Some(emit) => emit(failure),
            None => {
                let beside_log = |log: &Path| Files::new(log.join("trace"), Rotation::default());
                write(config.audit.folder().map(beside_log).as_ref(), &failure);
            }
        }
    }
}

/// The incident has its own record, and a failing sink must change no outcome.
fn write(files: Option<&Files>, failure: &Failure) {
    let events = [Mapping::default().failure(failure)];
    let written = match files {
        Some(files) => files.send_now(&events),
        None => Writer(io::stderr()).send(&events),
    };
    if let Err(cause) = written {
        writeln!(io::stderr(), "acs: a trace event is lost: {cause}").ok();
    }
}
