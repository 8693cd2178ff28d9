//! The steps that each kind of event raises, the same for every host.

use acs_client::audit::{Cause, INCIDENT_VERSION, Incident};
use acs_client::session::Stamp;
use acs_client::{Basis, Config, Permit, Refusal};
use acs_core::edits;
use acs_core::wire::{
    AgentResponse, Answer, Approver, Content, Decision, Origin, Payload, Profile, Provenance, Tool,
    ToolCallRequest, ToolCallResult, TurnEnd, TurnOutcome, TurnStart, TurnTrigger, UserMessage,
    Verdict,
};
use serde_json::Value;
use uuid::Uuid;

use crate::conversation::Conversation;
use crate::hook::{Client, explain};
use crate::{Occurrence, Response};

const UNENFORCED: &str = "verdict_unenforced";

pub(crate) fn run(
    client: &Client,
    config: &Config,
    conversation: &mut Conversation,
    occurrence: &Occurrence,
) -> Result<Response, Refusal> {
    let flow = Flow { client, config };
    match occurrence {
        Occurrence::Started | Occurrence::Forked => Ok(Response::Proceed),
        Occurrence::Prompt { turn, text, is_typed } => {
            let turn = turn.clone().unwrap_or_else(|| Uuid::new_v4().to_string());
            flow.prompt(conversation, turn, text, *is_typed)
        }
        Occurrence::Call { id, tool, arguments } => {
            let call = ToolCallRequest::new(tool, arguments.clone());
            let outcome = client.guard(call.clone());
            conversation.heard(&outcome);
            let step = outcome.as_ref().map_or_else(
                |refusal| refusal.answer().map(|answer| &answer.request_id),
                |permit| Some(permit.request_id()),
            );
            if let (Some(id), Some(step)) = (id, step) {
                conversation.call_opened(id, step.clone());
            }
            match outcome {
                Ok(permit) => Ok(replacement(permit, |call| call.into_arguments().into())),
                Err(refusal) => ask_user(&refusal, &call).ok_or(refusal),
            }
        }
        Occurrence::Result { id, tool, arguments, status, output, replaceable } => {
            let step = id.as_deref().and_then(|id| conversation.call_closed(id));
            let x_arguments = arguments.clone().filter(|_| step.is_none());
            let result = ToolCallResult {
                x_arguments,
                ..ToolCallResult::new(Tool::named(tool), step, *status, output.clone())
            };
            if !replaceable {
                return flow.observe(result);
            }
            let only_output = |result: ToolCallResult| {
                result.outputs.into_iter().next().map(|output| output.value).unwrap_or_default()
            };
            Ok(replacement(client.guard(result)?, only_output))
        }
        Occurrence::Stopped { answer } => {
            let said = answer
                .as_ref()
                .map_or(Ok(Response::Proceed), |answer| flow.observe(AgentResponse::text(answer)));
            let ended = flow.end_turn(TurnOutcome::Completed);
            said.and_then(|response| ended.map(|()| response))
        }
        Occurrence::Ended(reason) => {
            let ended = flow.end_turn(TurnOutcome::Interrupted);
            client.guard(client.session().ending(*reason)).and(ended).map(|()| Response::Proceed)
        }
    }
}

struct Flow<'a> {
    client: &'a Client,
    config: &'a Config,
}

impl Flow<'_> {
    fn prompt(
        &self,
        conversation: &mut Conversation,
        turn: String,
        text: &str,
        is_typed: bool,
    ) -> Result<Response, Refusal> {
        // Hosts send no stop event for a turn that the user interrupts.
        self.end_turn(TurnOutcome::Interrupted)?;
        let trigger = if is_typed { TurnTrigger::UserMessage } else { TurnTrigger::ExternalEvent };
        let started = self.client.guard(TurnStart::new(turn, trigger));
        conversation.heard(&started);
        if let Err(refusal) = started {
            if refusal.answer().is_some() {
                self.end_turn(TurnOutcome::DeniedAtStart)?;
            }
            return Err(refusal);
        }
        let mut part = Content::text(text);
        if !is_typed && self.config.profiles.contains(&Profile::Provenance) {
            let (provenance_id, origin) = (Uuid::new_v4().to_string(), Origin::External);
            part.data.provenance =
                Some(Provenance { provenance_id, origin, source_id: None, derived_from: None });
        }
        let permit = self.client.guard(UserMessage { content: vec![part] })?;
        let Basis::Modified(answer) = permit.basis() else { return Ok(Response::Proceed) };
        self.record(permit.action(), answer, "modify_unsupported", false);
        let wanted = answer.verdict.decision.reasoning().unwrap_or_default();
        let verdict = Verdict::deny(
            "modify_unsupported",
            format!("Policy would edit this prompt, and the host cannot: {wanted}"),
        );
        Err(Refusal::Denied(Box::new(Answer { verdict, ..Answer::clone(answer) })))
    }

    fn end_turn(&self, outcome: TurnOutcome) -> Result<(), Refusal> {
        self.client
            .session()
            .turn()
            .map_or(Ok(()), |turn| self.client.guard(TurnEnd::new(turn, outcome)).map(drop))
    }

    /// Reports something that the host shows whatever the verdict is.
    fn observe<P: Payload + Clone>(&self, step: P) -> Result<Response, Refusal> {
        let outcome = self.client.guard(step.clone());
        let answer = match outcome.as_ref().map(Permit::basis) {
            Ok(Basis::Modified(answer)) => answer,
            Ok(_) => return Ok(Response::Proceed),
            // A step that the session would not take has not been judged at all.
            Err(refusal) => refusal
                .answer()
                .filter(|answer| answer.chain_hash.is_some())
                .ok_or_else(|| refusal.clone())?,
        };
        self.record(&step, answer, UNENFORCED, true);
        let (codes, reasoning) = (
            answer.verdict.reason_codes.join(", "),
            answer.verdict.decision.reasoning().unwrap_or_default(),
        );
        Ok(Response::Block(format!(
            "acs objects ({codes}), but this host gives it no way to enforce that here. {reasoning}"
        )))
    }

    fn record(&self, step: &impl Payload, answer: &Answer, code: &str, proceeded: bool) {
        let incident = Incident {
            version: INCIDENT_VERSION,
            timestamp: Stamp::now().timestamp,
            session_id: self.client.session().id().clone(),
            request_id: answer.request_id.clone(),
            method: step.method().to_string(),
            cause: Cause::ReasonCode(code.to_owned()),
            proceeded,
            detail: format!("the host cannot apply a {} here", answer.verdict.disposition()),
            step: Default::default(),
        };
        // The caller blocks or warns either way, and can do no more if this fails.
        self.config.audit.record(&incident).ok();
    }
}

fn replacement<P>(permit: Permit<P>, content: impl FnOnce(P) -> Value) -> Response {
    match permit.basis() {
        Basis::Modified(_) => Response::Replace(content(permit.into_action())),
        _ => Response::Proceed,
    }
}

/// The host's own prompt, unless the rule names an approver whom the user must not stand in for.
fn ask_user(refusal: &Refusal, call: &ToolCallRequest) -> Option<Response> {
    let Decision::Ask { ask_details, modifications, .. } = &refusal.answer()?.verdict.decision
    else {
        return None;
    };
    if ask_details.approver.id != Approver::USER {
        return Some(Response::Block(format!(
            "{} Only `{}` may approve it.",
            explain(refusal),
            ask_details.approver.id
        )));
    }
    let arguments = match modifications {
        Some(edits) => Some(
            call.with_json(edits::apply(&call.method(), &call.to_json(), edits).ok()?)
                .ok()?
                .into_arguments()
                .into(),
        ),
        None => None,
    };
    Some(Response::Ask { reason: explain(refusal), arguments })
}
