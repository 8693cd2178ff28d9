//! A way in for the fuzz targets, which have no process or socket to speak through. It is not API.

use std::sync::Arc;

use acs_core::wire::{EndReason, Hash};

use super::Proxy;
use super::http::events::Parser;
use super::relay::{Lane, Outcome, Relay, Side};
use super::stdio::lines;
use super::tools::Origin;

/// A relay with no transport.
pub struct Conversation {
    relay: Arc<Relay>,
    limit: usize,
}

impl Conversation {
    /// One in which nothing has been said.
    pub fn new(proxy: Proxy) -> Self {
        let (name, endpoint) = ("server".to_owned(), "stdio:server".to_owned());
        let origin = Origin { identity: Hash::of(name.as_bytes()), name, endpoint };
        let limit = proxy.max_message_bytes;
        Self { relay: Relay::new(&Arc::new(proxy), origin), limit }
    }

    /// The messages that the other side is given when one side writes `bytes`.
    pub fn pass(&self, is_servers: bool, bytes: &[u8]) -> Vec<String> {
        let from = if is_servers { Side::Server } else { Side::Client };
        let messages = self.relay.attribute(from, lines::read(bytes, self.limit));
        let onward = |incoming| match self.relay.pass(from, Lane::Shared, incoming) {
            Outcome::Onward(message) => Some(message.into_text()),
            Outcome::Back(_) | Outcome::Dropped(_) => None,
        };
        messages.filter_map(onward).collect()
    }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        self.relay.end(EndReason::Completed);
    }
}

/// The server-sent events in a stream that arrives in these pieces, in a form to compare.
pub fn events<'a>(pieces: impl IntoIterator<Item = &'a [u8]>, limit: usize) -> Vec<String> {
    let mut parser = Parser::new(limit);
    pieces.into_iter().for_each(|piece| parser.push(piece));
    std::iter::from_fn(|| parser.next()).map(|event| format!("{event:?}")).collect()
}
