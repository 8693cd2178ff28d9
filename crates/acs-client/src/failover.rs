//! Sending a request to one Guardian after another.

use std::time::{Duration, Instant};

use crate::session::{Outgoing, Stamp, is_absence};
use crate::transport::{Reply, Transport, TransportError};

/// No try begins once so many timeouts have passed.
const TIMEOUTS_OF_PATIENCE: u32 = 2;

/// Makes at most as many tries as the transport has addresses. `again` gives the request under a new id.
///
/// Each try has the whole `timeout`, since its Guardian counts on that. With less, a deny that came
/// late would pass for an outage, which a client's posture may take as leave to proceed.
pub(crate) async fn send(
    transport: &impl Transport,
    request: Outgoing,
    timeout: Duration,
    mut again: impl FnMut(Stamp) -> Outgoing,
) -> Result<Reply, TransportError> {
    let mut message = transport.sign(request).await?;
    let (began, patience) = (Instant::now(), timeout.saturating_mul(TIMEOUTS_OF_PATIENCE));
    for _ in 1..transport.addresses() {
        let reply = transport.exchange(message, timeout).await;
        if !is_absence(&reply) || began.elapsed() >= patience {
            return reply;
        }
        message = transport.sign(again(Stamp::now())).await?;
    }
    transport.exchange(message, timeout).await
}

/// For a caller that tries again anyway.
pub(crate) async fn send_once(
    transport: &impl Transport,
    request: Outgoing,
    timeout: Duration,
) -> Result<Reply, TransportError> {
    transport.exchange(transport.sign(request).await?, timeout).await
}
