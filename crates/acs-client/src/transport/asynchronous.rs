//! The async client's transports, on Tokio.

use std::error::Error;
use std::path::Path;
use std::time::Duration;

use acs_core::wire;
use reqwest::{Certificate, ClientBuilder, Url};
use tokio::sync::oneshot;
use zeroize::Zeroizing;

use super::addresses::Addresses;
use super::{
    InProcess, MAX_REPLY_BYTES, Reply, SetupError, Stream, Tls, Transport, TransportError, too_long,
};

/// Shorter than a Guardian keeps an idle connection, so that no step is sent on one that is closing.
const IDLE_TIME: Duration = Duration::from_secs(15);

/// A Guardian at a URL, or several that share a store, at URLs with commas between them. It follows
/// no redirect and uses no proxy.
#[derive(Clone, Debug)]
pub struct Http {
    client: reqwest::Client,
    addresses: Addresses<Url>,
}

impl Http {
    /// Trusts the system's certificate authorities.
    pub fn new(urls: &str) -> Result<Self, SetupError> {
        Self::with_tls(urls, &Tls::default())
    }

    /// Trusts only the certificate authorities in `pem`.
    pub fn trusting(urls: &str, pem: &[u8]) -> Result<Self, SetupError> {
        Self::with_tls(urls, &Tls::default().trusting(pem)?)
    }

    /// Trusts and presents what `tls` says.
    ///
    /// ```no_run
    /// # use acs_client::transport::{Http, Tls};
    /// # async fn example(ca_pem: Vec<u8>, certificate_pem: Vec<u8>, key_pem: Vec<u8>) -> Result<(), Box<dyn std::error::Error>> {
    /// let tls = Tls::default().trusting(&ca_pem)?.presenting(&certificate_pem, &key_pem)?;
    /// let guardians = Http::with_tls("https://a.example.com/acs,https://b.example.com/acs", &tls)?;
    /// # Ok(()) }
    /// ```
    pub fn with_tls(urls: &str, tls: &Tls) -> Result<Self, SetupError> {
        let addresses = Addresses::parse(urls, |url| Url::parse(url).ok())?;
        let client =
            Self::client(&addresses, tls).map_err(|cause| SetupError(root_cause(&cause)))?;
        Ok(Self { client, addresses })
    }

    /// Keeps which address is in use in a file in `folder`, so that the next process need not find
    /// out again which are down.
    #[must_use]
    pub fn remembering_in(mut self, folder: &Path) -> Self {
        self.addresses.remember_in(folder);
        self
    }

    fn client(addresses: &Addresses<Url>, tls: &Tls) -> reqwest::Result<reqwest::Client> {
        let mut builder = ClientBuilder::new()
            .redirect(reqwest::redirect::Policy::none())
            .no_proxy()
            .pool_idle_timeout(IDLE_TIME);
        if let Some(time) = addresses.connect_time() {
            builder = builder.connect_timeout(time);
        }
        // Loading the system's authorities is slow, and fails on a machine that has none.
        if tls.roots.is_some() || addresses.kind == wire::Transport::Http {
            let roots = tls.roots.iter().flatten().map(|root| Certificate::from_der(root));
            builder = builder.tls_certs_only(roots.collect::<Result<Vec<_>, _>>()?);
        }
        if let Some(own) = &tls.identity {
            let pem = Zeroizing::new([own.chain.as_slice(), own.key.as_slice()].join(&b'\n'));
            builder = builder.identity(reqwest::Identity::from_pem(&pem)?);
        }
        builder.build()
    }

    async fn post(&self, url: &Url, message: Vec<u8>) -> Result<Reply, TransportError> {
        let broken =
            |error: reqwest::Error| TransportError::Unreachable(root_cause(&error.without_url()));
        let request =
            self.client.post(url.clone()).header("content-type", "application/json").body(message);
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
        self.addresses.kind
    }

    fn addresses(&self) -> usize {
        self.addresses.len()
    }

    async fn exchange(&self, message: Vec<u8>, timeout: Duration) -> Result<Reply, TransportError> {
        let (place, url) = self.addresses.in_use();
        let reply = within(timeout, self.post(url, message)).await.flatten();
        self.addresses.note(place, &reply);
        reply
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
