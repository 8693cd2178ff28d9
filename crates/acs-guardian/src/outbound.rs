//! The HTTP calls that a Guardian makes, each to a URL that its operator has set.

use std::time::Duration;

use acs_core::uri::is_loopback;
use ureq::http::{Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use zeroize::Zeroizing;

const MAX_REPLY_BYTES: u64 = 1 << 20;

#[derive(Clone)]
pub(crate) struct Endpoint {
    agent: ureq::Agent,
    url: Uri,
}

/// Whether a credential that travels to or from `url` is safe from the network.
pub fn is_private(url: &str) -> bool {
    let url: Uri = url.parse().unwrap_or_default();
    match url.scheme_str() {
        Some("https") => true,
        Some("http") => url.host().is_some_and(is_loopback),
        _ => false,
    }
}

impl Endpoint {
    /// It follows no redirect. Other machines are reached through the environment's proxy.
    pub(crate) fn new(url: &str) -> Option<Self> {
        let url = url
            .parse()
            .ok()
            .filter(|url: &Uri| matches!(url.scheme_str(), Some("http" | "https")))?;
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(ureq::Proxy::try_from_env().filter(|_| !url.host().is_some_and(is_loopback)))
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build());
        Some(Self { agent: config.build().into(), url })
    }

    /// The error quotes nothing, since a URL may hold a token.
    pub(crate) async fn post(
        &self,
        json: Vec<u8>,
        bearer: Option<Zeroizing<String>>,
        timeout: Duration,
    ) -> Result<Response<Vec<u8>>, &'static str> {
        let Self { agent, url } = self.clone();
        let call = move || {
            let mut request = agent.post(url).config().timeout_global(Some(timeout)).build();
            if let Some(token) = bearer {
                request = request.header("authorization", format!("Bearer {}", *token));
            }
            let (head, mut body) =
                request.content_type("application/json").send(&json[..])?.into_parts();
            Ok(Response::from_parts(head, body.with_config().limit(MAX_REPLY_BYTES).read_to_vec()?))
        };
        match tokio::time::timeout(timeout, tokio::task::spawn_blocking(call)).await {
            Ok(Ok(Ok(response))) => Ok(response),
            Err(_) | Ok(Ok(Err(ureq::Error::Timeout(_)))) => Err("it did not answer in time"),
            Ok(Ok(Err(ureq::Error::BodyExceedsLimit(_)))) => Err("its answer is larger than 1 MiB"),
            Ok(_) => Err("it cannot be reached"),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_tls_and_loopback_are_private() {
        for url in
            ["https://example.com/a", "http://127.0.0.1:80/", "http://[::1]:1", "http://LOCALHOST"]
        {
            assert!(super::is_private(url), "{url}");
        }
        for url in [
            "http://example.com",
            "http://localhost@example.com",
            "http://127.0.0.1.example.com",
            "localhost",
        ] {
            assert!(!super::is_private(url), "{url}");
        }
    }
}
