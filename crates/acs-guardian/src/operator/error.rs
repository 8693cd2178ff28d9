//! Why an operator's request fails.

use acs_core::text::printable;
use acs_core::wire::Approver;

use crate::approvals::Approval;
use crate::approvers::Account;
use crate::store::StoreError;

/// Why an operator's request was not carried out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OperatorError {
    /// There is no credential, or it is no approver's.
    #[error("this needs a valid approver's token or passphrase")]
    Unauthenticated,
    /// This approver may not do that.
    #[error("{0}")]
    Forbidden(String),
    /// There is no such approval, session or halt.
    #[error("{0}")]
    NotFound(String),
    /// It is too late, as when somebody else has answered.
    #[error("{0}")]
    Conflict(String),
    /// The request makes no sense.
    #[error("{0}")]
    Invalid(String),
    /// The store cannot do it now.
    #[error("{0}")]
    Unavailable(String),
}

impl OperatorError {
    pub(crate) fn no_approval(start: &str) -> Self {
        Self::NotFound(format!("no approval's id begins with `{:.64}`", printable(start)))
    }

    pub(crate) fn not_asked(account: &Account, approval: &Approval) -> Self {
        let asked = match approval.approver.as_str() {
            Approver::USER => "a person".to_owned(),
            named => format!("`{}`", printable(named)),
        };
        Self::Forbidden(format!("this is for {asked} to answer, and not for `{}`", account.name))
    }
}

impl From<StoreError> for OperatorError {
    fn from(cause: StoreError) -> Self {
        Self::Unavailable(cause.0)
    }
}

impl From<serde_json::Error> for OperatorError {
    fn from(cause: serde_json::Error) -> Self {
        StoreError::from(cause).into()
    }
}
