//! Who an operator is, and what that lets them do.
//!
//! | | Read the record | See approvals | Halt | Answer | Resume, clear taint |
//! |---|---|---|---|---|---|
//! | A viewer | yes | all | | | |
//! | The Guardian's owner | yes | all | yes | | |
//! | A program that approves | | its own | yes | its own | |
//! | A person who approves | yes | all | yes | those put to them | yes |

use std::sync::Arc;

use acs_core::wire::{ApproverType, Profile};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Operator, OperatorError};
use crate::Guardian;
use crate::approvals::Approval;
use crate::approvers::{Account, Proof, Role};

/// An operator, and the Guardian that they have reached.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Me {
    /// Their account's name. The Guardian's owner has none.
    pub name: Option<String>,
    /// Their account's role.
    pub role: Option<Role>,
    /// The profiles that the Guardian was built with.
    pub profiles: Vec<Profile>,
}

impl Guardian {
    /// Operates it with no credential, which is enough to look and to halt.
    pub fn operator(&self) -> Operator {
        Operator { parts: Arc::clone(&self.0), account: None, ticket: None, console: None }
    }

    /// Operates it as the account whose proof this is. A [ticket](Operator::ticket) is a token.
    pub async fn sign_in(&self, proof: Proof) -> Result<Operator, OperatorError> {
        self.operator().signed_in(proof).await
    }
}

impl Operator {
    pub(super) async fn signed_in(self, proof: Proof) -> Result<Self, OperatorError> {
        if let Proof::Token(token) = &proof
            && let Some((account, ticket)) = self.holder_of(token).await?
        {
            return Ok(Self { account: Some(account), ticket: Some(ticket), ..self });
        }
        let account = self.parts.approvers.verify(proof).await;
        Ok(Self { account: Some(account.ok_or(OperatorError::Unauthenticated)?), ..self })
    }

    /// Who they are.
    pub fn me(&self) -> Me {
        Me {
            name: self.account.as_ref().map(|account| account.name.clone()),
            role: self.account.as_ref().map(|account| account.role),
            profiles: self.parts.capabilities.profiles.clone(),
        }
    }

    pub(super) fn may_act(&self) -> Result<(), OperatorError> {
        match &self.account {
            Some(Account { role: Role::Viewer, name, .. }) => {
                Err(OperatorError::Forbidden(format!("`{name}` is a viewer, and may only look")))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn approver(&self) -> Result<&Account, OperatorError> {
        self.may_act()?;
        self.account.as_ref().ok_or(OperatorError::Unauthenticated)
    }

    /// Their account, for a `deed` that no program may do.
    pub(super) fn person(&self, deed: &str) -> Result<&Account, OperatorError> {
        let forbidden = || OperatorError::Forbidden(format!("only a person may {deed}"));
        Some(self.approver()?).filter(|it| it.kind == ApproverType::Human).ok_or_else(forbidden)
    }

    pub(super) fn may_read(&self) -> Result<(), OperatorError> {
        self.approving_program().map_or(Ok(()), |Account { name, .. }| {
            Err(OperatorError::Forbidden(format!("`{name}` sees only the approvals that name it")))
        })
    }

    pub(super) fn may_see(&self, approval: &Approval) -> Result<(), OperatorError> {
        match self.approving_program() {
            Some(it) if !it.may_answer(&approval.approver) => {
                Err(OperatorError::not_asked(it, approval))
            }
            _ => Ok(()),
        }
    }

    fn approving_program(&self) -> Option<&Account> {
        self.account
            .as_ref()
            .filter(|it| it.kind != ApproverType::Human && it.role == Role::Approver)
    }
}
