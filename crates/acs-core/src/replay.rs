//! The rules that keep a captured request from being used again.
//!
//! A request is fresh while its timestamp is near the Guardian's clock, and new if its session
//! has seen neither its `request_id` nor its nonce. The Guardian's store remembers the [`Marks`].

use serde_json::json;
use uuid::Uuid;

use crate::wire::{ErrorCode, Hash, Params, RpcError, Timestamp};

/// How far a timestamp may be from the Guardian's clock unless configured otherwise.
pub const DEFAULT_SKEW_MS: u64 = 300_000;

/// Refuses a timestamp more than `window_ms` before or after `now`.
pub fn check_clock(
    timestamp: &Timestamp,
    now: jiff::Timestamp,
    window_ms: u64,
) -> Result<(), RpcError> {
    let ahead = timestamp.instant().duration_since(now);
    if ahead.as_millis().unsigned_abs() <= u128::from(window_ms) {
        return Ok(());
    }
    let side = if ahead.is_positive() { "ahead of" } else { "behind" };
    let message = format!(
        "the timestamp is {} s {side} the Guardian's clock, and at most {window_ms} ms is allowed",
        ahead.as_secs().unsigned_abs()
    );
    Err(RpcError::new(ErrorCode::Stale, "timestamp_out_of_window", message)
        .with("skew_window_ms", json!(window_ms)))
}

/// What a request uses up in its session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marks {
    /// Its `request_id`.
    pub request_id: Uuid,
    /// A hash of its nonce. The nonce itself is what keeps `request_hash` from confirming a guess
    /// at a redacted secret, so it is not kept.
    pub nonce: Option<[u8; 16]>,
}

/// Which mark a request shares with an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Replayed {
    /// Its `request_id`.
    RequestId,
    /// Its nonce.
    Nonce,
}

impl Marks {
    /// The marks of a request.
    pub fn of<P>(params: &Params<P>) -> Self {
        let nonce = params
            .nonce
            .as_ref()
            .and_then(|nonce| Hash::of(nonce.as_bytes()).0.first_chunk().copied());
        Self { request_id: params.request_id.uuid(), nonce }
    }

    /// The mark that this request shares with `earlier`, if any.
    pub fn repeats(&self, earlier: &Self) -> Option<Replayed> {
        if self.request_id == earlier.request_id {
            return Some(Replayed::RequestId);
        }
        (self.nonce.is_some() && self.nonce == earlier.nonce).then_some(Replayed::Nonce)
    }
}

impl From<Replayed> for RpcError {
    fn from(replayed: Replayed) -> Self {
        let (reason, member) = match replayed {
            Replayed::RequestId => ("duplicate_request_id", "request_id"),
            Replayed::Nonce => ("duplicate_nonce", "nonce"),
        };
        Self::new(
            ErrorCode::Replay,
            reason,
            format!("this session has already seen this {member}; a retry needs a new one"),
        )
    }
}
