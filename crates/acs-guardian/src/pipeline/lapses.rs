//! Showing the profiles an authentic request that was refused with no record.

use std::time::Instant;

use acs_core::wire::{ErrorCode, Params, RpcError};
use acs_policy::call_in;
use serde::de::IgnoredAny;

use super::Signed;
use crate::guardian::Parts;
use crate::profiles::Lapse;

pub(super) struct Refused<'a> {
    pub(super) params: &'a Params<IgnoredAny>,
    pub(super) method: &'a str,
    pub(super) tool: Option<&'a str>,
    pub(super) received: Instant,
}

impl<'a> Refused<'a> {
    pub(super) fn step(step: &'a Signed) -> Self {
        let tool = call_in(&step.method, step.payload()).map(|call| call.tool);
        Self { params: &step.params, method: step.method.as_str(), tool, received: step.received }
    }

    /// Whoever has overheard a request could send it again, so that is never reported.
    pub(super) fn with_error(&self, parts: &Parts, error: &RpcError) {
        if !error.is(ErrorCode::Replay) && !error.is(ErrorCode::Stale) {
            self.report(parts, error.reason().unwrap_or_default(), Some(error.code));
        }
    }

    pub(super) fn report(&self, parts: &Parts, reason: &str, error_code: Option<i64>) {
        let lapse = Lapse {
            refused_at: (parts.clock)().into(),
            elapsed: self.received.elapsed(),
            reason,
            error_code,
            request_id: &self.params.request_id,
            method: self.method,
            metadata: &self.params.metadata,
            tool: self.tool,
        };
        parts.profiles.all().for_each(|profile| profile.observe_lapse(&lapse));
    }
}
