//! OCSF events over HTTP.

use std::thread::sleep;
use std::time::Duration;

use ureq::Body;
use ureq::http::header::{CONTENT_TYPE, RETRY_AFTER};
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};

use crate::{Error, Event, Format, Sink};

const TIMEOUT: Duration = Duration::from_secs(10);
/// Before each further attempt. The queue fills meanwhile, so they are few.
const PAUSES: [Duration; 3] =
    [Duration::from_millis(250), Duration::from_secs(1), Duration::from_secs(4)];
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// Posts each batch to a URL as JSON Lines, up to four times if the fault may pass. It follows no
/// redirect and uses no proxy.
pub struct Collector {
    agent: ureq::Agent,
    url: Uri,
    headers: HeaderMap,
}

impl Collector {
    /// A collector at an `http` or `https` URL. It trusts the system's certificate authorities.
    pub fn new(url: &str) -> Result<Self, Error> {
        let url: Uri = url.parse().unwrap_or_default();
        if !matches!(url.scheme_str(), Some("http" | "https")) {
            return Err(Error::Setting("the collector needs an http or https URL".to_owned()));
        }
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .timeout_global(Some(TIMEOUT))
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build());
        let json_lines = (CONTENT_TYPE, HeaderValue::from_static("application/x-ndjson"));
        Ok(Self { agent: config.build().into(), url, headers: HeaderMap::from_iter([json_lines]) })
    }

    /// Sets a header of every request, such as `Authorization`.
    pub fn header(mut self, name: &str, value: &str) -> Result<Self, Error> {
        let invalid = || Error::Setting(format!("the header `{name}` is not valid in HTTP"));
        let mut value = HeaderValue::try_from(value).map_err(|_| invalid())?;
        value.set_sensitive(true);
        self.headers.insert(HeaderName::try_from(name).map_err(|_| invalid())?, value);
        Ok(self)
    }

    fn post(&self, lines: &[u8]) -> Result<Response<Body>, ureq::Error> {
        (self.headers.iter())
            .fold(self.agent.post(&self.url), |request, (name, value)| request.header(name, value))
            .send(lines)
    }
}

impl Sink for Collector {
    fn name(&self) -> &'static str {
        "ocsf-http"
    }

    fn format(&self) -> Format {
        Format::Ocsf
    }

    fn send(&mut self, events: &[Event<'_>]) -> Result<(), Error> {
        let (lines, mut pauses) = (super::json_lines(events)?, PAUSES.into_iter());
        loop {
            let (why, least_pause) = match self.post(&lines) {
                Ok(response) if response.status().is_success() => return Ok(()),
                Ok(response) => (format!("it answered {}", response.status()), retry_in(&response)),
                Err(cause) => (cause.to_string(), Some(Duration::ZERO)),
            };
            match least_pause.zip(pauses.next()) {
                Some((least, usual)) => sleep(least.max(usual)),
                None => return Err(Error::Collector(why)),
            }
        }
    }
}

/// How long the collector wants to be left alone, unless trying again would not help.
fn retry_in(response: &Response<Body>) -> Option<Duration> {
    let asked = || response.headers().get(RETRY_AFTER)?.to_str().ok()?.parse().ok();
    matches!(response.status().as_u16(), 408 | 429 | 500 | 502..=504)
        .then(|| Duration::from_secs(asked().unwrap_or(0)).min(LONGEST_PAUSE))
}
