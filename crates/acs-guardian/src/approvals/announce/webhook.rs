//! A message for each new ask, in the form of Slack's incoming webhooks.

use std::sync::Arc;
use std::time::Duration;

use acs_core::text::printable;
use serde_json::{Value, json};
use tokio::sync::{Mutex, Semaphore};

use crate::BuildError;
use crate::approvals::Approval;
use crate::outbound::Endpoint;

const BACKLOG: usize = 1024;
const ATTEMPTS: u32 = 4;
const TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// Escaping makes text up to five times as long, and Slack refuses a block of over 3,000 characters.
const BLOCK_CHARS: usize = 590;

pub(crate) struct Webhook {
    /// Messages go one at a time, in order.
    endpoint: Mutex<Endpoint>,
    backlog: Arc<Semaphore>,
}

impl Webhook {
    pub(super) fn new(url: &str) -> Result<Self, BuildError> {
        let endpoint = Endpoint::new(url).ok_or(BuildError::Url("approvals.webhook_url"))?;
        Ok(Self { endpoint: Mutex::new(endpoint), backlog: Arc::new(Semaphore::new(BACKLOG)) })
    }

    pub(super) fn announce(self: &Arc<Self>, approval: &Approval) {
        let id = approval.state.id.clone();
        let Ok(place) = Arc::clone(&self.backlog).try_acquire_owned() else {
            return tracing::warn!(%id, "the webhook is too far behind to be told of this approval");
        };
        let (webhook, message) = (Arc::clone(self), message(approval));
        tokio::spawn(async move {
            if let Err(cause) = webhook.deliver(&message).await {
                tracing::warn!(%id, "the webhook was not told of this approval: {cause}");
            }
            drop(place);
        });
    }

    async fn deliver(&self, message: &Value) -> Result<(), String> {
        let endpoint = self.endpoint.lock().await;
        let mut attempt = 1;
        loop {
            let (fault, asked_pause) =
                match endpoint.post(message.to_string().into(), None, TIMEOUT).await {
                    Ok(reply) if reply.status().is_success() => return Ok(()),
                    Ok(reply) => {
                        let fault = format!("it answered with status {}", reply.status().as_u16());
                        if reply.status().is_client_error() && reply.status() != 429 {
                            return Err(fault);
                        }
                        let seconds = reply
                            .headers()
                            .get("retry-after")
                            .and_then(|it| it.to_str().ok()?.parse().ok());
                        (fault, seconds)
                    }
                    Err(fault) => (fault.to_owned(), None),
                };
            if attempt == ATTEMPTS {
                return Err(fault);
            }
            let pause = Duration::from_secs(asked_pause.unwrap_or(1 << (attempt - 1)));
            tokio::time::sleep(pause.min(LONGEST_PAUSE)).await;
            attempt += 1;
        }
    }
}

/// What an agent wrote goes only into plain-text blocks, where it can make no link or mention.
fn message(approval: &Approval) -> Value {
    let Approval { state, agent_id, approver, subject, rules, reason, .. } = approval;
    let text = format!("An agent's action waits for approval {:.8}.", state.id);
    let lines = [
        text.clone(),
        format!("{agent_id}: {subject}"),
        format!("{}: {reason}", rules.join(", ")),
        format!(
            "For {approver} to answer by {:.0}: acs approvals show {:.8}",
            state.expires_at.instant(),
            state.id
        ),
    ];
    let block = |line: String| {
        let shown = format!("{:.BLOCK_CHARS$}", printable(&line));
        let escaped = shown.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        json!({"type": "section", "text": {"type": "plain_text", "text": escaped, "emoji": false}})
    };
    json!({"text": text, "blocks": lines.map(block)})
}
