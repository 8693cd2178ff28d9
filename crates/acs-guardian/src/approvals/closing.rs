//! Answering an approval, or recording that nobody did.

use std::sync::Arc;
use std::time::{Duration, Instant};

use acs_core::record::{Record, RecordKind};
use acs_core::replay::Marks;
use acs_core::wire::{ApprovalStatus, ExtensionScope, Id, Verdict};

use super::{Approval, Held, codes, extension};
use crate::approvers::Account;
use crate::guardian::Parts;
use crate::operator::{self, OperatorError};
use crate::redaction;
use crate::session::{Phase, Session};
use crate::store::{Change, Commit, Committed, Head};

/// How long to keep trying against a session whose own steps keep getting in first.
const PATIENCE: Duration = Duration::from_secs(5);

/// What closes a question.
pub(crate) enum Closing<'a> {
    Approve { by: &'a Account, comment: Option<&'a str>, scope: Option<ExtensionScope> },
    Refuse { by: &'a Account, comment: Option<&'a str> },
    Expire,
}

pub(crate) async fn close(
    parts: &Parts,
    approval: &Approval,
    closing: &Closing<'_>,
) -> Result<Approval, OperatorError> {
    let (store, started) = (parts.store.as_ref(), Instant::now());
    let mut slot = parts.sessions.lock(approval.session_id.uuid()).await;
    while started.elapsed() < PATIENCE {
        // In this order, a change to the approval shows as a change of the session's version.
        let session = slot.take(store).await?;
        let (mut session, mut held) = session
            .zip(Held::by_id(store, &approval.state.id).await?)
            .ok_or_else(|| OperatorError::no_approval(approval.state.id.as_str()))?;
        let record = Arc::new(apply(parts, &mut session, &mut held, closing).await?);
        session.head = Head { version: session.head.version + 1, ..session.head };
        let commit = Commit {
            change: Change::Advance {
                head: session.head,
                state: Some(redaction::document(&session.state)?),
            },
            // By this the record can be found, and proved.
            marks: Some(Marks { request_id: record.request_id.uuid(), nonce: None }),
            approvals: vec![held.to_stored(None)?],
            record: Some(Arc::clone(&record)),
            ..Commit::to(session.terms.id.uuid())
        };
        if store.commit(commit).await? == Committed::Durably {
            slot.put(session, None);
            parts.profiles.observe(&record);
            return Ok(held.approval);
        }
    }
    Err(OperatorError::Unavailable("the session is too busy; try again".to_owned()))
}

async fn apply(
    parts: &Parts,
    session: &mut Session,
    held: &mut Held,
    closing: &Closing<'_>,
) -> Result<Record, OperatorError> {
    let now = (parts.clock)();
    let (mut entry, id) = (None, Id::from(uuid::Uuid::new_v4()));
    let (method, verdict) = match *closing {
        Closing::Expire => ("operator/expire", expire(&mut held.approval, now)?),
        Closing::Refuse { by, comment } => {
            answer(parts, session, &mut held.approval, by, comment, ApprovalStatus::Refused)?;
            ("operator/deny", Verdict::deny(codes::REFUSED, summary(&held.approval)))
        }
        Closing::Approve { by, comment, scope } => {
            answer(parts, session, &mut held.approval, by, comment, ApprovalStatus::Approved)?;
            entry = extension::grant(parts, session, held, by, scope, &id).await?;
            ("operator/approve", Verdict::allow("approval_granted", summary(&held.approval)))
        }
    };
    let approval = &held.approval;
    if !approval.state.status.is_open() {
        let state = Arc::make_mut(&mut session.state);
        state.open_approvals = state.open_approvals.saturating_sub(1);
    }
    Ok(Record {
        request_id: id,
        entry,
        approval: Some(approval.state.clone()),
        approver: approval.answered_by.clone().filter(|_| !matches!(closing, Closing::Expire)),
        ..operator::record(parts, RecordKind::Approval, method, Some(session), verdict)
    })
}

fn expire(approval: &mut Approval, now: jiff::Timestamp) -> Result<Verdict, OperatorError> {
    if !approval.state.status.is_open() || approval.status_at(now) != ApprovalStatus::Expired {
        return Err(settled(approval, now));
    }
    approval.state.status = ApprovalStatus::Expired;
    let what = if approval.answered_by.is_some() { "was not used" } else { "was not answered" };
    Ok(Verdict::deny(codes::EXPIRED, format!("Approval {:.8} {what} in time.", approval.state.id)))
}

fn answer(
    parts: &Parts,
    session: &Session,
    approval: &mut Approval,
    by: &Account,
    comment: Option<&str>,
    status: ApprovalStatus,
) -> Result<(), OperatorError> {
    let now = (parts.clock)();
    if !by.may_answer(&approval.approver) {
        return Err(OperatorError::not_asked(by, approval));
    }
    if approval.status_at(now) != ApprovalStatus::Pending {
        return Err(settled(approval, now));
    }
    // Its chain is closed, and the action cannot be sent again.
    if session.state.phase == Phase::Ended && status == ApprovalStatus::Approved {
        return Err(OperatorError::Conflict("the session that asked has ended".to_owned()));
    }
    approval.state.status = status;
    approval.state.expires_at = parts.settings.approvals.answer_stands_until(now).into();
    approval.answered_by = Some(by.approver());
    approval.comment = comment.map(redaction::label);
    Ok(())
}

fn settled(approval: &Approval, now: jiff::Timestamp) -> OperatorError {
    let by = approval.answered_by.as_ref().map(|by| format!("; `{}` answered it", by.id));
    let (id, status) = (&approval.state.id, approval.status_at(now));
    OperatorError::Conflict(format!(
        "approval {id:.8} is already {status}{}",
        by.unwrap_or_default()
    ))
}

fn summary(approval: &Approval) -> String {
    let Approval { state, answered_by, comment, .. } = approval;
    let by = answered_by.as_ref().map_or("", |by| &by.id);
    let comment = comment.as_ref().map(|comment| format!(" {comment}")).unwrap_or_default();
    format!("`{by}` {} approval {:.8}.{comment}", state.status, state.id)
}
