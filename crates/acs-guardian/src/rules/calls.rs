//! Pairing each result with the call that asked for it.

use acs_core::wire::{
    Disposition, ExitStatus, Hook, HookKind, Id, McpKind, Method, ToolCallResult, WrappedMcp,
};
use acs_facts::secrets::hints_at_secret;
use acs_policy::call_in;

use super::{Checked, Draft, Examination};
use crate::pipeline::{Body, Step};
use crate::redaction::{embeds_secret_file, touches_secret_file};
use crate::session::{MemoKey, Session};
use crate::store::Repeats;

/// Counts a call that repeats earlier ones. What a person does ends the count.
pub(super) fn count_repeats(exam: &mut Examination<'_>, body: &Body) {
    if let Some(call) = call_in(&exam.step.method, exam.step.payload()) {
        exam.repeats = exam.repeats.after(&call);
    } else if matches!(body.hook(), Some(Hook::UserMessage(_) | Hook::AgentTrigger(_))) {
        exam.repeats = Repeats::default();
    }
}

pub(super) fn request(exam: &mut Examination<'_>) -> Checked {
    exam.touches_secret_file = touches_secret_file(exam.step.payload());
    if exam.touches_secret_file {
        let key = secret_call(exam.session, &exam.step.params.request_id);
        // A host may run what its own user approves, and report the result.
        exam.if_stopped.memos.push(key.set(&true)?);
        exam.if_allowed.memos.push(key.set(&true)?);
    }
    Ok(())
}

pub(super) async fn result(exam: &mut Examination<'_>, result: &ToolCallResult) -> Checked {
    exam.touches_secret_file = touches_secret_file(exam.step.payload());
    let Some(reference) = &result.request_id_ref else {
        // There are no facts to go by.
        exam.touches_secret_file |=
            exam.step.payload().get("x_arguments").is_some_and(hints_at_secret);
        return Ok(());
    };
    // Some hosts report a delegation tool as the start of a subagent.
    let is_call = |method: &str| {
        [HookKind::ToolCallRequest, HookKind::SubagentStart]
            .iter()
            .any(|&kind| Method::Hook(kind).as_str() == method)
    };
    match exam.past_step(reference.as_str()).await?.filter(|step| is_call(&step.method)) {
        None => {
            exam.note("request_ref_unresolved", "The result cites no call of this session.");
            // Nothing shows that the call did not read one.
            exam.touches_secret_file = true;
        }
        Some(_) if result.exit_status == ExitStatus::Blocked => {}
        Some(call) if call.disposition == Disposition::Ask => {
            match call.was_held {
                true => exam
                    .note("result_of_unapproved_call", "The call ran without an approver's grant."),
                false => exam.note(
                    "approved_at_host",
                    "The call was approved at the host, by somebody unverified.",
                ),
            }
            exam.repeats = Repeats::default();
        }
        Some(call) if call.disposition >= Disposition::Defer => {
            exam.note(
                "result_of_stopped_call",
                "The result is of a call that was not allowed to run.",
            );
        }
        Some(_) => {}
    }
    let key = secret_call(exam.session, reference);
    exam.touches_secret_file |= exam.memos.get::<bool>(&key).await?.unwrap_or_default();
    Ok(())
}

pub(super) async fn mcp(exam: &mut Examination<'_>, wrapped: &WrappedMcp) -> Checked {
    // Nothing shows that the call which began a task did not read one.
    let method = wrapped.mcp_method().inner();
    exam.touches_secret_file =
        touches_secret_file(wrapped.message()) || method.starts_with("notifications/tasks");
    let Some(key) = mcp_request(exam.session, wrapped) else { return Ok(()) };
    let open: Option<bool> = exam.memos.get(&key).await?;
    if wrapped.kind() == McpKind::Response {
        if open.is_none() {
            exam.note(
                "mcp_call_not_open",
                "The response answers no open MCP request of this session.",
            );
        }
        exam.touches_secret_file = method.starts_with("tasks/")
            || open.unwrap_or(true)
            || embeds_secret_file(&wrapped.message()["result"]);
        exam.if_allowed.memos.push(key.remove());
        exam.if_stopped.memos.push(key.remove());
    } else {
        if open.is_some() {
            exam.note(
                "mcp_call_pending",
                "An earlier MCP request with this id has had no response.",
            );
        }
        exam.if_allowed.memos.push(key.set(&(exam.touches_secret_file || open == Some(true)))?);
    }
    Ok(())
}

/// Drafts that a call's result is to be withheld from the record, as a secret file's content is.
pub(crate) fn withhold_result(
    draft: &mut Draft,
    session: &Session,
    step: &Step,
    body: &Body,
) -> Checked {
    match body {
        Body::Call => {
            draft.memos.push(secret_call(session, &step.params.request_id).set(&true)?);
        }
        // A request that is stopped must not become an open one.
        Body::Mcp(wrapped) if wrapped.kind() != McpKind::Response => {
            let Some(key) = mcp_request(session, wrapped) else { return Ok(()) };
            let secret = key.set(&true)?;
            if let Some(open) = draft.memos.iter_mut().find(|memo| memo.key == secret.key) {
                *open = secret;
            }
        }
        _ => {}
    }
    Ok(())
}

fn secret_call(session: &Session, request_id: &Id) -> MemoKey<'static> {
    MemoKey::SecretCall { session: session.terms.id.uuid(), request_id: request_id.uuid() }
}

fn mcp_request<'a>(session: &Session, wrapped: &'a WrappedMcp) -> Option<MemoKey<'a>> {
    Some(MemoKey::McpRequest {
        session: session.terms.id.uuid(),
        method: wrapped.mcp_method().inner(),
        id: wrapped.message().get("id")?,
    })
}
