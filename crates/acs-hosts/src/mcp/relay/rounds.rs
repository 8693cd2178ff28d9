//! Requests of several rounds. Since 2026-07-28 a server puts its own requests in a result, and the
//! client sends its request again with the answers.

use acs_core::json::{canonical, pointer_token};
use acs_core::wire::{Hash, Object};
use serde_json::{Value, json};

use super::State;
use super::requests::{Open, Side};
use crate::mcp::guard::Objection;
use crate::mcp::message::Message;
use crate::mcp::recent::Recent;

/// What a request may change from round to round.
const OF_ONE_ROUND: [&str; 3] = ["_meta", "inputResponses", "requestState"];

/// Approved requests whose next round is due, by what they asked and the server's `requestState`.
pub(super) type Grants = Recent<(Hash, Value), Grant>;

/// An approval, which lasts for all the rounds of its request. Each round is still judged.
#[derive(Clone)]
pub(super) struct Grant {
    asked: Hash,
    /// The rules that a person has answered.
    rules: Vec<String>,
}

impl Grant {
    /// `request` must be as its sender wrote it.
    pub(super) fn of(request: &Message, rules: Vec<String>) -> Option<Self> {
        (!rules.is_empty()).then(|| Self { asked: asked(request), rules })
    }
}

impl State {
    /// Judges the requests and answers within a message as if each had been sent alone, so that a
    /// rule on sampling or elicitation holds in every revision.
    pub(super) fn judge_inputs(
        &mut self,
        message: &mut Message,
        place: &str,
    ) -> Result<(), Objection> {
        let members = |name: &'static str| {
            let all = message.at(place).get(name).and_then(Value::as_object).cloned();
            all.into_iter().flatten().map(move |(key, value)| {
                (format!("{place}/{name}/{}", pointer_token(&key)), format!("input:{key}"), value)
            })
        };
        let (requests, responses) = (members("inputRequests"), members("inputResponses"));
        for (pointer, id, request) in requests {
            let (Some(method), params) =
                (request.get("method").and_then(Value::as_str), request.get("params"))
            else {
                return Err("a request for input has no method".to_owned().into());
            };
            let mut alone =
                json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).into();
            self.judge(method, &mut alone, Object::from_iter([Side::Server.note()]))?;
            message.set(&format!("{pointer}/params"), alone.at("/params").clone());
        }
        for (pointer, id, result) in responses {
            let method = match (result.get("action"), result.get("roots")) {
                (Some(_), _) => "elicitation/create",
                (None, Some(_)) => "roots/list",
                (None, None) => "sampling/createMessage",
            };
            let mut alone = json!({"jsonrpc": "2.0", "id": id, "result": result}).into();
            self.judge(method, &mut alone, Object::new())?;
            message.set(&pointer, alone.at("/result").clone());
        }
        Ok(())
    }

    /// Lets an approved request come once more, if its response asks for that.
    pub(super) fn await_next_round(&mut self, response: &Message, request: &Open) {
        let is_unfinished = response.at("/result/resultType") == "input_required";
        if let Some(grant) = request.grant.clone().filter(|_| is_unfinished) {
            self.grants.put((grant.asked, response.at("/result/requestState").clone()), grant);
        }
    }

    /// The rules that were answered for an earlier round of `request`.
    pub(super) fn granted(&self, request: &Message) -> Option<Vec<String>> {
        self.grants.get(&round_of(request)?).map(|grant| grant.rules.clone())
    }

    /// Uses up the grant of a round that passes. One that is refused may come again.
    pub(super) fn spend_grant(&mut self, request: &Message) {
        if let Some(round) = round_of(request) {
            self.grants.take(&round);
        }
    }
}

/// Whether a request brings answers. What is approved of those says nothing of the next round's.
pub(super) fn has_answers(request: &Message) -> bool {
    !request.at("/params/inputResponses").is_null()
}

/// What a request's grant is kept under, unless this is its first round.
fn round_of(request: &Message) -> Option<(Hash, Value)> {
    let state = request.at("/params/requestState");
    (!state.is_null() || has_answers(request)).then(|| (asked(request), state.clone()))
}

/// A request, less what belongs to one round.
fn asked(request: &Message) -> Hash {
    let params = request.at("/params").as_object().into_iter().flatten();
    let lasting = params.filter(|(name, _)| !OF_ONE_ROUND.contains(&name.as_str()));
    let lasting: Object = lasting.map(|(name, value)| (name.clone(), value.clone())).collect();
    Hash::of(canonical(&json!([request.method(), lasting])).as_ref())
}
