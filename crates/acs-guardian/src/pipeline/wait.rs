//! `system/x_await`, which changes nothing in the store.

use std::sync::Arc;
use std::time::Duration;

use acs_core::replay::Replayed;
use acs_core::wire::{Await, Awaited, ErrorCode, RpcError, Transport};
use serde::Deserialize as _;
use serde_json::{Value, json};

use super::Signed;
use super::unrecorded::Unrecorded;
use crate::approvals::{Approval, waiting};
use crate::guardian::Parts;
use crate::quota::Unadmitted;
use crate::validation::invalid;

/// Shorter than the time that proxies give an idle request.
const LONGEST_WAIT: Duration = Duration::from_secs(25);
/// A stream answers in order, so a wait holds up the steps behind it.
const LONGEST_WAIT_ON_A_STREAM: Duration = Duration::from_secs(1);

/// How long a message that came over one of `transports` may be kept waiting.
pub(super) fn longest(transports: &[Transport]) -> Duration {
    if transports == [Transport::Stdio] { LONGEST_WAIT_ON_A_STREAM } else { LONGEST_WAIT }
}

pub(super) async fn answer(
    parts: &Arc<Parts>,
    step: &Signed,
    longest: Duration,
) -> Result<Value, RpcError> {
    let admitted = step.share.admit_wait(step.request_key(), step.received);
    let _ticket = admitted.map_err(|why| match why {
        Unadmitted::Repeated => RpcError::from(Replayed::RequestId),
        Unadmitted::Exceeded(exceeded) => Unrecorded::Quota(exceeded).as_error(step),
    })?;
    let fault = |cause: &str| invalid(ErrorCode::InvalidParams, "/params/payload", cause);
    let Await { approval_id, wait_ms } =
        Await::deserialize(step.payload()).map_err(|it| fault(&it.to_string()))?;
    let is_own = |approval: &Approval| {
        approval.session_id == step.params.metadata.session_id
            && approval.principal == step.principal()
    };
    // A large message holds memory that other steps need.
    let patience =
        if step.is_small() { Duration::from_millis(wait_ms).min(longest) } else { Duration::ZERO };
    let state = waiting::wait(parts, &approval_id, is_own, patience)
        .await
        .map_err(|cause| RpcError::new(ErrorCode::Internal, "store_failure", cause.0))?;
    Ok(json!(Awaited {
        x_approval: state.ok_or_else(|| fault("this session has no such approval"))?
    }))
}
