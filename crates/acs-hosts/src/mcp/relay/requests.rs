//! The requests that await a response. Both sides number theirs from 0.

use std::collections::HashMap;
use std::fmt;

use acs_core::wire::Object;
use serde_json::{Value, json};

use super::rounds::Grant;
use crate::mcp::message::{Message, REFUSED};
use crate::mcp::recent::Recent;

const MAX_OPEN: usize = 65_536;
const MAX_ID_BYTES: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::mcp) enum Side {
    Client,
    Server,
}

/// Where the response to a request of the client's can come.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::mcp) enum Lane {
    /// Anywhere in the conversation.
    Shared,
    /// The same, on a stream that may repeat a response which the client has lost.
    Resumed,
    /// Only in this HTTP exchange. Clients that have no session may use the same ids.
    Own(u64),
}

/// What is kept of a request to judge its response.
#[derive(Clone)]
pub(super) struct Open {
    pub(super) method: String,
    /// The tool that it calls, or whose task it is about, by the name that policy knows.
    pub(super) tool: Option<String>,
    pub(super) has_cursor: bool,
    /// It is of revision 2026-07-28 or later.
    pub(super) is_modern: bool,
    pub(super) grant: Option<Grant>,
    asker: Side,
    awaits_tool_result: bool,
}

#[derive(Default)]
pub(super) struct Requests {
    open: HashMap<Key, Open>,
    answered: Recent<Key, Open>,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    asker: Side,
    exchange: Option<u64>,
    id: String,
}

impl Requests {
    pub(super) fn has_room(
        &self,
        asker: Side,
        lane: Lane,
        id: Option<&Value>,
    ) -> Result<(), String> {
        let Some(key) = id.map(|id| Key::new(asker, lane, id)) else { return Ok(()) };
        if key.id.len() > MAX_ID_BYTES {
            Err(format!("its id is longer than {MAX_ID_BYTES} bytes"))
        } else if self.open.contains_key(&key) {
            Err("an earlier request with this id has had no response".to_owned())
        } else if self.open.len() >= MAX_OPEN {
            Err(format!("{MAX_OPEN} requests await a response"))
        } else {
            Ok(())
        }
    }

    pub(super) fn open(&mut self, asker: Side, lane: Lane, id: &Value, request: Open) {
        self.open.insert(Key::new(asker, lane, id), request);
    }

    /// The ids of the requests whose response is due. A subscription has none until it ends.
    pub(super) fn awaited_by(&self, asker: Side) -> Vec<Value> {
        let open = self.open.iter();
        let due =
            open.filter(|(key, it)| key.asker == asker && it.method != "subscriptions/listen");
        due.filter_map(|(key, _)| key.id.parse().ok()).collect()
    }

    pub(super) fn close(&mut self, asker: Side, lane: Lane, id: &Value) -> Option<Open> {
        let key = Key::new(asker, lane, id);
        let Some(request) = self.open.remove(&key) else {
            return self.answered.get(&key).filter(|_| lane == Lane::Resumed).cloned();
        };
        self.answered.put(key, Open { grant: None, ..request.clone() });
        Some(request)
    }
}

impl Open {
    pub(super) fn of(asker: Side, request: &Message, tool: Option<String>) -> Self {
        let method = request.method().unwrap_or_default();
        Self {
            method: method.to_owned(),
            has_cursor: !request.at("/params/cursor").is_null(),
            is_modern: request.revision().is_some(),
            grant: None,
            asker,
            awaits_tool_result: match method {
                "tools/call" => request.at("/params/task").is_null(),
                _ => method == "tasks/result" && tool.is_some(),
            },
            tool,
        }
    }

    /// What the Guardian cannot tell from the request, or from its response, that `sender` sent.
    pub(super) fn notes(&self, sender: Side) -> Object {
        let tool = self.tool.as_deref().map(|tool| ("tool".to_owned(), tool.into()));
        tool.into_iter().chain((self.asker == Side::Server).then(|| sender.note())).collect()
    }

    /// The response that refuses it. Hosts show the model a failed result, and may hide an error.
    pub(super) fn refusal(&self, id: &Value, why: &str) -> Message {
        if !self.awaits_tool_result {
            return Message::error(id, REFUSED, why);
        }
        let members =
            [("content", json!([{"type": "text", "text": why}])), ("isError", true.into())];
        let kind = self.is_modern.then(|| ("resultType", "complete".into()));
        let result = Value::from_iter(members.into_iter().chain(kind));
        json!({"jsonrpc": "2.0", "id": id, "result": result}).into()
    }
}

impl Key {
    fn new(asker: Side, lane: Lane, id: &Value) -> Self {
        let exchange = match (asker, lane) {
            (Side::Client, Lane::Own(exchange)) => Some(exchange),
            _ => None,
        };
        Self { asker, exchange, id: id.to_string() }
    }
}

impl Side {
    /// Tells the Guardian who sent a message.
    pub(super) fn note(self) -> (String, Value) {
        ("sender".to_owned(), self.to_string().into())
    }

    pub(super) fn other(self) -> Self {
        match self {
            Self::Client => Self::Server,
            Self::Server => Self::Client,
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Client => "client",
            Self::Server => "server",
        })
    }
}
