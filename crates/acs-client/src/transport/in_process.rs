//! A Guardian in the same process.

use std::time::Duration;

use acs_core::wire;

use super::{BlockingTransport, Reply, TransportError};

/// A function from a message to its reply, or for the async client to a future of it.
///
/// A blocking function cannot be interrupted, so it is trusted to keep its own deadline.
#[derive(Clone, Debug)]
pub struct InProcess<F>(pub F);

impl<F: Fn(Vec<u8>) -> Vec<u8> + Send + Sync> BlockingTransport for InProcess<F> {
    fn kind(&self) -> wire::Transport {
        wire::Transport::Stdio
    }

    fn exchange(&self, message: Vec<u8>, _: Duration) -> Result<Reply, TransportError> {
        Ok(self.0(message).into())
    }
}
