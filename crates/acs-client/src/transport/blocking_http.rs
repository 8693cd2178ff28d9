//! HTTP(S) for the blocking client.

use std::net::IpAddr;
use std::path::Path;
use std::time::Duration;

use acs_core::uri::is_loopback;
use acs_core::wire;
use ureq::http::Uri;
use ureq::tls::{Certificate, ClientCert, PrivateKey, RootCerts, TlsConfig};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout, time};

use super::addresses::Addresses;
use super::tls::{Identity, certificates};
use super::{BlockingTransport, MAX_REPLY_BYTES, Reply, SetupError, Tls, TransportError, too_long};

/// A Guardian at a URL, or several that share a store, at URLs with commas between them. It follows
/// no redirect and uses no proxy.
#[derive(Clone, Debug)]
pub struct BlockingHttp {
    agent: ureq::Agent,
    addresses: Addresses<Uri>,
}

impl BlockingHttp {
    /// Trusts the system's certificate authorities.
    pub fn new(urls: &str) -> Result<Self, SetupError> {
        Self::with_tls(urls, &Tls::default())
    }

    /// Trusts only the certificate authorities in `pem`.
    pub fn trusting(urls: &str, pem: &[u8]) -> Result<Self, SetupError> {
        Self::with_tls(urls, &Tls::default().trusting(pem)?)
    }

    /// Trusts and presents what `tls` says.
    pub fn with_tls(urls: &str, tls: &Tls) -> Result<Self, SetupError> {
        let addresses = Addresses::parse(urls, |url| url.parse().ok())?;
        let roots = (tls.roots.as_deref())
            .map_or(RootCerts::PlatformVerifier, |roots| RootCerts::new_with_certs(&owned(roots)));
        let identity = tls.identity.as_deref().map(client_cert).transpose()?;
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .timeout_resolve(addresses.connect_time())
            .timeout_connect(addresses.connect_time())
            .tls_config(TlsConfig::builder().root_certs(roots).client_cert(identity).build());
        let agent = ureq::Agent::with_parts(config.build(), DefaultConnector::new(), LookUp);
        Ok(Self { agent, addresses })
    }

    /// Keeps which address is in use in a file in `folder`, so that the next process need not find
    /// out again which are down.
    #[must_use]
    pub fn remembering_in(mut self, folder: &Path) -> Self {
        self.addresses.remember_in(folder);
        self
    }
}

fn client_cert(Identity { chain, key }: &Identity) -> Result<ClientCert, SetupError> {
    let key = PrivateKey::from_pem(key).map_err(|cause| SetupError(cause.to_string()))?;
    Ok(ClientCert::new_with_certs(&owned(&certificates(chain)?), key))
}

fn owned(certificates: &[impl AsRef<[u8]>]) -> Vec<Certificate<'static>> {
    certificates.iter().map(|der| Certificate::from_der(der.as_ref()).to_owned()).collect()
}

/// For other requests to the same Guardian, under the same rules of trust.
impl From<BlockingHttp> for ureq::Agent {
    fn from(transport: BlockingHttp) -> Self {
        transport.agent
    }
}

impl BlockingTransport for BlockingHttp {
    fn kind(&self) -> wire::Transport {
        self.addresses.kind
    }

    fn addresses(&self) -> usize {
        self.addresses.len()
    }

    fn exchange(&self, message: Vec<u8>, timeout: Duration) -> Result<Reply, TransportError> {
        let (place, url) = self.addresses.in_use();
        let request = self.agent.post(url).config().timeout_global(Some(timeout)).build();
        let reply =
            request.content_type("application/json").send(&message[..]).and_then(|mut response| {
                let body = response
                    .body_mut()
                    .with_config()
                    .limit(MAX_REPLY_BYTES as u64)
                    .read_to_vec()?;
                Ok(Reply { status: Some(response.status().as_u16()), body })
            });
        let reply = reply.map_err(|error| match error {
            ureq::Error::Timeout(_) => TransportError::Timeout,
            ureq::Error::BodyExceedsLimit(_) => too_long(),
            other => TransportError::Unreachable(other.to_string()),
        });
        self.addresses.note(place, &reply);
        reply
    }
}

/// To keep its timeout, ureq starts a thread to look the host up for every request. A host that
/// needs no name server cannot be slow.
#[derive(Debug)]
struct LookUp;

impl Resolver for LookUp {
    fn resolve(
        &self,
        url: &Uri,
        config: &ureq::config::Config,
        mut timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        if url.host().is_some_and(|host| is_loopback(host) || host.parse::<IpAddr>().is_ok()) {
            timeout.after = time::Duration::NotHappening;
        }
        DefaultResolver::default().resolve(url, config, timeout)
    }
}
