//! Waiting for an approver's answer.

use std::time::Duration;

use acs_core::wire::{ApprovalState, Await, Awaited, FailureClass, Id, Method};
use serde::Deserialize as _;
use serde_json::json;

use super::exchange::Exchange;
use super::{Outgoing, Session, Stamp};
use crate::transport::{Reply, TransportError};
use crate::{Config, Failure};

/// A request to be told when an approval is no longer pending. It is no step, and allows nothing.
pub struct Wait(Exchange);

impl Session {
    /// The message to send. The Guardian may hold its reply back for as long as `hold`.
    pub fn begin_wait(
        &self,
        config: &Config,
        approval: &Id,
        hold: Duration,
        stamp: Stamp,
    ) -> (Outgoing, Wait) {
        let wait_ms = hold.as_millis().try_into().unwrap_or(u32::MAX).into();
        let payload = json!(Await { approval_id: approval.clone(), wait_ms });
        let mut exchange = Exchange::new(Method::Await, self.id.clone(), stamp);
        (exchange.request(config, config.metadata(&self.id), payload), Wait(exchange))
    }

    /// Verifies what came back, and gives how the approval stands.
    pub fn finish_wait(
        &mut self,
        config: &Config,
        wait: Wait,
        reply: Result<Reply, TransportError>,
    ) -> Result<ApprovalState, Box<Failure>> {
        let response = wait.0.verify(config, &mut self.signing, reply)?;
        let awaited = response.get("result").and_then(|result| Awaited::deserialize(result).ok());
        awaited.map(|awaited| awaited.x_approval).ok_or_else(|| {
            Failure::blocking(
                FailureClass::MalformedResponse,
                "the reply does not say how the approval stands",
            )
        })
    }
}
