//! The proxy as the server's HTTP client, for a client on its own standard input and output.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use acs_core::wire::EndReason;
use futures_util::future::{Either, ready};
use parking_lot::Mutex;
use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Method, Response, StatusCode};
use tokio::sync::{Notify, mpsc};
use tokio::task::{AbortHandle, JoinSet, spawn_blocking};
use tokio::time::{sleep, timeout};

use super::Upstream;
use super::annotations::drop_unsound_tools;
use super::exchange::{Content, Exchange};
use super::headers::{LAST_EVENT, METHOD, REVISION, SESSION};
use crate::mcp::message::Message;
use crate::mcp::relay::{Lane, Outcome, Relay, Side};
use crate::mcp::stdio::{GRACE, lines};
use crate::mcp::{Proxy, run, stop_signal};

/// Between a stream's end and its resumption, unless the server says otherwise.
const RETRY: Duration = Duration::from_secs(1);
const MIN_RETRY: Duration = Duration::from_millis(50);
const EXPIRED: &str = "the server has ended the session, so the client must connect again";

struct Bridge {
    relay: Arc<Relay>,
    upstream: Upstream,
    limit: usize,
    /// The session and the revision, once `initialize` has settled them.
    session: Mutex<HeaderMap>,
    expired: Notify,
}

impl Proxy {
    /// Relays between `upstream` and this process's standard input and output. It fails if the
    /// server ends the session, since a client on stdio can only reconnect by starting anew.
    pub fn bridge(self, upstream: Upstream) -> io::Result<()> {
        let bridge = Arc::new(Bridge {
            limit: self.max_message_bytes,
            relay: Relay::new(&Arc::new(self), upstream.origin()),
            upstream,
            session: Mutex::default(),
            expired: Notify::new(),
        });
        let outcome = run(async {
            let stopped = stop_signal()?;
            let (permitted, queue) = mpsc::channel(1);
            let reader = Arc::clone(&bridge);
            thread::Builder::new().spawn(move || reader.read_client(&permitted))?;
            tokio::select! {
                () = bridge.forward(queue) => {}
                () = async { lines::hang_up().await; sleep(GRACE).await } => {}
                () = stopped => {}
                () = bridge.expired.notified() => return Err(io::Error::other(EXPIRED)),
            }
            let exchange = bridge.exchange(None);
            if exchange.headers.contains_key(SESSION) {
                timeout(GRACE, exchange.send(Method::DELETE, None)).await.ok();
            }
            Ok(())
        });
        bridge.relay.end(if outcome.is_ok() { EndReason::Completed } else { EndReason::Error });
        outcome
    }
}

impl Bridge {
    fn read_client(&self, permitted: &mpsc::Sender<Message>) -> Option<()> {
        for incoming in
            self.relay.attribute(Side::Client, lines::read(io::stdin().lock(), self.limit))
        {
            let back = match self.relay.pass(Side::Client, Lane::Shared, incoming) {
                Outcome::Onward(message) => {
                    permitted.blocking_send(message).ok()?;
                    self.relay.notice()
                }
                Outcome::Back(refusal) => Some(refusal),
                Outcome::Dropped(_) => None,
            };
            back.map(|message| lines::write(io::stdout().lock(), message)).transpose().ok()?;
        }
        Some(())
    }

    /// Requests run side by side. Everything else keeps its order.
    async fn forward(self: &Arc<Self>, mut queue: mpsc::Receiver<Message>) {
        let (mut requests, mut listening) = (JoinSet::new(), JoinSet::new());
        let mut cancellable = HashMap::<String, AbortHandle>::new();
        while let Some(message) = queue.recv().await {
            while let Some(done) = requests.try_join_next() {
                done.ok().map(|id| cancellable.remove(&id));
            }
            let method = message.method().unwrap_or_default().to_owned();
            if method == "notifications/cancelled" {
                let request = cancellable.remove(&message.at("/params/requestId").to_string());
                request.inspect(AbortHandle::abort);
                // Without a handshake, closing the request's stream is the only way to cancel.
                if !self.session.lock().contains_key(REVISION) {
                    continue;
                }
            }
            let (bridge, id) = (Arc::clone(self), message.request_id().map(ToString::to_string));
            let posted = Arc::clone(self).post(message);
            let Some(id) = id else {
                let (exchange, response) = posted.await;
                // A stream in reply would hold up the queue, and no revision allows one.
                if !is_success(&response) {
                    bridge.follow(exchange, response).await;
                }
                if method == "notifications/initialized" {
                    listening.abort_all();
                    listening.spawn(bridge.listen());
                }
                continue;
            };
            let posted = match method.as_str() {
                // Whatever comes next needs the session's id.
                "initialize" => Either::Left(ready(posted.await)),
                _ => Either::Right(posted),
            };
            let key = id.clone();
            let request = requests.spawn(async move {
                let (exchange, response) = posted.await;
                bridge.follow(exchange, response).await;
                key
            });
            cancellable.insert(id, request);
        }
        timeout(GRACE, async { while requests.join_next().await.is_some() {} }).await.ok();
    }

    fn exchange(&self, message: Option<&Message>) -> Exchange {
        Exchange {
            relay: Arc::clone(&self.relay),
            upstream: self.upstream.clone(),
            headers: self.session.lock().clone(),
            lane: Lane::Shared,
            limit: self.limit,
            awaited: message.and_then(Message::request_id).cloned(),
        }
    }

    async fn post(self: Arc<Self>, message: Message) -> (Exchange, Result<Response, String>) {
        let is_opening = message.method() == Some("initialize");
        if is_opening {
            self.session.lock().clear();
        }
        let mut exchange = self.exchange(Some(&message));
        let response = async {
            let message = exchange.mirror(message).await?;
            exchange.send(Method::POST, Some(message)).await
        };
        let response = response.await;
        let session = response.as_ref().ok().and_then(|it| it.headers().get(SESSION));
        if let Some(session) = session.filter(|_| is_opening) {
            self.session.lock().insert(SESSION, session.clone());
            exchange.headers.insert(SESSION, session.clone());
        }
        (exchange, response)
    }

    /// Takes what the server says unasked, if it has such a stream.
    async fn listen(self: Arc<Self>) {
        let exchange = self.exchange(None);
        let response = exchange.send(Method::GET, None).await;
        // Some servers have no route for it, and answer 404 although the session lives.
        if is_success(&response) {
            self.follow(exchange, response).await;
        }
    }

    /// Gives the client all that a response brings, and resumes a stream that ends too soon.
    async fn follow(&self, mut exchange: Exchange, mut response: Result<Response, String>) {
        let (is_request, mut retry) = (exchange.awaited.is_some(), RETRY);
        let mut has_expired = false;
        let why = loop {
            let (status, content) = match response {
                Ok(response) => (response.status(), exchange.read(response).await),
                Err(why) => break Some(why),
            };
            has_expired = status == StatusCode::NOT_FOUND && exchange.headers.contains_key(SESSION);
            let mut events = match content {
                Ok(Content::Events(events)) => events,
                Ok(Content::Answer(answer)) => {
                    self.deliver(&exchange, answer).await;
                    break None;
                }
                Ok(Content::Other(_)) if has_expired => break Some(EXPIRED.to_owned()),
                Ok(Content::Other(_)) if !is_request && status.is_success() => break None,
                // Only an answer is judged, and the body may hold a secret.
                Ok(Content::Other(_)) if !is_request => break Some(format!("HTTP {status}")),
                Ok(Content::Other(text)) => break Some(format!("HTTP {status}: {text}")),
                Err(why) => break Some(why),
            };
            while let Some((event, message)) = exchange.next(&mut events).await {
                retry = event.retry_ms.map_or(retry, Duration::from_millis);
                if let Some(id) = event.id.and_then(|id| HeaderValue::try_from(id).ok()) {
                    exchange.headers.insert(LAST_EVENT, id);
                }
                if let Some(message) = message {
                    self.deliver(&exchange, message).await;
                }
                if is_request && exchange.awaited.is_none() {
                    return;
                }
            }
            // Since 2026-07-28, which has this header, no stream is resumed.
            let can_resume =
                exchange.headers.contains_key(LAST_EVENT) && !exchange.headers.contains_key(METHOD);
            if is_request && !can_resume {
                break Some("the server closed the stream".to_owned());
            }
            sleep(retry.max(MIN_RETRY)).await;
            response = exchange.send(Method::GET, None).await;
        };
        if let Some(why) = why
            && let Some(error) = exchange.fail(&why).await
        {
            self.deliver(&exchange, error).await;
        }
        if has_expired {
            self.expired.notify_one();
        }
    }

    async fn deliver(&self, exchange: &Exchange, mut message: Message) {
        if exchange.headers.get(METHOD).is_some_and(|method| method == "tools/list") {
            drop_unsound_tools(&mut message);
        }
        let revision = message.at("/result/protocolVersion").as_str();
        if let Some(revision) = revision.and_then(|it| HeaderValue::try_from(it).ok()) {
            self.session.lock().entry(REVISION).or_insert(revision);
        }
        // A client that has gone also closes the input, which ends the proxy.
        spawn_blocking(|| lines::write(io::stdout().lock(), message)).await.ok();
    }
}

fn is_success(response: &Result<Response, String>) -> bool {
    response.as_ref().is_ok_and(|response| response.status().is_success())
}
