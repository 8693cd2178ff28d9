//! What becomes of each message, in either direction.

mod copies;
mod removed;
mod requests;
mod rounds;
mod tasks;
mod wrapping;

use std::sync::Arc;

use acs_client::Refusal;
use acs_core::wire::{EndReason, Object, WrappedMcp};
use parking_lot::Mutex;
use serde_json::{Value, json};

pub(super) use self::requests::{Lane, Side};
use self::requests::{Open, Requests};
use self::rounds::Grant;
use self::tasks::Tasks;
pub(super) use self::wrapping::METHODS;
use super::Proxy;
use super::guard::{Guard, Leave, Objection};
use super::message::{INTERNAL_ERROR, INVALID_REQUEST, Incoming, Message};
use super::recent::Recent;
use super::tools::{Origin, Tools};
use super::unreadable::Unreadable;
use crate::handover::Handover;

/// One conversation between a client and a server. Its messages are judged one at a time.
pub(super) struct Relay(Mutex<State>);

struct State {
    guard: Guard,
    handover: Handover,
    tools: Tools,
    requests: Requests,
    tasks: Tasks,
    grants: rounds::Grants,
    /// A changed definition has been approved, and the client still has the old one.
    is_listing_stale: bool,
    /// The handshake lets the client be told so.
    may_announce_changes: bool,
}

pub(super) enum Outcome {
    /// Give this to the other side.
    Onward(Message),
    /// Give this to the sender.
    Back(Message),
    /// Nobody waits for it. The reason has been logged.
    Dropped(String),
}

impl Relay {
    pub(super) fn new(proxy: &Arc<Proxy>, origin: Origin) -> Arc<Self> {
        Arc::new(Self(Mutex::new(State {
            guard: Guard::new(Arc::clone(proxy)),
            handover: Handover::within(&proxy.hooks_folder),
            tasks: Tasks::within(origin.folder(proxy).join("tasks")),
            tools: Tools::new(proxy, origin),
            requests: Requests::default(),
            grants: Recent::default(),
            is_listing_stale: false,
            may_announce_changes: false,
        })))
    }

    /// Blocks until the Guardian has answered.
    pub(super) fn pass(&self, from: Side, lane: Lane, incoming: Incoming) -> Outcome {
        let mut state = self.0.lock();
        match incoming {
            Ok(message) if message.method().is_some() => state.request(from, lane, message),
            Ok(message) => state.response(from, lane, message),
            Err(Unreadable { why, id, has_method, .. }) => {
                let why = Objection::Proxy(why).explain();
                match (id, has_method, from) {
                    (Some(id), true, _) => {
                        Outcome::Back(Message::error(&id, INVALID_REQUEST, &why))
                    }
                    (Some(id), false, _) => {
                        state.response(from, lane, Message::error(&id, INTERNAL_ERROR, &why))
                    }
                    (None, false, Side::Client) => {
                        Outcome::Back(Message::error(&Value::Null, INVALID_REQUEST, &why))
                    }
                    (None, ..) => dropped(from, why),
                }
            }
        }
    }

    /// The `messages` from one side. An unreadable answer that has no id is taken for the answer to
    /// every open request, since one of them would wait for ever.
    pub(super) fn attribute(
        &self,
        from: Side,
        messages: impl Iterator<Item = Incoming>,
    ) -> impl Iterator<Item = Incoming> {
        messages.flat_map(move |incoming| {
            let mut answers = Vec::new();
            if let Some(stray) = incoming.as_ref().err().filter(|it| it.is_stray_answer()) {
                let why = format!(
                    "an answer, which may be to this request, is unreadable: {}",
                    stray.why
                );
                let why = Objection::Proxy(why).explain();
                let ids = self.0.lock().requests.awaited_by(from.other());
                answers.extend(ids.iter().map(|id| Ok(Message::error(id, INTERNAL_ERROR, &why))));
            }
            std::iter::once(incoming).chain(answers)
        })
    }

    /// What the client may be shown of an error that is not JSON-RPC, such as an HTTP error page.
    pub(super) fn complaint(&self, text: &str) -> String {
        let mut error = Message::error(&0.into(), INTERNAL_ERROR, text);
        match self.0.lock().judge(wrapping::OTHER, &mut error, Object::new()) {
            Ok(()) => error.at("/error/message").as_str().unwrap_or_default().to_owned(),
            Err(objection) => objection.explain(),
        }
    }

    /// The notification that has the client list the tools again, if it should.
    pub(super) fn notice(&self) -> Option<Message> {
        std::mem::take(&mut self.0.lock().is_listing_stale)
            .then(|| json!({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}).into())
    }

    /// Stops waiting for the answer to a request of the client's.
    pub(super) fn forget(&self, lane: Lane, id: &Value) {
        self.0.lock().requests.close(Side::Client, lane, id);
    }

    /// The server's own definition of a tool.
    pub(super) fn definition(&self, tool: &str) -> Option<Value> {
        self.0.lock().tools.offered(tool).cloned()
    }

    pub(super) fn end(&self, reason: EndReason) {
        self.0.lock().guard.end(reason);
    }
}

impl State {
    /// A request, or a notification.
    fn request(&mut self, from: Side, lane: Lane, mut message: Message) -> Outcome {
        if self.guard.revision.is_none() {
            let asked = message.revision().or(message.at("/params/protocolVersion").as_str());
            self.guard.revision = asked.map(str::to_owned);
        }
        let tool = message.tool().map(|tool| self.tools.judged_name(tool));
        let tool = tool.or_else(|| self.tasks.tool(message.at("/params/taskId").as_str()?));
        let mut open = Open::of(from, &message, tool);
        let id = message.id().cloned();
        let judged = (self.requests.has_room(from, lane, id.as_ref()).map_err(Objection::Proxy))
            .and_then(|()| self.judge_request(from, &mut message, &open));
        match (judged, id) {
            (Ok(grant), Some(id)) => {
                open.grant = grant;
                self.requests.open(from, lane, &id, open);
            }
            (Ok(_), None) if open.method == "notifications/cancelled" => {
                self.requests.close(from, lane, message.at("/params/requestId"));
            }
            (Ok(_), None) => {}
            (Err(why), Some(id)) => return Outcome::Back(open.refusal(&id, &why.explain())),
            (Err(why), None) => return dropped(from, why.explain()),
        }
        Outcome::Onward(message)
    }

    fn judge_request(
        &mut self,
        from: Side,
        request: &mut Message,
        open: &Open,
    ) -> Result<Option<Grant>, Objection> {
        self.judge_inputs(request, "/params")?;
        let tool = request.tool().map(str::to_owned);
        if tool.is_some() {
            self.report()?;
        }
        let change = tool.as_deref().and_then(|tool| self.tools.change(tool));
        let mut notes = open.notes(from);
        notes.extend(change.clone().map(|change| ("definition".to_owned(), change)));
        let settled = self.granted(request).or_else(|| self.take_handover(from, request));
        // Nobody has been shown this definition, whatever they said of another.
        let mut settled = settled.filter(|_| change.is_none()).unwrap_or_default();
        let leave = self.consult(&open.method, request, notes, &settled)?;
        let offered = change.as_ref().and_then(|it| it.get("offered")).filter(|_| leave.is_decided);
        if let Some((tool, offered)) = tool.zip(offered) {
            self.tools.accept(&tool, offered)?;
            // Since 2026-07-28 a client takes notifications only on a subscription.
            self.is_listing_stale |= self.may_announce_changes && !open.is_modern;
        }
        self.spend_grant(request);
        if !rounds::has_answers(request) {
            settled.extend(leave.approved);
        }
        let grant = Grant::of(request, settled);
        wrapping::edit(request, leave.edit)?;
        Ok(grant)
    }

    /// The rules that were answered when a hook saw `request`, which this uses up.
    fn take_handover(&self, from: Side, request: &Message) -> Option<Vec<String>> {
        let take = |tool, arguments: &Value| {
            self.handover.take(
                self.tools.given_name(),
                tool,
                arguments.as_object(),
                request.call_id(),
            )
        };
        match request.method().filter(|_| from == Side::Client)? {
            "resources/read" => {
                take(WrappedMcp::RESOURCE_READER, &json!({"uri": request.at("/params/uri")}))
            }
            _ => take(request.tool()?, request.at("/params/arguments")),
        }
    }

    fn response(&mut self, from: Side, lane: Lane, mut message: Message) -> Outcome {
        let id = message.id().cloned().unwrap_or_default();
        // Passed on, it might be taken for the answer to a request that it was not judged under.
        let Some(open) = self.requests.close(from.other(), lane, &id) else {
            return dropped(from, "It answers no open request.".to_owned());
        };
        Outcome::Onward(match self.judge_response(from, &mut message, &open) {
            Ok(()) => message,
            Err(why) => {
                let why = why.explain();
                open.refusal(&id, &format!("The request was answered, but that is withheld: {why}"))
            }
        })
    }

    fn judge_response(
        &mut self,
        from: Side,
        response: &mut Message,
        open: &Open,
    ) -> Result<(), Objection> {
        self.judge_inputs(response, "/result")?;
        self.judge(&open.method, response, open.notes(from))?;
        self.await_next_round(response, open);
        if open.method == "initialize" {
            let declared = response.at("/result/capabilities/tools/listChanged");
            self.may_announce_changes = declared.as_bool() == Some(true);
        }
        let task = response.at("/result/task/taskId").as_str();
        if let ("tools/call", Some(tool), Some(task)) =
            (open.method.as_str(), &open.tool, task.or(response.at("/result/taskId").as_str()))
        {
            self.tasks.put(task, tool)?;
        }
        if matches!(open.method.as_str(), "initialize" | "server/discover" | "tools/list")
            && response.at("/result").is_object()
        {
            self.tools.introduce(response);
            if open.method == "tools/list" {
                self.tools.list(response, !open.has_cursor)?;
            }
            self.report()?;
        }
        Ok(())
    }

    fn report(&mut self) -> Result<(), Objection> {
        self.tools.news().map_or(Ok(()), |components| self.guard.report(components))
    }

    /// Puts a message to the Guardian, and makes its edits.
    fn judge(
        &mut self,
        method: &str,
        message: &mut Message,
        notes: Object,
    ) -> Result<(), Objection> {
        let leave = self.consult(method, message, notes, &[])?;
        Ok(wrapping::edit(message, leave.edit)?)
    }

    /// `settled` are the rules that a person has already answered for this very request.
    fn consult(
        &mut self,
        method: &str,
        message: &Message,
        notes: Object,
        settled: &[String],
    ) -> Result<Leave, Objection> {
        if !settled.is_empty() {
            let mut notes = notes.clone();
            notes.insert("settled".to_owned(), settled.into());
            match self.guard.judge(&wrapping::wrap(method, message, notes)?, settled) {
                // Any other question must wait at the Guardian, where an approver can find it.
                Err(Objection::Guardian(Refusal::NeedsApproval(_))) => {}
                outcome => return outcome,
            }
        }
        self.guard.judge(&wrapping::wrap(method, message, notes)?, &[])
    }
}

fn dropped(from: Side, why: String) -> Outcome {
    tracing::warn!("a message from the {from} is dropped. {}", acs_core::text::printable(&why));
    Outcome::Dropped(why)
}
