//! The blocking client. It starts no async runtime.

use std::future::ready;
use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use acs_core::wire::{self, EndReason, Id, Method, Payload, SessionStart};

use crate::session::Outgoing;
use crate::transport::{BlockingTransport, Reply, Transport, TransportError};
use crate::{Config, Failure, Permit, Refusal, Session};

/// One session with a Guardian. Each method is that of the async [`Client`](crate::Client).
pub struct Client<T>(pub(crate) crate::Client<Immediate<T>>);

impl<T: BlockingTransport> Client<T> {
    /// Opens a new session and guards its start.
    pub fn start(config: Config, transport: T, start: SessionStart) -> Result<Self, Refusal> {
        finish(crate::Client::start(config, Immediate(transport), start)).map(Self)
    }

    /// Makes only the handshake, for a session whose id is given. Guard a [`SessionStart`] next.
    pub fn open(config: Config, transport: T, id: Id) -> Result<Self, Refusal> {
        finish(crate::Client::open(config, Immediate(transport), id)).map(Self)
    }

    /// Carries on a session from [`Client::session`].
    pub fn resume(config: Config, transport: T, session: Session) -> Self {
        Self(crate::Client::resume(config, Immediate(transport), session))
    }

    /// Asks the Guardian about an action, and gives it back only if it may be taken.
    pub fn guard<P: Payload>(&self, action: P) -> Result<Permit<P>, Refusal> {
        finish(self.0.guard(action))
    }

    /// Ends the session, reporting how many of its steps got no decision.
    pub fn end(self, reason: EndReason) -> Result<(), Refusal> {
        finish(self.0.end(reason))
    }

    /// Whether anything answers at the Guardian's address.
    pub fn ping(&self) -> Result<(), Box<Failure>> {
        finish(self.0.ping())
    }

    /// The offered methods that the Guardian does not look at. Their steps pass unasked.
    pub fn unevaluated(&self) -> Vec<Method> {
        self.0.unevaluated()
    }

    /// The settings for later steps. What the handshake agreed on stays as it is.
    pub fn config_mut(&mut self) -> &mut Config {
        &mut self.0.config
    }

    /// The session as it stands, to inspect or to store.
    pub fn session(&self) -> Session {
        self.0.session()
    }
}

/// A blocking transport as an async one whose every future is ready when made.
pub(crate) struct Immediate<T>(T);

impl<T: BlockingTransport> Transport for Immediate<T> {
    fn sign(
        &self,
        request: Outgoing,
    ) -> impl Future<Output = Result<Vec<u8>, TransportError>> + Send {
        ready(request.sign())
    }

    async fn pause(&self, time: Duration) {
        std::thread::sleep(time);
    }

    fn kind(&self) -> wire::Transport {
        self.0.kind()
    }

    fn addresses(&self) -> usize {
        self.0.addresses()
    }

    fn exchange(
        &self,
        message: Vec<u8>,
        timeout: Duration,
    ) -> impl Future<Output = Result<Reply, TransportError>> + Send {
        ready(self.0.exchange(message, timeout))
    }
}

/// The client awaits nothing but its transport, so the first poll runs it to its end.
pub(crate) fn finish<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return output;
        }
    }
}
