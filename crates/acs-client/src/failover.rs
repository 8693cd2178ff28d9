//! Sending a request to one Guardian after another, within its one timeout.

use std::time::{Duration, Instant};

use crate::session::{Outgoing, Stamp, is_absence};
use crate::transport::{Reply, Transport, TransportError};

/// A Guardian that works answers by nine tenths of the timeout, if only with a deny. Giving up on it
/// sooner could turn a slow deny into a second try.
const PATIENCE_IN_TWENTIETHS: u32 = 19;

/// Tries each of the transport's addresses at most once. `again` gives the request under a new id.
pub(crate) async fn send(
    transport: &impl Transport,
    request: Outgoing,
    timeout: Duration,
    mut again: impl FnMut(Stamp) -> Outgoing,
) -> Result<Reply, TransportError> {
    let mut message = transport.sign(request).await?;
    let (began, mut left) = (Instant::now(), timeout);
    for _ in 1..transport.addresses() {
        let reply = transport.exchange(message, left / 20 * PATIENCE_IN_TWENTIETHS).await;
        if !is_absence(&reply) || began.elapsed() >= timeout {
            return reply;
        }
        message = transport.sign(again(Stamp::now())).await?;
        left = timeout.saturating_sub(began.elapsed());
    }
    transport.exchange(message, left).await
}

/// For a caller that tries again anyway.
pub(crate) async fn send_once(
    transport: &impl Transport,
    request: Outgoing,
    timeout: Duration,
) -> Result<Reply, TransportError> {
    transport.exchange(transport.sign(request).await?, timeout).await
}
