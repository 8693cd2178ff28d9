//! The one way in which a session's intent grows: a verified approver's grant.

use std::sync::Arc;

use acs_core::chain::{Entry, EntryContent};
use acs_core::intent::ScopeMode;
use acs_core::wire::{ApproverType, ExtensionScope, Id, Origin, Provenance};

use super::Held;
use crate::approvers::Account;
use crate::guardian::Parts;
use crate::operator::OperatorError;
use crate::session::Session;

/// Settles the scope of a granted approval's extension. One for the session is added to its chain.
pub(super) async fn grant(
    parts: &Parts,
    session: &mut Session,
    held: &mut Held,
    by: &Account,
    chosen: Option<ExtensionScope>,
    entry_id: &Id,
) -> Result<Option<Entry>, OperatorError> {
    let obstacle = obstacle(parts, session, held, by).await?;
    if let (Some(ExtensionScope::Session), Some(obstacle)) = (chosen, obstacle) {
        return Err(OperatorError::Invalid(format!("{obstacle}, so approve this request alone")));
    }
    let approval = &mut held.approval;
    let (Some(extension), Some(approver)) = (&mut approval.intent_extension, &approval.answered_by)
    else {
        return Ok(None);
    };
    extension.scope = match obstacle {
        Some(_) => ExtensionScope::ThisRequest,
        None => chosen.unwrap_or(extension.scope),
    };
    extension.provenance = Some(Provenance {
        provenance_id: format!("approval:{}", approval.state.id),
        origin: match approver.kind {
            ApproverType::Human => Origin::UserInput,
            ApproverType::Agent => Origin::AgentGenerated,
            ApproverType::Service => Origin::External,
        },
        source_id: Some(approver.id.clone()),
        derived_from: None,
    });
    if extension.scope == ExtensionScope::ThisRequest {
        return Ok(None);
    }
    let content = EntryContent {
        entry_id: entry_id.to_string(),
        step_id: approval.state.step_id.to_string(),
        step_type: EntryContent::INTENT_EXTENSION.to_owned(),
        request_hash: Some(held.request_hash),
        timestamp: Some((parts.clock)().into()),
        provenance_summary: None,
        approver: Some(approver.clone()),
        intent_extension: Some(extension.clone()),
    };
    let entry = content.link(session.head.hash);
    session.head.hash = Some(entry.entry_hash);
    Arc::make_mut(&mut session.state).intent_extensions.push(extension.clone());
    Ok(Some(entry))
}

/// Why the session's intent cannot take the approval's extension for good.
async fn obstacle(
    parts: &Parts,
    session: &Session,
    held: &Held,
    by: &Account,
) -> Result<Option<&'static str>, OperatorError> {
    let Some(extension) = &held.approval.intent_extension else {
        return Ok(Some("this ask would add nothing to the session's intent"));
    };
    if !held.extension_is_for.iter().all(|asked| by.may_answer(asked)) {
        return Ok(Some("the extension is for another approver to grant"));
    }
    if session.state.intent.as_ref().is_none_or(|intent| intent.parsed.is_none()) {
        return Ok(Some("the session has no intent to extend"));
    }
    if session.state.scope_mode() == ScopeMode::Strict {
        return Ok(Some("a strict session's intent cannot be extended"));
    }
    let Some(parent) = &session.terms.parent else { return Ok(None) };
    let parent = Session::load(parts.store.as_ref(), parent.uuid()).await?;
    let limit =
        parent.and_then(|parent| parent.state.intent_in_force()).filter(|it| it.parsed.is_some());
    let is_wider =
        limit.is_some_and(|limit| !extension.capabilities.iter().all(|it| limit.covers(it)));
    Ok(is_wider.then_some("a subagent's intent cannot be wider than its parent's"))
}
