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

/// Why a request has neither an answer nor a record.
#[derive(Debug)]
pub(super) enum Unrecorded {
    Overload,
    Quota(Exceeded),
    Store(StoreError),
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
        let detail = if let Self::Store(cause) = self { Some(cause.0.as_str()) } else { None };
        if detail.is_some() {
            parts.probe.step_failed();
        }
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
        };
        Verdict::deny(self.code(), reasoning)
    }

    pub(super) fn code(&self) -> &'static str {
        match self {
            Self::Overload | Self::Quota(_) => Self::BUSY,
            Self::Store(_) => Self::STORE,
        }
    }

    fn cause(&self) -> &'static str {
        if let Self::Quota(exceeded) = self { exceeded.setting() } else { self.code() }
    }
}
