//! The denials that leave no record: overload, and a failing store.

use std::sync::atomic::Ordering;

use acs_core::wire::{ErrorCode, Method, RpcError, Verdict};

use super::Signed;
use super::step::as_error;
use crate::guardian::Parts;
use crate::quota::Exceeded;
use crate::store::StoreError;

/// Every [`Unrecorded::cause`].
pub(crate) const UNRECORDED_CAUSES: [&str; 5] = [
    Unrecorded::BUSY,
    Unrecorded::STORE,
    Exceeded::Rate.setting(),
    Exceeded::OpenSteps.setting(),
    Exceeded::OpenSessions.setting(),
];

const TOO_SLOW: &str = "the store did not answer in time";

/// Why a request has neither an answer nor a record.
#[derive(Debug)]
pub(super) enum Unrecorded {
    Overload,
    Quota(Exceeded),
    Store(StoreError),
    /// Time ran out, which may be the step's own doing and so says nothing of readiness.
    Late,
}

impl Unrecorded {
    const BUSY: &str = "overloaded";
    const STORE: &str = "store_failure";

    /// The error for a method that has no deny. A client that fails open must not get an unguarded
    /// session by using up its own share.
    pub(super) fn error_code(&self, step: &Signed) -> ErrorCode {
        match (self, &step.method) {
            (Self::Quota(_), Method::Hello) => ErrorCode::SessionRefused,
            _ => ErrorCode::Internal,
        }
    }

    pub(super) fn as_error(&self, step: &Signed) -> RpcError {
        as_error(self.error_code(step), &self.verdict())
    }

    pub(super) fn count(&self, parts: &Parts, step: &Signed) {
        parts.unrecorded_denials.fetch_add(1, Ordering::Relaxed);
        let detail = match self {
            Self::Store(cause) => {
                parts.probe.step_failed();
                Some(cause.0.as_str())
            }
            Self::Late => Some(TOO_SLOW),
            Self::Overload | Self::Quota(_) => None,
        };
        parts.metrics.unrecorded(self.cause(), step.principal(), detail);
    }

    pub(super) fn verdict(&self) -> Verdict {
        let reasoning = match self {
            Self::Overload => "The Guardian is overloaded or stopping. Try again.".to_owned(),
            Self::Quota(exceeded) => format!(
                "This key's principal is past its limit `{}`. Slow down, and try again.",
                exceeded.setting()
            ),
            Self::Store(cause) => format!("The Guardian cannot record this step: {cause}."),
            Self::Late => format!("The Guardian cannot record this step: {TOO_SLOW}."),
        };
        Verdict::deny(self.code(), reasoning)
    }

    pub(super) fn code(&self) -> &'static str {
        match self {
            Self::Overload | Self::Quota(_) => Self::BUSY,
            Self::Store(_) | Self::Late => Self::STORE,
        }
    }

    fn cause(&self) -> &'static str {
        if let Self::Quota(exceeded) = self { exceeded.setting() } else { self.code() }
    }
}
