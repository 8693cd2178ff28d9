//! HTTP(S) for the blocking client.

use std::net::IpAddr;
use std::time::Duration;

use acs_core::uri::is_loopback;
use acs_core::wire;
use ureq::http::Uri;
use ureq::tls::{PemItem, RootCerts, TlsConfig};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout, time};

use super::{
    BlockingTransport, MAX_REPLY_BYTES, Reply, SetupError, TransportError, kind_of, too_long,
};

/// A Guardian at a URL. It follows no redirect and uses no proxy.
#[derive(Clone, Debug)]
pub struct BlockingHttp {
    agent: ureq::Agent,
    url: Uri,
    kind: wire::Transport,
}

impl BlockingHttp {
    /// Trusts the system's certificate authorities.
    pub fn new(url: &str) -> Result<Self, SetupError> {
        Self::build(url, RootCerts::PlatformVerifier)
    }

    /// Trusts only the certificate authorities in `pem`.
    pub fn trusting(url: &str, pem: &[u8]) -> Result<Self, SetupError> {
        let certificates = ureq::tls::parse_pem(pem).filter_map(|item| match item {
            Ok(PemItem::Certificate(certificate)) => Some(Ok(certificate)),
            Ok(_) => None,
            Err(cause) => Some(Err(SetupError(format!("the certificates are not PEM: {cause}")))),
        });
        Self::build(url, RootCerts::new_with_certs(&certificates.collect::<Result<Vec<_>, _>>()?))
    }

    fn build(url: &str, roots: RootCerts) -> Result<Self, SetupError> {
        let url: Uri = url.parse().unwrap_or_default();
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .tls_config(TlsConfig::builder().root_certs(roots).build());
        let agent = ureq::Agent::with_parts(config.build(), DefaultConnector::new(), Addresses);
        Ok(Self { kind: kind_of(url.scheme_str())?, agent, url })
    }
}

/// For other requests to the same Guardian, under the same rules of trust.
impl From<BlockingHttp> for ureq::Agent {
    fn from(transport: BlockingHttp) -> Self {
        transport.agent
    }
}

impl BlockingTransport for BlockingHttp {
    fn kind(&self) -> wire::Transport {
        self.kind
    }

    fn exchange(&self, message: Vec<u8>, timeout: Duration) -> Result<Reply, TransportError> {
        let request = self.agent.post(&self.url).config().timeout_global(Some(timeout)).build();
        let reply =
            request.content_type("application/json").send(&message[..]).and_then(|mut response| {
                let body = response
                    .body_mut()
                    .with_config()
                    .limit(MAX_REPLY_BYTES as u64)
                    .read_to_vec()?;
                Ok(Reply { status: Some(response.status().as_u16()), body })
            });
        reply.map_err(|error| match error {
            ureq::Error::Timeout(_) => TransportError::Timeout,
            ureq::Error::BodyExceedsLimit(_) => too_long(),
            other => TransportError::Unreachable(other.to_string()),
        })
    }
}

/// To keep its timeout, ureq starts a thread to look the host up for every request. A host that
/// needs no name server cannot be slow.
#[derive(Debug)]
struct Addresses;

impl Resolver for Addresses {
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
