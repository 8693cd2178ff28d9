//! The async client's transports, on Tokio.

use std::error::Error;
use std::time::Duration;

use acs_core::wire;
use reqwest::{Certificate, ClientBuilder, Url};
use tokio::sync::oneshot;

use super::{
    InProcess, MAX_REPLY_BYTES, Reply, SetupError, Stream, Transport, TransportError, kind_of,
    too_long,
};

/// A Guardian at a URL. It follows no redirect and uses no proxy.
#[derive(Clone, Debug)]
pub struct Http {
    client: reqwest::Client,
    url: Url,
    kind: wire::Transport,
}

impl Http {
    /// Trusts the system's certificate authorities.
    pub fn new(url: &str) -> Result<Self, SetupError> {
        Self::build(url, ClientBuilder::new())
    }

    /// Trusts only the certificate authorities in `pem`.
    pub fn trusting(url: &str, pem: &[u8]) -> Result<Self, SetupError> {
        let roots = Certificate::from_pem_bundle(pem)
            .map_err(|cause| SetupError(format!("the certificates are not PEM: {cause}")))?;
        Self::build(url, ClientBuilder::new().tls_certs_only(roots))
    }

    fn build(url: &str, builder: ClientBuilder) -> Result<Self, SetupError> {
        let url = Url::parse(url)
            .map_err(|cause| SetupError(format!("the Guardian's URL is not valid: {cause}")))?;
        let kind = kind_of(Some(url.scheme()))?;
        // Loading the system's authorities is slow, and fails on a machine that has none.
        let builder =
            if kind == wire::Transport::Http { builder.tls_certs_only([]) } else { builder };
        let client = builder.redirect(reqwest::redirect::Policy::none()).no_proxy().build();
        Ok(Self { client: client.map_err(|cause| SetupError(root_cause(&cause)))?, url, kind })
    }

    async fn post(&self, message: Vec<u8>) -> Result<Reply, TransportError> {
        let broken =
            |error: reqwest::Error| TransportError::Unreachable(root_cause(&error.without_url()));
        let request = self
            .client
            .post(self.url.clone())
            .header("content-type", "application/json")
            .body(message);
        let mut response = request.send().await.map_err(broken)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(broken)? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_REPLY_BYTES {
                return Err(too_long());
            }
        }
        Ok(Reply { status: Some(response.status().as_u16()), body })
    }
}

impl Transport for Http {
    fn kind(&self) -> wire::Transport {
        self.kind
    }

    async fn exchange(&self, message: Vec<u8>, timeout: Duration) -> Result<Reply, TransportError> {
        within(timeout, self.post(message)).await?
    }
}

impl Transport for Stream {
    fn kind(&self) -> wire::Transport {
        wire::Transport::Stdio
    }

    async fn exchange(&self, message: Vec<u8>, timeout: Duration) -> Result<Reply, TransportError> {
        let (deliver, delivered) = oneshot::channel();
        self.submit(message, timeout, move |reply| drop(deliver.send(reply)));
        within(timeout, delivered).await?.unwrap_or(Err(TransportError::Timeout))
    }
}

impl<F, Answering> Transport for InProcess<F>
where
    F: Fn(Vec<u8>) -> Answering + Send + Sync,
    Answering: Future<Output = Vec<u8>> + Send,
{
    fn kind(&self) -> wire::Transport {
        wire::Transport::Stdio
    }

    async fn exchange(&self, message: Vec<u8>, timeout: Duration) -> Result<Reply, TransportError> {
        within(timeout, self.0(message)).await.map(Reply::from)
    }
}

async fn within<T>(timeout: Duration, work: impl Future<Output = T>) -> Result<T, TransportError> {
    tokio::time::timeout(timeout, work).await.map_err(|_| TransportError::Timeout)
}

fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
