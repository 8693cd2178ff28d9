//! Ways to reach a Guardian.

#[cfg(any(feature = "tokio", feature = "blocking-http"))]
mod addresses;
#[cfg(feature = "tokio")]
mod asynchronous;
#[cfg(feature = "blocking-http")]
mod blocking_http;
mod in_process;
#[cfg(unix)]
mod socket;
mod stream;
#[cfg(any(feature = "tokio", feature = "blocking-http"))]
mod tls;

use std::sync::Arc;
use std::time::Duration;

use acs_core::wire;

#[cfg(any(feature = "tokio", feature = "blocking-http"))]
pub use self::addresses::urls;
#[cfg(feature = "tokio")]
pub use self::asynchronous::Http;
#[cfg(feature = "blocking-http")]
pub use self::blocking_http::BlockingHttp;
pub use self::in_process::InProcess;
#[cfg(unix)]
pub use self::socket::BlockingSocket;
pub use self::stream::Stream;
#[cfg(any(feature = "tokio", feature = "blocking-http"))]
pub use self::tls::Tls;
use crate::session::Outgoing;

/// An answer may carry a whole edited message, and a little more.
const MAX_REPLY_BYTES: usize = 4 * acs_core::DEFAULT_MAX_MESSAGE_BYTES;

/// Carries one message to a Guardian and its reply back.
pub trait Transport: Send + Sync {
    /// Signs a request. A slow signature is made where it holds up no other task.
    fn sign(
        &self,
        request: Outgoing,
    ) -> impl Future<Output = Result<Vec<u8>, TransportError>> + Send {
        async {
            #[cfg(feature = "tokio")]
            if let (true, Ok(runtime)) = (request.is_slow(), tokio::runtime::Handle::try_current())
            {
                let stopped =
                    |_| Err(TransportError::Unsendable("the runtime is stopping".to_owned()));
                return runtime.spawn_blocking(|| request.sign()).await.unwrap_or_else(stopped);
            }
            request.sign()
        }
    }

    /// Lets `time` pass. Outside Tokio it blocks the thread, so give another runtime's timer here.
    fn pause(&self, time: Duration) -> impl Future<Output = ()> + Send {
        async move {
            #[cfg(feature = "tokio")]
            if tokio::runtime::Handle::try_current().is_ok() {
                return tokio::time::sleep(time).await;
            }
            std::thread::sleep(time);
        }
    }

    /// What to call it in the handshake.
    fn kind(&self) -> wire::Transport;

    /// How many Guardians it can reach. If one is absent, its next exchange goes to another, and the
    /// client sends the step again.
    fn addresses(&self) -> usize {
        1
    }

    /// Sends `message`, and waits at most `timeout` for the whole reply.
    fn exchange(
        &self,
        message: Vec<u8>,
        timeout: Duration,
    ) -> impl Future<Output = Result<Reply, TransportError>> + Send;
}

/// The same, for the [blocking client](crate::blocking::Client).
pub trait BlockingTransport: Send + Sync {
    /// What to call it in the handshake.
    fn kind(&self) -> wire::Transport;

    /// How many Guardians it can reach. If one is absent, its next exchange goes to another, and the
    /// client sends the step again.
    fn addresses(&self) -> usize {
        1
    }

    /// Sends `message`, and waits at most `timeout` for the whole reply.
    fn exchange(&self, message: Vec<u8>, timeout: Duration) -> Result<Reply, TransportError>;
}

/// What came back, unverified.
#[derive(Clone, Debug)]
pub struct Reply {
    /// The HTTP status, if it came over HTTP.
    pub status: Option<u16>,
    /// The bytes.
    pub body: Vec<u8>,
}

/// Why nothing usable came back.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TransportError {
    /// Time ran out.
    #[error("the Guardian did not answer in time")]
    Timeout,
    /// The connection could not be made, or broke.
    #[error("the Guardian cannot be reached: {0}")]
    Unreachable(String),
    /// The request could not be signed, or is too large. This blocks under either posture.
    #[error("the step cannot be sent: {0}")]
    Unsendable(String),
    /// Something answered, but not with a message of a sane size. This blocks under either posture.
    #[error("the reply cannot be read: {0}")]
    Garbled(String),
}

/// A transport that cannot be set up as asked.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(String);

impl From<Vec<u8>> for Reply {
    fn from(body: Vec<u8>) -> Self {
        Self { status: None, body }
    }
}

/// Lets several sessions share one transport.
impl<T: Transport> Transport for Arc<T> {
    fn sign(
        &self,
        request: Outgoing,
    ) -> impl Future<Output = Result<Vec<u8>, TransportError>> + Send {
        T::sign(self, request)
    }

    fn pause(&self, time: Duration) -> impl Future<Output = ()> + Send {
        T::pause(self, time)
    }

    fn kind(&self) -> wire::Transport {
        T::kind(self)
    }

    fn addresses(&self) -> usize {
        T::addresses(self)
    }

    fn exchange(
        &self,
        message: Vec<u8>,
        timeout: Duration,
    ) -> impl Future<Output = Result<Reply, TransportError>> + Send {
        T::exchange(self, message, timeout)
    }
}

/// Lets several sessions share one transport.
impl<T: BlockingTransport + ?Sized> BlockingTransport for Arc<T> {
    fn kind(&self) -> wire::Transport {
        T::kind(self)
    }

    fn addresses(&self) -> usize {
        T::addresses(self)
    }

    fn exchange(&self, message: Vec<u8>, timeout: Duration) -> Result<Reply, TransportError> {
        T::exchange(self, message, timeout)
    }
}

fn too_long() -> TransportError {
    TransportError::Garbled(format!("it is longer than {MAX_REPLY_BYTES} bytes"))
}
