//! What a Guardian does about approvals when no step prompts it.

use std::sync::{Arc, Weak};
use std::time::Duration;

use super::closing::{Closing, close};
use super::{Held, announce};
use crate::guardian::Parts;
use crate::operator::OperatorError;
use crate::store::{ApprovalQuery, StoreError};

/// Verdicts go by the clock. This only bounds how late an expiry is recorded.
const SWEEP_EVERY: Duration = Duration::from_secs(1);
const BATCH: u32 = 256;

/// Runs until the Guardian is closed or dropped.
pub(crate) async fn run(parts: Weak<Parts>) {
    if let Some(parts) = Parts::in_service(&parts) {
        report(call_services_again(&parts).await.map_err(Into::into));
    }
    loop {
        tokio::time::sleep(SWEEP_EVERY).await;
        let Some(parts) = Parts::in_service(&parts) else { return };
        report(expire(&parts).await);
    }
}

fn report(outcome: Result<(), OperatorError>) {
    if let Err(cause) = outcome {
        tracing::warn!("cannot look after the approvals: {cause}");
    }
}

/// A Guardian that stopped may not have delivered them.
async fn call_services_again(parts: &Arc<Parts>) -> Result<(), StoreError> {
    let mut after = 0;
    loop {
        let page = parts.store.approvals(ApprovalQuery::Pending { after, limit: BATCH }).await?;
        let Some(last) = page.last() else { return Ok(()) };
        after = last.number;
        for found in page {
            announce::to_services(parts, &serde_json::from_str::<Held>(&found.document)?.approval);
        }
        tokio::task::yield_now().await;
    }
}

async fn expire(parts: &Parts) -> Result<(), OperatorError> {
    loop {
        let query = ApprovalQuery::Due { by: (parts.clock)(), limit: BATCH };
        let due = Held::find(parts.store.as_ref(), query).await?;
        for held in &due {
            let Ok(_open) = parts.open_steps.acquire().await else { return Ok(()) };
            match close(parts, &held.approval, &Closing::Expire).await {
                // A step or another Guardian got there first.
                Ok(_) | Err(OperatorError::Conflict(_)) => {}
                Err(cause) => return Err(cause),
            }
        }
        if due.len() < BATCH as usize {
            return Ok(());
        }
    }
}
