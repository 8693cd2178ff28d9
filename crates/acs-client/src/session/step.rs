//! One step: its request, and what comes of the reply.

use std::sync::Arc;
use std::time::Duration;

use acs_core::wire::{FailureClass, HookKind, Method, Payload, Posture, Profile, SessionClaim};
use serde_json::Value;

use super::exchange::Exchange;
use super::{Outgoing, Session, Settled, Stamp, verdict};
use crate::audit::StepFacts;
use crate::transport::{Reply, TransportError};
use crate::{Basis, Config, Failure, Permit};

/// How a step begins.
#[expect(clippy::large_enum_variant, reason = "it is matched at once")]
pub enum Begun<P> {
    /// Sign and send this, and give what comes back to [`Session::finish`].
    Send(Outgoing, InFlight<P>),
    /// There is nothing to ask.
    Settled(Settled<Permit<P>>),
}

/// A step that awaits its answer.
pub struct InFlight<P> {
    action: P,
    exchange: Exchange,
    timeout: Duration,
    /// The session's step count when this one was sent, if no other was in flight.
    alone_at: Option<u64>,
    _counted: Arc<()>,
}

impl<P> InFlight<P> {
    /// How long to wait for the answer.
    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    /// The step under a new `request_id`, for another Guardian after [an absence](super::is_absence). Only
    /// an answer to this one counts from now on.
    pub fn again(&mut self, config: &Config, stamp: Stamp) -> Outgoing {
        self.exchange.again(config, stamp)
    }
}

impl Session {
    /// Begins guarding `action`.
    pub fn begin<P: Payload>(&mut self, config: &Config, action: P, stamp: Stamp) -> Begun<P> {
        let (method, mut payload) = (action.method(), action.to_json());
        let mut metadata = config.metadata(&self.id);
        metadata.turn_id = self.follow_turns(&method, &payload);
        let mut exchange = Exchange::new(method, self.id.clone(), stamp);
        exchange.facts = StepFacts::of(metadata.turn_id.clone(), &payload);
        let Some(terms) = &self.terms else {
            let failure =
                Failure::outage(FailureClass::HandshakeFailure, "the session started unguarded");
            return Begun::Settled(self.fail(exchange, action, failure, config.on_startup_failure));
        };
        if !terms.evaluates(&exchange.method) {
            if config.methods().any(|offered| offered == exchange.method) {
                return Begun::Settled(Settled::quietly(Ok(
                    exchange.permit(action, Basis::NotEvaluated)
                )));
            }
            let failure = Failure::blocking(
                FailureClass::ObservedAgentError,
                "the client's configuration does not declare this method",
            );
            return Begun::Settled(self.fail(exchange, action, failure, Posture::Deny));
        }
        let is_alone = Arc::strong_count(&self.in_flight) == 1;
        // A later step may overtake this one, which a stricter Guardian would take for tampering.
        if is_alone && terms.x_accepts_earlier_heads == Some(true) {
            metadata.session_state =
                self.head.map(|head| SessionClaim { chain_hash: Some(head.to_string()) });
        }
        exchange.labels =
            self.labels.attach(config, &exchange.method, &mut payload, &exchange.stamp.request_id);
        exchange.max_bytes = terms.x_max_message_bytes;
        let message = exchange.request(config, metadata, payload);
        let timeout = terms.timeout_config.of(&exchange.method);
        exchange.facts.timeout_ms = timeout.as_millis().try_into().ok();
        self.steps += 1;
        self.head = None;
        let alone_at = is_alone.then_some(self.steps);
        Begun::Send(
            message,
            InFlight { action, exchange, timeout, alone_at, _counted: Arc::clone(&self.in_flight) },
        )
    }

    /// Verifies what came back for a step, and applies it.
    pub fn finish<P: Payload>(
        &mut self,
        config: &Config,
        step: InFlight<P>,
        reply: Result<Reply, TransportError>,
    ) -> Settled<Permit<P>> {
        let InFlight { action, exchange, alone_at, .. } = step;
        let verified = exchange.verify(config, &mut self.signing, reply);
        match verified.and_then(|response| Ok((verdict::read(&exchange, &response)?, response))) {
            Ok((answer, response)) => {
                self.head = answer.chain_hash().filter(|_| alone_at == Some(self.steps));
                let keeps_heads = config.offers(Profile::Audit);
                let head = keeps_heads.then(|| answer.head(&self.id, response)).flatten();
                let settled = verdict::apply(exchange, action, answer).keeping(head);
                self.has_told_inventory &= !settled.cites("agbom_missing");
                settled
            }
            Err(failure) => {
                // A Guardian can tighten the client's posture, and never loosen it.
                let asked = self.terms.as_ref().and_then(|terms| terms.on_decision_failure);
                self.fail(
                    exchange,
                    action,
                    failure,
                    asked.unwrap_or(Posture::Proceed).max(config.on_decision_failure),
                )
            }
        }
    }

    fn fail<P>(
        &mut self,
        exchange: Exchange,
        action: P,
        failure: Box<Failure>,
        posture: Posture,
    ) -> Settled<Permit<P>> {
        *self.failures.entry(failure.class).or_default() += 1;
        Settled::after(&exchange, failure, posture, || exchange.permit(action, Basis::Unguarded))
    }

    /// Opens or closes a turn if the step does, and gives the turn that the step belongs to.
    fn follow_turns(&mut self, method: &Method, payload: &Value) -> Option<String> {
        let text = |member| payload.get(member).and_then(Value::as_str);
        let position = |id| self.turns.iter().rposition(|open| Some(open.as_str()) == id);
        match method {
            Method::Hook(HookKind::TurnStart) => {
                self.turns
                    .truncate(position(text("parent_turn_id")).map_or(0, |parent| parent + 1));
                self.turns.extend(text("turn_id").map(str::to_owned));
            }
            Method::Hook(HookKind::TurnEnd) => {
                self.turns.truncate(position(text("turn_id")).unwrap_or(usize::MAX));
                return text("turn_id").map(str::to_owned);
            }
            _ => {}
        }
        self.turns.last().cloned()
    }
}
