//! The async client.

use acs_core::wire::{EndReason, HookKind, Id, Method, Payload, SessionStart};
use parking_lot::Mutex;
use uuid::Uuid;

use crate::failover::send;
use crate::session::{Begun, Handshake, Ping, Stamp};
use crate::transport::Transport;
use crate::{Basis, Config, Failure, Permit, Refusal, Session};

/// One session with a Guardian. Its steps may be guarded concurrently.
///
/// ```no_run
/// # use acs_client::{Client, Config, HmacKey, transport::Http, wire::*};
/// # use serde_json::{Value, json};
/// # fn query(_: &Object) -> Value { Value::Null }
/// # async fn example(key: HmacKey, url: &str) -> Result<(), Box<dyn std::error::Error>> {
/// let client = Client::start(Config::new("support-bot", key), Http::new(url)?, SessionStart::default()).await?;
///
/// let permit = client.guard(ToolCallRequest::new("query", [("limit", json!(100))])).await?;
/// let rows = query(&permit.arguments());
/// let result = client.guard(permit.result(ExitStatus::Success, rows)).await?;
/// // Only now may the model read result.action().outputs.
///
/// client.end(EndReason::Completed).await?;
/// # Ok(()) }
/// ```
pub struct Client<T> {
    pub(crate) config: Config,
    pub(crate) transport: T,
    pub(crate) session: Mutex<Session>,
}

impl<T: Transport> Client<T> {
    /// Opens a new session and guards its start.
    pub async fn start(config: Config, transport: T, start: SessionStart) -> Result<Self, Refusal> {
        let client = Self::open(config, transport, Uuid::new_v4().into()).await?;
        client.guard(start).await.map(drop)?;
        Ok(client)
    }

    /// Makes only the handshake, for a session whose id is given, such as a subagent's. Guard a
    /// [`SessionStart`] next.
    pub async fn open(config: Config, transport: T, id: Id) -> Result<Self, Refusal> {
        let (hello, mut handshake) = Handshake::begin(&config, id, transport.kind(), Stamp::now());
        let again = |stamp| handshake.again(&config, stamp);
        let reply = send(&transport, hello, config.handshake_timeout, again).await;
        let session = handshake.finish(&config, reply).record(&config)?;
        Ok(Self::resume(config, transport, session))
    }

    /// Carries on a session from [`Client::session`].
    pub fn resume(config: Config, transport: T, session: Session) -> Self {
        Self { config, transport, session: Mutex::new(session) }
    }

    /// Asks the Guardian about an action, and gives it back only if it may be taken.
    ///
    /// Under the inspect profile, the session's start is followed by the agent's inventory, and is
    /// refused if that is.
    pub async fn guard<P: Payload>(&self, action: P) -> Result<Permit<P>, Refusal> {
        match action.method() {
            Method::Hook(HookKind::SessionStart) => {
                let permit = self.step(action).await?;
                self.tell_inventory().await.map(|()| permit)
            }
            Method::Hook(HookKind::SessionEnd) => self.step(action).await,
            _ => {
                self.tell_inventory().await?;
                self.step(action).await
            }
        }
    }

    async fn tell_inventory(&self) -> Result<(), Refusal> {
        let Some(snapshot) = self.session.lock().owed_snapshot(&self.config) else { return Ok(()) };
        if !matches!(self.step(snapshot).await?.basis, Basis::Unguarded) {
            self.session.lock().inventory_was_taken();
        }
        Ok(())
    }

    pub(crate) async fn step<P: Payload>(&self, action: P) -> Result<Permit<P>, Refusal> {
        self.step_under(&self.config, action).await
    }

    pub(crate) async fn step_under<P: Payload>(
        &self,
        config: &Config,
        action: P,
    ) -> Result<Permit<P>, Refusal> {
        let begun = self.session.lock().begin(config, action, Stamp::now());
        let settled = match begun {
            Begun::Settled(settled) => settled,
            Begun::Send(message, mut step) => {
                let timeout = step.timeout();
                let again = |stamp| step.again(config, stamp);
                let reply = send(&self.transport, message, timeout, again).await;
                self.session.lock().finish(config, step, reply)
            }
        };
        settled.record(config)
    }

    /// Ends the session, reporting how many of its steps got no decision.
    pub async fn end(self, reason: EndReason) -> Result<(), Refusal> {
        let ending = self.session.lock().ending(reason);
        self.guard(ending).await.map(drop)
    }

    /// Whether anything answers at the Guardian's address. A failure is neither recorded nor
    /// counted, and a success does not show that steps would be accepted.
    pub async fn ping(&self) -> Result<(), Box<Failure>> {
        let (message, mut ping) = Ping::begin(&self.config, Stamp::now());
        let again = |stamp| ping.again(&self.config, stamp);
        let reply = send(&self.transport, message, self.config.handshake_timeout, again).await;
        ping.finish(reply)
    }

    /// The offered methods that the Guardian does not look at. Their steps pass unasked.
    pub fn unevaluated(&self) -> Vec<Method> {
        self.session.lock().unevaluated(&self.config)
    }

    /// The session as it stands, to inspect or to store.
    pub fn session(&self) -> Session {
        self.session.lock().snapshot()
    }
}
