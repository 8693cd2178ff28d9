//! Opening a session.

use std::collections::BTreeMap;
use std::sync::Arc;

use acs_core::negotiation;
use acs_core::wire::{ClientHello, FailureClass, Id, Method, ServerHello, Transport};
use serde_json::{Value, json};

use super::exchange::Exchange;
use super::signing::Signing;
use super::{Outgoing, Session, Settled, Stamp};
use crate::transport::{Reply, TransportError};
use crate::{Config, Failure};

/// A hello that awaits its answer.
pub struct Handshake {
    offer: ClientHello,
    exchange: Exchange,
}

impl Handshake {
    /// The hello that opens the session `id`, to send over `transport`.
    pub fn begin(config: &Config, id: Id, transport: Transport, stamp: Stamp) -> (Outgoing, Self) {
        let (offer, mut metadata) = (config.offer(transport), config.metadata(&id));
        metadata.x_continues.clone_from(&config.continues);
        let mut exchange = Exchange::new(Method::Hello, id, stamp);
        (exchange.request(config, metadata, json!(offer)), Self { offer, exchange })
    }

    /// The hello under a new `request_id`, for another Guardian.
    pub fn again(&mut self, config: &Config, stamp: Stamp) -> Outgoing {
        self.exchange.again(config, stamp)
    }

    /// Verifies what came back. Only an absent Guardian leaves it to the startup posture.
    pub fn finish(self, config: &Config, reply: Result<Reply, TransportError>) -> Settled<Session> {
        let mut signing = Signing::default();
        let agreed = self.terms(config, &mut signing, reply);
        let session = |terms| Session {
            signing,
            id: self.exchange.session_id.clone(),
            terms,
            head: None,
            turns: Vec::new(),
            steps: 0,
            failures: BTreeMap::new(),
            inventory: Default::default(),
            has_told_inventory: false,
            labels: Default::default(),
            in_flight: Arc::default(),
        };
        match agreed {
            Ok(terms) => Settled::quietly(Ok(session(Some(terms)))),
            Err(mut failure) => {
                if failure.is_outage {
                    failure.class = FailureClass::HandshakeFailure;
                }
                Settled::after(&self.exchange, failure, config.on_startup_failure, || session(None))
            }
        }
    }

    fn terms(
        &self,
        config: &Config,
        signing: &mut Signing,
        reply: Result<Reply, TransportError>,
    ) -> Result<ServerHello, Box<Failure>> {
        let unusable = |why: String| Failure::blocking(FailureClass::HandshakeFailure, why);
        let result = self
            .exchange
            .verify(config, signing, reply)?
            .get_mut("result")
            .map(Value::take)
            .unwrap_or_default();
        let terms = serde_json::from_value(result)
            .map_err(|_| unusable("the Guardian's hello is malformed".to_owned()))?;
        negotiation::accept(&self.offer, &terms).map_err(|why| unusable(why.to_string()))?;
        Ok(terms)
    }
}
