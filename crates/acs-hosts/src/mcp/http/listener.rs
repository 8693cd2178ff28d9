//! The proxy as an HTTP endpoint. Statuses and headers pass through, so sessions, resumption and
//! credentials stay a matter between the client and the server.

use std::convert::Infallible;
use std::io;
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use acs_core::uri::is_loopback;
use acs_core::wire::{EndReason, Hash};
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::response::{IntoResponse as _, Response};
use axum::routing::get;
use axum::serve::ListenerExt as _;
use parking_lot::Mutex;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HOST, HeaderMap, HeaderValue, ORIGIN};
use reqwest::{Method, StatusCode, Url};
use serde_json::Value;

use super::exchange::{Content, Exchange, definition, with_relay};
use super::headers::{self, LAST_EVENT, SESSION};
use super::{EVENT_STREAM, JSON, Upstream, events};
use crate::mcp::message::{INTERNAL_ERROR, INVALID_REQUEST, Message, too_long};
use crate::mcp::recent::Recent;
use crate::mcp::relay::{Lane, Outcome, Relay, Side};
use crate::mcp::{Proxy, run, stop_signal};

const HEADER_MISMATCH: i64 = -32020;

struct Listener {
    proxy: Arc<Proxy>,
    upstream: Upstream,
    is_on_loopback: bool,
    relays: Mutex<Recent<Conversation, Arc<Relay>>>,
    exchanges: AtomicU64,
}

/// What requests have in common when they share a session with the Guardian.
#[derive(Clone, PartialEq)]
enum Conversation {
    Session(HeaderValue),
    /// There is no MCP session, and this is the hash of the credential.
    Caller(Hash),
}

impl Proxy {
    /// Serves `upstream` to HTTP clients, at `/mcp` and at `/`.
    pub fn listen(self, upstream: Upstream, socket: TcpListener) -> io::Result<()> {
        let listener = Arc::new(Listener {
            proxy: Arc::new(self),
            upstream,
            is_on_loopback: socket.local_addr()?.ip().is_loopback(),
            relays: Mutex::default(),
            exchanges: AtomicU64::new(0),
        });
        let endpoint = get(handle).post(handle).delete(handle);
        let routes = axum::Router::new().route("/mcp", endpoint.clone()).route("/", endpoint);
        let routes = routes.with_state(Arc::clone(&listener));
        socket.set_nonblocking(true)?;
        let served = run(async {
            let stopped = stop_signal()?;
            tracing::info!("listening on http://{}/mcp", socket.local_addr()?);
            let socket = tokio::net::TcpListener::from_std(socket)?
                .tap_io(|connection| drop(connection.set_nodelay(true)));
            tokio::select! {
                served = axum::serve(socket, routes).into_future() => served,
                () = stopped => Ok(()),
            }
        });
        let relays = std::mem::take(&mut *listener.relays.lock());
        relays.into_values().for_each(|relay| relay.end(EndReason::Cancelled));
        served
    }
}

async fn handle(State(listener): State<Arc<Listener>>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let refuse =
        |status, why: &str| answer(status, Message::error(&Value::Null, INVALID_REQUEST, why));
    if !listener.admits(&parts.headers) {
        return refuse(StatusCode::FORBIDDEN, "acs takes no request from another origin or host");
    }
    let limit = listener.proxy.max_message_bytes;
    let Ok(body) = to_bytes(body, limit).await else {
        return refuse(StatusCode::PAYLOAD_TOO_LARGE, &too_long(limit));
    };
    let body = (parts.method == Method::POST).then_some(&*body);
    listener.relay(parts.method, headers::end_to_end(&parts.headers), body).await.unwrap_or_else(
        |why| answer(StatusCode::BAD_GATEWAY, Message::error(&Value::Null, INTERNAL_ERROR, &why)),
    )
}

impl Listener {
    /// A web page must not reach the proxy, not even under a name that it points at this machine.
    fn admits(&self, headers: &HeaderMap) -> bool {
        let is_local = |scheme: &str, value: &HeaderValue| {
            let url =
                value.to_str().ok().and_then(|text| Url::parse(&format!("{scheme}{text}")).ok());
            url.is_some_and(|url| url.host_str().is_some_and(is_loopback))
        };
        headers.get(ORIGIN).is_none_or(|origin| is_local("", origin))
            && (!self.is_on_loopback
                || headers.get(HOST).is_some_and(|host| is_local("http://", host)))
    }

    async fn relay(
        &self,
        method: Method,
        headers: HeaderMap,
        body: Option<&[u8]>,
    ) -> Result<Response, String> {
        let incoming = body.map(Message::parse);
        let readable = incoming.as_ref().and_then(|incoming| incoming.as_ref().ok());
        let conversation = Conversation::of(&headers);
        let is_opening = readable.is_some_and(|message| message.method() == Some("initialize"));
        let relay = if is_opening { self.new_relay() } else { self.relay_of(&conversation) };
        if let Some(message) = readable {
            let tool = match headers::has_arguments(&headers) {
                true => definition(&relay, message).await?,
                false => None,
            };
            if let Some(header) = headers::contradiction(&headers, message, tool.as_ref()) {
                let why = format!("the header {header} does not match the body");
                let error = Message::error(message.at("/id"), HEADER_MISMATCH, &why);
                return Ok(answer(StatusCode::BAD_REQUEST, error));
            }
        }
        let is_readable = readable.is_some();
        let mut exchange = Exchange {
            relay,
            upstream: self.upstream.clone(),
            lane: match conversation {
                Conversation::Caller(_) => {
                    Lane::Own(self.exchanges.fetch_add(1, Ordering::Relaxed))
                }
                Conversation::Session(_) if headers.contains_key(LAST_EVENT) => Lane::Resumed,
                Conversation::Session(_) => Lane::Shared,
            },
            headers,
            limit: self.proxy.max_message_bytes,
            awaited: None,
        };
        let mut sent = None;
        if let Some(incoming) = incoming {
            let lane = exchange.lane;
            match with_relay(&exchange.relay, move |it| it.pass(Side::Client, lane, incoming))
                .await?
            {
                Outcome::Onward(message) => {
                    exchange.awaited = message.request_id().cloned();
                    sent = Some(match message.is_edited() {
                        true => exchange.mirror(message).await?,
                        false => message,
                    });
                }
                Outcome::Back(refusal) if is_readable => {
                    return Ok(answer(StatusCode::OK, refusal));
                }
                Outcome::Back(error) => return Ok(answer(StatusCode::BAD_REQUEST, error)),
                Outcome::Dropped(why) => {
                    let error = Message::error(&Value::Null, INVALID_REQUEST, &why);
                    return Ok(answer(StatusCode::BAD_REQUEST, error));
                }
            }
        }
        let response = match exchange.send(method.clone(), sent).await {
            Ok(response) => response,
            Err(why) => return failure(exchange, why).await,
        };
        let status = response.status();
        if is_opening {
            let session = response.headers().get(SESSION).cloned();
            if let Some(session) = &session {
                exchange.headers.insert(SESSION, session.clone());
            }
            self.keep(session.map_or(conversation, Conversation::Session), &exchange.relay);
        } else if matches!(conversation, Conversation::Session(_))
            && (status == StatusCode::NOT_FOUND
                || (method == Method::DELETE && status.is_success()))
        {
            self.relays.lock().take(&conversation);
        }
        pass_back(exchange, response).await
    }

    fn new_relay(&self) -> Arc<Relay> {
        Relay::new(&self.proxy, self.upstream.origin())
    }

    fn relay_of(&self, conversation: &Conversation) -> Arc<Relay> {
        let mut relays = self.relays.lock();
        let relay = relays.take(conversation).unwrap_or_else(|| self.new_relay());
        relays.put(conversation.clone(), Arc::clone(&relay));
        relay
    }

    /// A caller's earlier relay stays, and with it their approvals, halts and taint.
    fn keep(&self, conversation: Conversation, relay: &Arc<Relay>) {
        let mut relays = self.relays.lock();
        let kept = relays.take(&conversation).unwrap_or_else(|| Arc::clone(relay));
        relays.put(conversation, kept);
    }
}

impl Conversation {
    fn of(headers: &HeaderMap) -> Self {
        let credential = headers.get(AUTHORIZATION).map(HeaderValue::as_bytes).unwrap_or_default();
        headers
            .get(SESSION)
            .cloned()
            .map_or_else(|| Self::Caller(Hash::of(credential)), Self::Session)
    }
}

async fn pass_back(
    mut exchange: Exchange,
    response: reqwest::Response,
) -> Result<Response, String> {
    let (status, headers) = (response.status(), headers::end_to_end(response.headers()));
    let kind = response.headers().get(CONTENT_TYPE).cloned();
    let (kind, body) = match exchange.read(response).await {
        Err(why) => return failure(exchange, why).await,
        Ok(Content::Answer(answer)) => {
            (Some(HeaderValue::from_static(JSON)), answer.into_text().into())
        }
        Ok(Content::Events(events)) => {
            let stream = futures_util::stream::unfold((exchange, events), |mut open| async {
                let (event, message) = open.0.next(&mut open.1).await?;
                let text = events::write(&event, message.map(Message::into_text));
                Some((Ok::<_, Infallible>(text), open))
            });
            (Some(HeaderValue::from_static(EVENT_STREAM)), Body::from_stream(stream))
        }
        Ok(Content::Other(_)) if status.is_success() && exchange.awaited.is_some() => {
            return failure(exchange, "the server's reply does not answer the request".into())
                .await;
        }
        // A client would read it as a message.
        Ok(Content::Other(_)) if status.is_success() => (None, Body::empty()),
        Ok(Content::Other(text)) => {
            exchange.give_up().await;
            let judge =
                move |relay: &Relay| if text.is_empty() { text } else { relay.complaint(&text) };
            (kind, with_relay(&exchange.relay, judge).await?.into())
        }
    };
    let mut response = (status, headers, body).into_response();
    response.headers_mut().extend(kind.map(|kind| (CONTENT_TYPE, kind)));
    Ok(response)
}

async fn failure(mut exchange: Exchange, why: String) -> Result<Response, String> {
    exchange.fail(&why).await.map(|error| answer(StatusCode::OK, error)).ok_or(why)
}

fn answer(status: StatusCode, message: Message) -> Response {
    (status, [(CONTENT_TYPE, JSON)], message.into_text()).into_response()
}
