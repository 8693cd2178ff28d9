//! Requests of several rounds. Since 2026-07-28 a server puts its own requests in a result, and the
//! client sends its request again with the answers.

use acs_core::json::{canonical, pointer_token};
use acs_core::wire::{Hash, Object};
use serde_json::{Value, json};

use super::requests::Open;
use super::{State, wrapping};
use crate::mcp::guard::Objection;
use crate::mcp::message::Message;
use crate::mcp::recent::Recent;

/// What a request may change from round to round.
const OF_ONE_ROUND: [&str; 3] = ["_meta", "inputResponses", "requestState"];

/// Approved requests whose next round is due, by what they asked and the server's `requestState`.
pub(super) type Grants = Recent<(Hash, Value), Grant>;

/// A request as its sender wrote it, less what belongs to one round.
pub(super) struct Asked(Hash);

/// An approval, which lasts for all the rounds of its request.
#[derive(Clone)]
pub(super) struct Grant {
    asked: Hash,
    /// With the Guardian's edits.
    arguments: Value,
}

impl Asked {
    pub(super) fn of(request: &Message) -> Self {
        let params = request.at("/params").as_object().into_iter().flatten();
        let lasting = params.filter(|(name, _)| !OF_ONE_ROUND.contains(&name.as_str()));
        let lasting: Object = lasting.map(|(name, value)| (name.clone(), value.clone())).collect();
        Self(Hash::of(canonical(&json!([request.method(), lasting])).as_ref()))
    }

    pub(super) fn granted_as(self, permitted: &Message) -> Grant {
        Grant { asked: self.0, arguments: permitted.at("/params/arguments").clone() }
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
        let members = |name: &str| {
            let all = message.at(place).get(name).and_then(Value::as_object).cloned();
            let pointer = format!("{place}/{name}");
            all.into_iter().flatten().map(move |(key, value)| {
                (format!("{pointer}/{}", pointer_token(&key)), format!("input:{key}"), value)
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
            self.judge(method, &mut alone, Object::new())?;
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

    /// Takes the next round of an approved request, whose approver is not asked again.
    pub(super) fn continue_approved(
        &mut self,
        request: &mut Message,
        asked: &Asked,
    ) -> Result<Option<Grant>, Objection> {
        let state = request.at("/params/requestState").clone();
        let is_later_round = !state.is_null() || !request.at("/params/inputResponses").is_null();
        let grant = is_later_round.then(|| self.grants.take(&(asked.0, state))).flatten();
        let Some(grant) = grant else { return Ok(None) };
        // The record still shows it, and a halt still stops it.
        let notes = Object::from_iter([("continues".to_owned(), request.at("/method").clone())]);
        let mut notice = json!({"jsonrpc": "2.0", "method": wrapping::OTHER}).into();
        self.judge(wrapping::OTHER, &mut notice, notes)?;
        request.set("/params/arguments", grant.arguments.clone());
        Ok(Some(grant))
    }
}
