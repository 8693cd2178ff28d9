//! Clearing a conversation's taint.

use std::sync::Arc;

use acs_core::record::{Record, RecordKind};
use acs_core::wire::{Id, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Operator, OperatorError};
use crate::profiles::provenance;
use crate::redaction;
use crate::session::Memos;
use crate::store::{Commit, Committed};

/// A person's word that what a conversation has read so far is harmless.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Clearance {
    /// Any session of the conversation.
    pub session: Id,
    /// Why, for the record.
    pub reason: Option<String>,
}

impl Operator {
    /// Has a conversation count as untainted until it next reads what others wrote. This takes a
    /// person. Gives the clearance as it is recorded.
    pub async fn untaint(&self, clearance: &Clearance) -> Result<Clearance, OperatorError> {
        let account = self.person("clear taint")?;
        let (store, id) = (self.parts.store.as_ref(), &clearance.session);
        let session = self.stored_session(id.uuid()).await?;
        let reason = clearance.reason.as_deref().map(redaction::label);
        let said = format!(
            "`{}` cleared the taint. {}",
            account.name,
            reason.as_deref().unwrap_or_default()
        );
        let verdict = Verdict::allow("taint_cleared", said.trim_end());
        let record = super::record(
            &self.parts,
            RecordKind::Clearance,
            "operator/untaint",
            Some(&session),
            verdict,
        );
        let record = Arc::new(Record { approver: Some(account.approver()), ..record });

        let mut memos = Memos::new(store);
        let clean = || OperatorError::NotFound(format!("session {id} is not tainted"));
        let head =
            provenance::untainted(session.conversation(), &mut memos).await?.ok_or_else(clean)?;
        let commit = Commit {
            session: Some(id.uuid()),
            memos_read: memos.read,
            memos_written: vec![head],
            record: Some(Arc::clone(&record)),
            ..Commit::default()
        };
        // Nobody has vouched for what it read in the meantime.
        if store.commit(commit).await? != Committed::Durably {
            return Err(OperatorError::Conflict(format!(
                "session {id} has just moved on; try again"
            )));
        }
        self.parts.profiles.observe(&record);
        Ok(Clearance { session: id.clone(), reason })
    }
}
