//! One session's protocol, with no I/O, clock or randomness of its own.
//!
//! Use this to drive a session from an event loop that the two clients do not fit. A [`Session`]
//! can be stored between steps, as a host's hooks need.

mod absence;
mod exchange;
mod handshake;
mod ping;
mod settled;
mod signing;
mod verdict;
mod wait;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use acs_core::wire::{
    AgbomSnapshot, EndReason, FailureClass, Hash, HookKind, Id, Method, Payload, Posture, Profile,
    ServerHello, SessionClaim, SessionEnd, SessionSummary,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::absence::{is_absence, is_reason_to_move};
use self::exchange::Exchange;
pub use self::exchange::{Outgoing, Stamp};
pub use self::handshake::Handshake;
pub use self::ping::Ping;
pub use self::settled::Settled;
use self::signing::Signing;
pub use self::wait::Wait;
use crate::audit::StepFacts;
use crate::profiles::inventory::Listed;
use crate::profiles::labels::Labels;
use crate::transport::{Reply, TransportError};
use crate::{Basis, Config, Failure, Permit};

/// An open session.
#[derive(Debug, Serialize, Deserialize)]
pub struct Session {
    id: Id,
    /// Absent in a session that started unguarded.
    terms: Option<ServerHello>,
    signing: Signing,
    /// Absent when a lost answer or overlapping steps leave it in doubt.
    head: Option<Hash>,
    /// The open turns, the innermost last.
    turns: Vec<String>,
    steps: u64,
    failures: BTreeMap<FailureClass, u64>,
    /// What the configured inventory has since been replaced with.
    #[serde(default)]
    pub(crate) inventory: Listed,
    /// The Guardian is known to hold the present inventory.
    #[serde(default)]
    pub(crate) has_told_inventory: bool,
    /// What the model has seen so far.
    #[serde(default)]
    labels: Labels,
    /// Each step in flight holds a clone, so that one that is abandoned stops counting.
    #[serde(skip)]
    in_flight: Arc<()>,
}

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

    /// The step under a new `request_id`, for another Guardian after [an absence](is_absence). Only
    /// an answer to this one counts from now on.
    pub fn again(&mut self, config: &Config, stamp: Stamp) -> Outgoing {
        self.exchange.again(config, stamp)
    }
}

impl Session {
    /// The session's id.
    pub fn id(&self) -> &Id {
        &self.id
    }

    /// What the Guardian agreed to. `None` in a session that started unguarded.
    pub fn terms(&self) -> Option<&ServerHello> {
        self.terms.as_ref()
    }

    /// The methods that `config` offers and the Guardian does not look at.
    pub fn unevaluated(&self, config: &Config) -> Vec<Method> {
        config
            .methods()
            .filter(|method| !self.terms.as_ref().is_some_and(|terms| terms.evaluates(method)))
            .collect()
    }

    /// The innermost open turn.
    pub fn turn(&self) -> Option<&str> {
        self.turns.last().map(String::as_str)
    }

    /// The inventory, if the Guardian keeps one and may not have it. Guard it after the session's
    /// start and before any other step, and then call [`inventory_was_taken`](Self::inventory_was_taken).
    pub fn owed_snapshot(&self, config: &Config) -> Option<AgbomSnapshot> {
        let is_owed = !self.has_told_inventory && self.keeps_inventory();
        is_owed.then(|| self.inventory.snapshot(config)).flatten()
    }

    /// Notes that the Guardian allowed the owed snapshot.
    pub fn inventory_was_taken(&mut self) {
        self.has_told_inventory = true;
    }

    pub(crate) fn keeps_inventory(&self) -> bool {
        self.terms.as_ref().is_some_and(|terms| {
            terms.profiles_accepted.contains(&Profile::Inspect)
                && terms.evaluates(&Method::AgbomSnapshot)
        })
    }

    /// The payload that ends the session, with its count of failures.
    pub fn ending(&self, reason: EndReason) -> SessionEnd {
        let summary = SessionSummary {
            step_count: Some(self.steps),
            decision_failures: Some(self.failures.clone()),
            ..SessionSummary::default()
        };
        SessionEnd {
            reason,
            summary: Some(summary),
            final_chain_hash: self.head.map(|head| head.to_string()),
        }
    }

    /// A copy that knows nothing of the steps in flight.
    pub fn snapshot(&self) -> Self {
        let Self {
            id,
            terms,
            signing,
            head,
            turns,
            steps,
            failures,
            inventory,
            has_told_inventory,
            labels,
            in_flight: _,
        } = self;
        Self {
            id: id.clone(),
            terms: terms.clone(),
            signing: *signing,
            head: *head,
            turns: turns.clone(),
            steps: *steps,
            failures: failures.clone(),
            inventory: inventory.clone(),
            has_told_inventory: *has_told_inventory,
            labels: labels.clone(),
            in_flight: Arc::default(),
        }
    }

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
