//! An outcome that cannot be had without recording its incident.

use acs_core::record::ReceivedHead;
use acs_core::wire::{FailureClass, Posture};

use super::exchange::Exchange;
use crate::audit::{AuditLog, Cause, INCIDENT_VERSION, Incident};
use crate::{Failure, Refusal};

/// What came of a step or a handshake, and anything that must be recorded first.
#[must_use = "an incident must be recorded, and the outcome obeyed"]
pub struct Settled<T> {
    outcome: Result<T, Refusal>,
    incident: Option<Box<Incident>>,
    head: Option<Box<ReceivedHead>>,
}

impl<T> Settled<T> {
    pub(crate) fn cites(&self, code: &str) -> bool {
        self.outcome.as_ref().is_err_and(|refusal| refusal.cites(code))
    }

    /// Records the incident, if there is one, and gives the outcome. A bypass that cannot be
    /// recorded does not happen.
    pub fn record(self, log: &dyn AuditLog) -> Result<T, Refusal> {
        // The Guardian has the record, so a head that cannot be kept only weakens a later audit.
        self.head.map(|head| log.keep(&head));
        match self.incident.map(|incident| log.record(&incident)) {
            Some(Err(cause)) if self.outcome.is_ok() => {
                let detail = format!("the step went wrong, and that cannot be recorded: {cause}");
                Err(Refusal::Failed(Failure::blocking(FailureClass::ObservedAgentError, detail)))
            }
            _ => self.outcome,
        }
    }

    pub(super) fn keeping(self, head: Option<ReceivedHead>) -> Self {
        Self { head: head.map(Box::new), ..self }
    }

    pub(super) fn quietly(outcome: Result<T, Refusal>) -> Self {
        Self { outcome, incident: None, head: None }
    }

    pub(super) fn noting(
        exchange: &Exchange,
        cause: Cause,
        detail: String,
        outcome: Result<T, Refusal>,
    ) -> Self {
        let incident = Incident {
            version: INCIDENT_VERSION,
            timestamp: exchange.stamp.timestamp.clone(),
            session_id: exchange.session_id.clone(),
            request_id: exchange.stamp.request_id.clone(),
            method: exchange.method.to_string(),
            cause,
            proceeded: outcome.is_ok(),
            detail,
            step: exchange.facts.clone(),
        };
        Self { outcome, incident: Some(Box::new(incident)), head: None }
    }

    /// The one place where a posture is applied.
    pub(super) fn after(
        exchange: &Exchange,
        failure: Box<Failure>,
        posture: Posture,
        unguarded: impl FnOnce() -> T,
    ) -> Self {
        // An error's own message may quote the request.
        let error_code = failure.error.as_ref().map(|error| error.code);
        let code = error_code.map(|code| format!(", code {code}")).unwrap_or_default();
        let (cause, detail) = (Cause::Failure(failure.class), format!("{}{code}", failure.detail));
        let proceeds = failure.is_outage && posture == Posture::Proceed;
        let outcome = if proceeds { Ok(unguarded()) } else { Err(Refusal::Failed(failure)) };
        let mut settled = Self::noting(exchange, cause, detail, outcome);
        settled.incident.iter_mut().for_each(|incident| incident.step.error_code = error_code);
        settled
    }
}
