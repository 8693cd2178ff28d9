//! Tool calls and their results.

use acs_client::{Permit, Refusal};
use acs_core::edits;
use acs_core::wire::{
    Decision, ExitStatus, Id, Payload as _, SubagentOutcome, Tool, ToolCallRequest, ToolCallResult,
};
use serde_json::Value;

use super::{Agent, Outcome, proceed};
use crate::parts::Part;
use crate::refusal::{explain, named_approver};
use crate::{Call, Reply, Response};

impl Agent<'_> {
    pub(super) fn call(&mut self, call: &Call) -> Outcome {
        self.uses(Part::in_call(call))?;
        let request = ToolCallRequest::new(&call.tool, call.arguments.clone().unwrap_or_default());
        let outcome = self.guard(request.clone());
        let step = match &outcome {
            Ok(permit) => permit.request_id().clone(),
            Err(refusal) => refusal.answer().ok_or_else(|| refusal.clone())?.request_id.clone(),
        };
        let answer = outcome.as_ref().map_or_else(Refusal::answer, Permit::answer).cloned();
        let reply = self
            .enforce(&request.method(), outcome, |edited| edited.into_arguments().into())
            .or_else(|refusal| self.ask_user(&refusal, &request).ok_or(refusal));

        // What follows is about the call as it will run.
        let edited = match reply.as_ref().map(|reply| &reply.response) {
            Ok(Response::Replace(edited) | Response::Ask { arguments: Some(edited), .. }) => {
                Some(Call { arguments: edited.as_object().cloned(), ..call.clone() })
            }
            _ => None,
        };
        let call = edited.as_ref().unwrap_or(call);
        self.thread.call_opened(call, step.clone());
        match reply? {
            reply @ Reply { response: Response::Block(_), .. } => Ok(reply),
            reply => match self.what_it_starts(call, &step)? {
                Reply { response: Response::Proceed, .. } => {
                    answer.and_then(|answer| self.flow.handover.leave(call, &answer));
                    Ok(reply)
                }
                objection => Ok(objection),
            },
        }
    }

    pub(super) fn result(&mut self, call: &Call, status: ExitStatus, output: &Value) -> Outcome {
        let open = self.thread.call_closed(call);
        let (tool, step) = open.map_or((call.tool.clone(), None), |it| (it.tool, Some(it.step)));
        let x_arguments = call.arguments.clone().filter(|_| step.is_none());
        let result = ToolCallResult::new(Tool::named(tool), step.clone(), status, output.clone());
        let has_failed = status != ExitStatus::Success;
        if let Some(step) = step.filter(|_| self.flow.host.delegation.ends_with_call || has_failed)
        {
            let outcome =
                if has_failed { SubagentOutcome::Failed } else { SubagentOutcome::Completed };
            self.end_subagent_of(&step, outcome)?;
        }
        self.decide(ToolCallResult { x_arguments, ..result }, |edited| {
            edited.outputs.into_iter().next().map(|output| output.value).unwrap_or_default()
        })
    }

    /// Guards the subagent or the skill that a call starts. Afterwards, few hosts could stop it.
    fn what_it_starts(&mut self, call: &Call, step: &Id) -> Outcome {
        let host = self.flow.host;
        let text = |name: &str| call.arguments.as_ref()?.get(name)?.as_str();
        if call.tool == host.delegation.tool {
            let (argument, usual) = host.delegation.kind;
            self.announce_subagent(text(argument).unwrap_or(usual), Some(step))?;
        }
        let skill = host.skill_tool.filter(|(tool, _)| *tool == call.tool);
        match skill.and_then(|(_, argument)| text(argument)) {
            Some(name) => self.load_skill(name, Some(step)),
            None => proceed(),
        }
    }

    /// The host's own prompt, if it has one and the rule names no approver.
    fn ask_user(&self, refusal: &Refusal, call: &ToolCallRequest) -> Option<Reply> {
        let powers = self.flow.event.powers;
        let answer = refusal.answer().filter(|it| powers.ask && named_approver(it).is_none())?;
        let Decision::Ask { modifications, .. } = &answer.verdict.decision else { return None };
        let arguments = match modifications {
            Some(_) if !powers.edit => return Some(self.cannot_edit(&call.method(), answer)),
            Some(edits) => {
                let edited = edits::apply(&call.method(), &call.to_json(), edits).ok()?;
                Some(call.with_json(edited).ok()?.into_arguments().into())
            }
            None => None,
        };
        Some(Response::Ask { reason: explain(refusal), arguments }.into())
    }
}
