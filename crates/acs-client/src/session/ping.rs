//! The liveness probe.

use acs_core::wire::{FailureClass, Method};
use serde_json::json;

use super::exchange::{Exchange, envelope_of};
use super::{Outgoing, Stamp};
use crate::transport::{Reply, TransportError};
use crate::{Config, Failure};

/// A ping that awaits its answer. It needs no session, and proves only that something listens.
pub struct Ping {
    echo: String,
    exchange: Exchange,
}

impl Ping {
    /// The message to send.
    pub fn begin(config: &Config, stamp: Stamp) -> (Outgoing, Self) {
        let echo = stamp.nonce.clone();
        let mut exchange = Exchange::new(Method::Ping, stamp.request_id.clone(), stamp);
        let metadata = config.metadata(&exchange.session_id);
        (exchange.request(config, metadata, json!({"echo": echo})), Self { echo, exchange })
    }

    /// The message for another Guardian.
    pub fn again(&mut self, config: &Config, stamp: Stamp) -> Outgoing {
        self.exchange.again(config, stamp)
    }

    /// Checks that the reply is this ping's.
    pub fn finish(self, reply: Result<Reply, TransportError>) -> Result<(), Box<Failure>> {
        match envelope_of(reply)?.pointer("/result/payload/echo") {
            Some(echoed) if *echoed == self.echo => Ok(()),
            _ => Err(Failure::blocking(
                FailureClass::MalformedResponse,
                "the reply does not echo the ping",
            )),
        }
    }
}
