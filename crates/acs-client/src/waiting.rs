//! Guarding an action, and waiting for its approver if it is held.

use std::time::{Duration, Instant};

use acs_core::wire::{self, ApprovalStatus, Decision, Id, Payload, Posture, Resolution};

use crate::failover::send_once;
use crate::session::Stamp;
use crate::transport::{BlockingTransport, Transport};
use crate::{Client, Permit, Refusal, blocking};

const HOLD: Duration = Duration::from_secs(20);
/// A stream answers in order, so the session's other steps queue behind a wait.
const HOLD_ON_A_STREAM: Duration = Duration::from_millis(100);
/// Between tries at a Guardian that is restarting.
const PAUSE: Duration = Duration::from_millis(100);

impl<T: Transport> Client<T> {
    /// As [`guard`](Self::guard), but an action that is held for an approver is sent again once
    /// they have answered or their time is up. If `patience` runs out first, the ask or the
    /// deferral is the refusal, and the approval stays pending.
    ///
    /// ```no_run
    /// # use acs_client::{Client, transport::Http, wire::ToolCallRequest};
    /// # use std::time::Duration;
    /// # async fn example(client: Client<Http>, refund: ToolCallRequest) -> Result<(), Box<dyn std::error::Error>> {
    /// let permit = client.guard_waiting(refund, Duration::from_secs(300)).await?;
    /// # Ok(()) }
    /// ```
    pub async fn guard_waiting<P: Payload + Clone>(
        &self,
        action: P,
        patience: Duration,
    ) -> Result<Permit<P>, Refusal> {
        let started = Instant::now();
        let mut outcome = self.guard(action.clone()).await;
        while let Some(approval) = outcome.as_ref().err().and_then(worth_waiting_for) {
            if !self.is_settled(approval, || patience.saturating_sub(started.elapsed())).await {
                break;
            }
            // The Guardian has objected to this action, so its silence is no leave to proceed.
            let mut config = self.config.clone();
            config.on_decision_failure = Posture::Deny;
            outcome = self.step_under(&config, action.clone()).await;
        }
        outcome
    }

    async fn is_settled(&self, approval: &Id, left: impl Fn() -> Duration) -> bool {
        let is_stream = self.transport.kind() == wire::Transport::Stdio;
        while !left().is_zero() {
            let (sent, hold) =
                (Instant::now(), left().min(if is_stream { HOLD_ON_A_STREAM } else { HOLD }));
            let (message, wait) =
                self.session.lock().begin_wait(&self.config, approval, hold, Stamp::now());
            let reply = send_once(
                &self.transport,
                message,
                hold.saturating_add(self.config.handshake_timeout),
            )
            .await;
            let state = self.session.lock().finish_wait(&self.config, wait, reply);
            match state {
                Ok(state) if state.status != ApprovalStatus::Pending => return true,
                Err(failure) if !failure.is_outage => return false,
                _ => self.transport.pause(PAUSE.saturating_sub(sent.elapsed()).min(left())).await,
            }
        }
        false
    }
}

impl<T: BlockingTransport> blocking::Client<T> {
    /// As [`guard`](Self::guard), but waits up to `patience` for an approver's answer.
    pub fn guard_waiting<P: Payload + Clone>(
        &self,
        action: P,
        patience: Duration,
    ) -> Result<Permit<P>, Refusal> {
        blocking::finish(self.0.guard_waiting(action, patience))
    }
}

/// More context can only come from the caller, who must therefore get the deferral.
fn worth_waiting_for(refusal: &Refusal) -> Option<&Id> {
    match &refusal.answer()?.verdict.decision {
        Decision::Defer { defer_details, .. }
            if defer_details.resolution_method == Resolution::AdditionalContext =>
        {
            None
        }
        _ => refusal.approval().map(|approval| &approval.id),
    }
}
