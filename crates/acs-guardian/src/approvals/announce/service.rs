//! Putting an ask to a service or an agent at its endpoint.

use std::sync::Arc;
use std::time::Duration;

use acs_core::json;
use acs_core::signing::{HmacKey, sign};
use acs_core::wire::{ApprovalStatus, Disposition, ExtensionScope, Id, Timestamp, Version};
use serde::Deserialize;
use serde_json::json;
use uuid::Uuid;

use crate::approvals::Dossier;
use crate::approvals::closing::{Closing, close};
use crate::approvers::{Account, Credential};
use crate::guardian::Parts;
use crate::operator::{self, OperatorError};
use crate::outbound::Endpoint;

const METHOD: &str = "system/x_approve";
const TIMEOUT: Duration = Duration::from_secs(30);
const ATTEMPTS: u32 = 6;

#[derive(Deserialize)]
struct Response {
    result: Reply,
}

#[derive(Deserialize)]
struct Reply {
    request_id: Id,
    decision: Disposition,
    reasoning: Option<String>,
    intent_extension: Option<Extension>,
}

#[derive(Deserialize)]
struct Extension {
    scope: ExtensionScope,
}

/// Whatever goes wrong, the approval stays pending, and so ends in a deny.
pub(super) async fn ask(parts: Arc<Parts>, name: String, id: Id) {
    for attempt in 0..ATTEMPTS {
        match try_once(&parts, &name, &id).await {
            Ok(()) => return,
            Err(cause) => {
                tracing::warn!(%id, approver = name, "no answer to this approval: {cause}")
            }
        }
        tokio::time::sleep(Duration::from_secs(1 << attempt)).await;
    }
}

async fn try_once(parts: &Parts, name: &str, id: &Id) -> Result<(), String> {
    let current = || parts.approvers.accounts().find(|account| account.name == name);
    let Ok(_call) = parts.announcer.calls_to(name).acquire_owned().await else { return Ok(()) };
    let approval = operator::find(parts, id.as_str()).await.map_err(|it| it.to_string())?;
    let is_wanted =
        approval.state.status == ApprovalStatus::Pending && !parts.open_steps.is_closed();
    let Some(account) = current().filter(|_| is_wanted) else { return Ok(()) };
    let dossier = operator::dossier(parts, approval).await.map_err(|it| it.to_string())?;

    let endpoint =
        account.endpoint.as_deref().and_then(Endpoint::new).ok_or("its endpoint is no URL")?;
    let response = endpoint.post(request(parts, &account, &dossier)?, None, TIMEOUT).await?;
    match response.status().as_u16() {
        200 => {}
        // It will answer through the operator API.
        202 => return Ok(()),
        status => return Err(format!("its endpoint answered with status {status}")),
    }
    // The key of the request is in the home, so only the token shows who is answering.
    let token = response
        .headers()
        .get("authorization")
        .and_then(|it| it.to_str().ok()?.strip_prefix("Bearer "));
    let by = current()
        .filter(|account| token.is_some_and(|token| account.has_token(token)))
        .ok_or("the response does not carry the approver's token")?;
    let reply = json::parse(response.body(), json::DEFAULT_MAX_DEPTH)
        .ok()
        .and_then(|body| Response::deserialize(body).ok())
        .map(|response| response.result)
        .filter(|reply| reply.request_id == *id)
        .ok_or("the response is no decision on this request")?;

    let comment = reply.reasoning.as_deref();
    let closing = match reply.decision {
        Disposition::Allow => {
            Closing::Approve { by: &by, comment, scope: reply.intent_extension.map(|it| it.scope) }
        }
        Disposition::Deny => Closing::Refuse { by: &by, comment },
        _ => Closing::Refuse { by: &by, comment: Some("It answered with neither allow nor deny.") },
    };
    match close(parts, &dossier.approval, &closing).await {
        Ok(_) | Err(OperatorError::Conflict(_)) => Ok(()),
        Err(cause) => Err(cause.to_string()),
    }
}

/// An ACS request, signed with the one secret that both sides have: the hash of the token.
fn request(parts: &Parts, account: &Account, dossier: &Dossier) -> Result<Vec<u8>, String> {
    let Credential::TokenSha256(hash) = &account.credential else {
        return Err("only an approver with a token can have an endpoint".to_owned());
    };
    let key = HmacKey::new(&account.name, &hash.to_hex()).map_err(|cause| cause.to_string())?;
    let approval = &dossier.approval;
    let envelope = json!({
        "jsonrpc": "2.0",
        "id": approval.state.id,
        "method": METHOD,
        "params": {
            "acs_version": Version::CURRENT,
            "request_id": approval.state.id,
            "timestamp": Timestamp::from((parts.clock)()),
            "nonce": Uuid::new_v4().simple().to_string(),
            "metadata": {"agent_id": approval.agent_id, "session_id": approval.session_id},
            "payload": dossier,
        },
    });
    Ok(sign(&envelope, &key, approval.session_id.as_str()))
}
