//! One HTTP request to the server, and the judging of all that comes back.

use std::sync::Arc;

use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Method, Response};
use serde_json::Value;
use tokio::task::spawn_blocking;

use super::events::{Event, Parser};
use super::{EVENT_STREAM, Upstream, headers, unreachable};
use crate::mcp::message::{INTERNAL_ERROR, Incoming, Message, too_long};
use crate::mcp::relay::{Lane, Outcome, Relay, Side};

pub(super) struct Exchange {
    pub(super) relay: Arc<Relay>,
    pub(super) upstream: Upstream,
    pub(super) headers: HeaderMap,
    pub(super) lane: Lane,
    pub(super) limit: usize,
    /// The id of the client's request, until that is answered.
    pub(super) awaited: Option<Value>,
}

/// A response that is a stream.
pub(super) struct Events {
    response: Response,
    parser: Parser,
}

/// What a response brings.
pub(super) enum Content {
    Events(Box<Events>),
    /// The answer, judged.
    Answer(Message),
    /// A body that answers nothing, and has not been judged.
    Other(String),
}

impl Exchange {
    pub(super) async fn send(
        &self,
        method: Method,
        message: Option<Message>,
    ) -> Result<Response, String> {
        self.upstream.send(method, self.headers.clone(), message).await
    }

    /// Makes the `Mcp-` headers fit `request`, and gives that back.
    pub(super) async fn mirror(&mut self, request: Message) -> Result<Message, String> {
        let tool = definition(&self.relay, &request).await?;
        headers::mirror(&mut self.headers, &request, tool.as_ref());
        Ok(request)
    }

    pub(super) async fn read(&mut self, mut response: Response) -> Result<Content, String> {
        let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
        let kind = kind.and_then(|kind| kind.split(';').next()).unwrap_or_default().trim();
        if response.status().is_success() && kind.eq_ignore_ascii_case(EVENT_STREAM) {
            return Ok(Content::Events(Box::new(Events {
                response,
                parser: Parser::new(self.limit),
            })));
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            if body.len() + chunk.len() > self.limit {
                return Err(too_long(self.limit));
            }
            body.extend(chunk);
        }
        let incoming = Message::parse(&body);
        let answered = match &incoming {
            Ok(message) => message.id().filter(|_| message.method().is_none()),
            Err(unreadable) => unreadable.id.as_ref().filter(|_| !unreadable.has_method),
        };
        if answered.is_some()
            && answered == self.awaited.as_ref()
            && let Some(answer) = self.receive(incoming).await
        {
            return Ok(Content::Answer(answer));
        }
        Ok(Content::Other(String::from_utf8_lossy(&body).into_owned()))
    }

    /// The next event, with what the client may have of its message.
    pub(super) async fn next(&mut self, events: &mut Events) -> Option<(Event, Option<Message>)> {
        let event = loop {
            match events.parser.next() {
                Some(event) => break event,
                None => events.parser.push(&events.response.chunk().await.ok()??),
            }
        };
        let message = if event.is_too_long {
            self.fail(&too_long(self.limit)).await
        } else if event.data.is_empty() {
            None
        } else {
            match Message::parse(&event.data) {
                Err(unreadable) if unreadable.is_stray_answer() => self.fail(&unreadable.why).await,
                incoming => self.receive(incoming).await,
            }
        };
        Some((event, message))
    }

    /// The error that answers the client's request, if that is still open.
    pub(super) async fn fail(&mut self, why: &str) -> Option<Message> {
        let Some(id) = &self.awaited else {
            tracing::warn!("{why}");
            return None;
        };
        let error = Message::error(id, INTERNAL_ERROR, &format!("acs has no answer: {why}"));
        self.receive(Ok(error)).await
    }

    /// Stops waiting for the answer.
    pub(super) fn give_up(&mut self) -> impl Future<Output = ()> + use<> {
        let (relay, lane) = (Arc::clone(&self.relay), self.lane);
        let forgotten =
            self.awaited.take().map(|id| spawn_blocking(move || relay.forget(lane, &id)));
        async {
            if let Some(forgotten) = forgotten {
                forgotten.await.ok();
            }
        }
    }

    async fn receive(&mut self, incoming: Incoming) -> Option<Message> {
        let lane = self.lane;
        match with_relay(&self.relay, move |it| it.pass(Side::Server, lane, incoming)).await.ok()? {
            Outcome::Onward(message) => {
                self.awaited.take_if(|id| message.method().is_none() && message.id() == Some(id));
                Some(message)
            }
            Outcome::Back(refusal) => {
                let headers = headers::of_conversation(&self.headers);
                if let Err(why) = self.upstream.send(Method::POST, headers, Some(refusal)).await {
                    tracing::warn!("a refusal was not delivered: {why}");
                }
                None
            }
            Outcome::Dropped(_) => None,
        }
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        // Within a session, the answer may yet come on another stream.
        if matches!(self.lane, Lane::Own(_)) {
            drop(self.give_up());
        }
    }
}

/// The server's own definition of the tool that `request` calls, if headers repeat its arguments.
pub(super) async fn definition(
    relay: &Arc<Relay>,
    request: &Message,
) -> Result<Option<Value>, String> {
    match request.revision().and(request.tool()).map(str::to_owned) {
        Some(tool) => with_relay(relay, move |relay| relay.definition(&tool)).await,
        None => Ok(None),
    }
}

/// The relay blocks while the Guardian decides.
pub(super) async fn with_relay<T: Send + 'static>(
    relay: &Arc<Relay>,
    work: impl FnOnce(&Relay) -> T + Send + 'static,
) -> Result<T, String> {
    let relay = Arc::clone(relay);
    spawn_blocking(move || work(&relay)).await.map_err(|_| "the proxy crashed".to_owned())
}
