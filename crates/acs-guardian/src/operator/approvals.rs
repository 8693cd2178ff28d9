//! Listing, showing and answering approvals.

use acs_core::json;
use acs_core::record::MAX_RECORD_DEPTH;
use acs_core::wire::{ApprovalStatus, ExtensionScope};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Operator, OperatorError};
use crate::approvals::closing::{Closing, close};
use crate::approvals::{Approval, Dossier, Held};
use crate::guardian::Parts;
use crate::session::{Phase, Session};
use crate::store::ApprovalQuery;
use crate::story;

const PAGE: u32 = 200;
const SHORTEST_ID: usize = 4;

/// Pending approvals, the oldest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Page {
    /// Up to 200 of them.
    pub approvals: Vec<Approval>,
    /// The `after` that gives the next page, or later the approvals that are new.
    pub next: i64,
    /// Whether there is a next page already.
    pub more: bool,
}

/// What goes with an approver's yes or no.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remarks {
    /// For the record. With a refusal, the agent is told it too.
    pub comment: Option<String>,
    /// How long a grant extends the session's intent, if not as long as the rule proposes.
    pub scope: Option<ExtensionScope>,
}

impl Operator {
    /// The pending approvals that follow `after`, which is zero at first.
    pub async fn pending(&self, after: i64) -> Result<Page, OperatorError> {
        let found =
            self.parts.store.approvals(ApprovalQuery::Pending { after, limit: PAGE }).await?;
        let (now, mut approvals) = ((self.parts.clock)(), Vec::new());
        for found in &found {
            let Held { approval, .. } = serde_json::from_str(&found.document)?;
            if approval.status_at(now) == ApprovalStatus::Pending
                && self.may_see(&approval).is_ok()
                && !self.has_ended(&approval).await?
            {
                approvals.push(approval);
            }
        }
        let next = found.last().map_or(after, |last| last.number);
        Ok(Page { approvals, next, more: found.len() == PAGE as usize })
    }

    /// An approval, by its id or the start of that.
    pub async fn show(&self, id: &str) -> Result<Dossier, OperatorError> {
        let approval = find(&self.parts, id).await?;
        self.may_see(&approval)?;
        dossier(&self.parts, approval).await
    }

    /// Grants a pending approval's action, once.
    pub async fn approve(&self, id: &str, remarks: &Remarks) -> Result<Approval, OperatorError> {
        let (by, comment) = (self.approver()?, remarks.comment.as_deref());
        let closing = Closing::Approve { by, comment, scope: remarks.scope };
        close(&self.parts, &find(&self.parts, id).await?, &closing).await
    }

    /// Refuses it.
    pub async fn deny(&self, id: &str, remarks: &Remarks) -> Result<Approval, OperatorError> {
        let closing = Closing::Refuse { by: self.approver()?, comment: remarks.comment.as_deref() };
        close(&self.parts, &find(&self.parts, id).await?, &closing).await
    }

    /// Nobody need answer for a session that is over.
    async fn has_ended(&self, approval: &Approval) -> Result<bool, OperatorError> {
        let session = Session::load(self.parts.store.as_ref(), approval.session_id.uuid()).await?;
        Ok(session.is_none_or(|session| session.state.phase == Phase::Ended))
    }
}

pub(crate) async fn find(parts: &Parts, start: &str) -> Result<Approval, OperatorError> {
    if start.len() < SHORTEST_ID {
        return Err(OperatorError::Invalid(format!(
            "give at least {SHORTEST_ID} characters of the id"
        )));
    }
    let query = ApprovalQuery::IdStarting(start.to_ascii_lowercase());
    let mut found = Held::find(parts.store.as_ref(), query).await?;
    match (found.pop(), found.is_empty()) {
        (Some(held), true) => Ok(held.approval.at((parts.clock)())),
        (Some(_), false) => {
            Err(OperatorError::Invalid(format!("several approvals' ids begin with `{start}`")))
        }
        (None, _) => Err(OperatorError::no_approval(start)),
    }
}

pub(crate) async fn dossier(parts: &Parts, approval: Approval) -> Result<Dossier, OperatorError> {
    let (store, session) = (parts.store.as_ref(), approval.session_id.uuid());
    let action = match store.held_action(approval.state.id.uuid()).await? {
        Some(text) => {
            let parsed = json::parse(text.as_bytes(), MAX_RECORD_DEPTH);
            Some(parsed.map_err(serde::de::Error::custom).and_then(serde_json::from_value)?)
        }
        None => None,
    };
    let stored = Session::load(store, session).await?;
    let intent = stored.and_then(|session| session.state.intent_in_force());
    Ok(Dossier { approval, action, intent, story: story::of(store, session).await? })
}
