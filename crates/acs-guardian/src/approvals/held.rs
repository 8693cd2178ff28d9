//! An approval with what only the Guardian needs of it, and its way to and from the store.

use acs_core::wire::{ApprovalState, ApprovalStatus, Hash, Id};
use serde::{Deserialize, Serialize};

use super::Approval;
use crate::store::{ApprovalQuery, Store, StoreError, StoredApproval};

/// An approval as it is stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Held {
    pub(crate) approval: Approval,
    /// The [`fingerprint`](super::action::fingerprint) of what it covers.
    pub(super) fingerprint: Hash,
    /// The hash of the request that was held.
    pub(super) request_hash: Hash,
    /// The findings that the approver is shown. A grant lifts no others.
    pub(super) concerns: Vec<Hash>,
    /// What earlier approvals of the same action have lifted. It lapses with this one.
    pub(super) carried: Vec<Grant>,
    /// The approvers of the findings that propose its extension of intent.
    pub(super) extension_is_for: Vec<String>,
    /// The agent can do nothing but send the action again.
    pub(super) awaits_person: bool,
    pub(super) timeout: Timeout,
}

/// One finding's approval.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Grant {
    pub(super) concern: Hash,
    pub(super) by: String,
}

/// What silence leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Timeout {
    Deny,
    /// The deferral becomes an ask.
    Ask,
    /// This is that ask, and silence now denies.
    Escalated,
    /// The client has had its deny, so the same action asks anew.
    Told,
}

impl Held {
    pub(crate) async fn find(
        store: &dyn Store,
        query: ApprovalQuery,
    ) -> Result<Vec<Self>, StoreError> {
        let found = store.approvals(query).await?;
        found.iter().map(|found| Ok(serde_json::from_str(&found.document)?)).collect()
    }

    pub(crate) async fn by_id(store: &dyn Store, id: &Id) -> Result<Option<Self>, StoreError> {
        Ok(Self::find(store, ApprovalQuery::IdStarting(id.uuid().to_string())).await?.pop())
    }

    /// `action` replaces what was stored of it.
    pub(crate) fn to_stored(&self, action: Option<String>) -> Result<StoredApproval, StoreError> {
        let ApprovalState { id, status, expires_at, .. } = &self.approval.state;
        let mut kept = self.clone();
        // It quotes the request, which an operator must be able to prune.
        if !status.is_open() {
            kept.approval.subject.clear();
        }
        Ok(StoredApproval {
            id: id.uuid(),
            fingerprint: self.fingerprint,
            is_pending: *status == ApprovalStatus::Pending,
            due: status.is_open().then(|| expires_at.instant()),
            document: serde_json::to_string(&kept)?,
            action,
        })
    }
}
