//! What a step's data came through, where the step alone does not say.

use acs_core::facts::{Sphere, ToolTraits};
use acs_core::wire::{Hook, McpKind, ToolCallResult, WrappedMcp};
use acs_facts::{Call, Catalogue, wildcard};
use acs_policy::{Policy, call_in};
use acs_provenance::Deployment;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::pipeline::Body;
use crate::rules::Examination;
use crate::session::{MemoKey, Memos, Session};
use crate::store::{Store, StoreError};

pub(super) struct Tools<'a>(pub(super) &'a Catalogue);

impl Deployment for Tools<'_> {
    fn tool(&self, name: &str) -> Option<ToolTraits> {
        self.0.traits(name)
    }

    fn trusts(&self, host: &str) -> bool {
        // A link's host comes without its `www.`.
        self.0.settings.trusted_hosts.iter().map(|pattern| pattern.to_lowercase()).any(|pattern| {
            wildcard::matches(pattern.strip_prefix("www.").unwrap_or(&pattern), host)
        })
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Channel {
    pub(super) tool: Option<String>,
    pub(super) is_foreign: bool,
}

/// Drafts what a call's result will not say: that a command downloads, or which MCP tool it is.
pub(super) fn note_call(
    policy: &Policy,
    body: &Body,
    exam: &mut Examination<'_>,
) -> Result<(), StoreError> {
    let step = exam.step;
    let Some(call) = call_in(&step.method, step.payload()) else { return Ok(()) };
    let is_foreign = policy.catalogue().may_download(&call);
    let (id, tool) = match body {
        Body::Mcp(wrapped) => (mcp_id(wrapped), Some(call.tool.to_owned())),
        _ if is_foreign => (json!(step.params.request_id.uuid()), None),
        _ => return Ok(()),
    };
    let memo = key(exam.session, &id).set(&Channel { tool, is_foreign })?;
    // A host may run what its own user approves. But a stopped MCP request has no response, and
    // its id may be that of another which has.
    if !matches!(body, Body::Mcp(_)) {
        exam.if_stopped.memos.push(memo.clone());
    }
    exam.if_allowed.memos.push(memo);
    Ok(())
}

pub(super) async fn of(
    store: &dyn Store,
    policy: &Policy,
    body: &Body,
    exam: &mut Examination<'_>,
) -> Result<Channel, StoreError> {
    let session = exam.session;
    let noted = async |id: &Value| Memos::new(store).get::<Channel>(&key(session, id)).await;
    let is_foreign = match (body, body.hook()) {
        (Body::Mcp(wrapped), _) if wrapped.kind() == McpKind::Response => {
            let id = mcp_id(wrapped);
            let Some(channel) = noted(&id).await? else {
                // Nothing says which tool it is from.
                return Ok(Channel { tool: None, is_foreign: true });
            };
            // A response that is held comes again once it is approved.
            exam.if_allowed.memos.push(key(session, &id).remove());
            return Ok(channel);
        }
        (_, Some(Hook::ToolCallResult(result))) if is_of_shell(policy, result) => {
            let call = match &result.request_id_ref {
                Some(id) => store.step(session.terms.id.uuid(), id.uuid()).await?.map(|_| id),
                None => None,
            };
            match call {
                Some(id) => return Ok(noted(&json!(id.uuid())).await?.unwrap_or_default()),
                None => may_have_downloaded(policy, result),
            }
        }
        // What a subagent read elsewhere is unknown here.
        (_, Some(Hook::SubagentStop(stop))) => {
            store.session(stop.subagent_session_id.uuid()).await?.is_none()
        }
        // It has a past, and nothing here knows what was in it.
        (_, Some(Hook::SessionStart(start))) => {
            let has =
                |name| start.platform_context.as_ref().is_some_and(|it| it.contains_key(name));
            has("x_forked") || has("x_continues") && exam.if_allowed.state.conversation.is_none()
        }
        _ => false,
    };
    Ok(Channel { tool: None, is_foreign })
}

fn is_of_shell(policy: &Policy, result: &ToolCallResult) -> bool {
    policy.catalogue().traits(&result.tool.name).is_some_and(|tool| tool.sphere == Sphere::Shell)
}

fn may_have_downloaded(policy: &Policy, result: &ToolCallResult) -> bool {
    result.x_arguments.as_ref().is_none_or(|given| {
        let arguments = given.iter().map(|(name, value)| (name.as_str(), value)).collect();
        policy.catalogue().may_download(&Call {
            tool: &result.tool.name,
            arguments,
            raw_command: None,
        })
    })
}

fn mcp_id(wrapped: &WrappedMcp) -> Value {
    json!([wrapped.mcp_method().inner(), wrapped.message().get("id")])
}

fn key<'a>(session: &Session, id: &'a Value) -> MemoKey<'a> {
    MemoKey::Channel { session: session.terms.id.uuid(), id }
}
