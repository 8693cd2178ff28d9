//! Prompts, answers, and the turns that they begin and end.

use acs_client::Refusal;
use acs_core::wire::{
    AgentResponse, Content, Origin, Profile, Provenance, TurnEnd, TurnOutcome, TurnStart,
    TurnTrigger, UserMessage,
};
use serde_json::Value;
use uuid::Uuid;

use super::{Agent, Outcome, proceed};
use crate::conversation::MAIN;

impl Agent<'_> {
    pub(super) fn prompt(
        &mut self,
        turn: Option<&str>,
        typed: Option<&str>,
        added: Option<&str>,
    ) -> Outcome {
        // Hosts send no stop event for a turn that the user interrupts.
        self.end_turn(TurnOutcome::Interrupted)?;
        self.uses([])?;
        let trigger = match typed {
            _ if self.key != MAIN => TurnTrigger::AgentLoop,
            Some(_) => TurnTrigger::UserMessage,
            None => TurnTrigger::ExternalEvent,
        };
        let turn = turn.map_or_else(|| Uuid::new_v4().to_string(), str::to_owned);
        if let Err(refusal) = self.guard(TurnStart::new(turn, trigger)) {
            if refusal.answer().is_some() {
                self.end_turn(TurnOutcome::DeniedAtStart)?;
            }
            return Err(refusal);
        }
        let is_labelled = self.flow.config.profiles.contains(&Profile::Provenance);
        let added = added.map(|text| foreign(text, is_labelled));
        let content = Vec::from_iter(typed.map(Content::text).into_iter().chain(added));
        match content.is_empty() {
            true => proceed(),
            // No host lets a prompt be edited.
            false => self.decide(UserMessage { content }, |_| Value::Null),
        }
    }

    pub(super) fn say(&mut self, text: &str) -> Outcome {
        self.decide(AgentResponse::text(text), |said| {
            said.content.into_iter().next().map(|part| part.data.value).unwrap_or_default()
        })
    }

    pub(super) fn stop(&mut self, answer: Option<&str>, outcome: TurnOutcome) -> Outcome {
        let said = answer.map_or_else(proceed, |answer| self.say(answer));
        let ended = self.end_turn(outcome);
        said.and_then(|reply| ended.map(|()| reply))
    }

    pub(super) fn end_turn(&mut self, outcome: TurnOutcome) -> Result<(), Refusal> {
        let session = self.client.session();
        session.turn().map_or(Ok(()), |turn| self.guard(TurnEnd::new(turn, outcome)).map(drop))
    }
}

/// Text in a prompt that the user did not write, and that vouches for nothing.
fn foreign(text: &str, is_labelled: bool) -> Content {
    let mut part = Content::text(text);
    let (provenance_id, origin) = (Uuid::new_v4().to_string(), Origin::External);
    let label = Provenance { provenance_id, origin, source_id: None, derived_from: None };
    part.data.provenance = is_labelled.then_some(label);
    part
}
