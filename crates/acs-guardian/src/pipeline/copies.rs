//! The copies of a step that may be kept or shown. Each is absent if making it takes too long.

use std::sync::Arc;
use std::time::Instant;

use acs_core::json::member;
use acs_core::record::StoredRequest;
use acs_core::signing::Verified;
use acs_core::wire::Verdict;
use serde_json::Value;

use super::{Signed, Step, background};
use crate::approvals::Action;
use crate::redaction::Redactor;

/// The request and its verdict, as `redactor` leaves them.
pub(super) async fn redacted(
    step: &Signed,
    verdict: &Verdict,
    redactor: Redactor,
    deadline: Instant,
) -> serde_json::Result<Option<(StoredRequest, Verdict)>> {
    let redact = move |step: &Step, verified: &Verified, verdict: &Verdict| {
        let params = member(&step.envelope, "params").unwrap_or(&Value::Null);
        redactor.step(&step.method, params, verified, verdict)
    };
    if step.is_small() {
        return redact(step, &step.verified, verdict).map(Some);
    }
    let share = &step.share;
    let (step, verified, verdict) =
        (Arc::clone(&step.step), Arc::clone(&step.verified), verdict.clone());
    background::until(share, deadline, move || redact(&step, &verified, &verdict)).await.transpose()
}

/// The same for whoever must judge the step. An excerpt could leave out the part that matters.
pub(super) async fn whole(
    step: &Signed,
    verdict: &Verdict,
    touches_secret_file: bool,
    deadline: Instant,
) -> serde_json::Result<Option<(Action, Verdict)>> {
    let redactor = Redactor { keep_full_content: true, touches_secret_file };
    let copies = redacted(step, verdict, redactor, deadline).await?;
    copies.map(|(request, verdict)| Ok((Action::of(step, &request)?, verdict))).transpose()
}
