//! A server that speaks Streamable HTTP. The `bridge` gives it to a client on stdio, and the
//! `listener` to clients on HTTP.

mod annotations;
mod bridge;
pub(super) mod events;
mod exchange;
mod headers;
mod listener;

use acs_core::uri::is_loopback;
use acs_core::wire::Hash;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, Response, Url, redirect};

use super::message::Message;
use super::tools::Origin;

const JSON: &str = "application/json";
const EVENT_STREAM: &str = "text/event-stream";

/// An MCP endpoint.
#[derive(Clone)]
pub struct Upstream {
    client: reqwest::Client,
    url: Url,
    headers: HeaderMap,
}

/// An endpoint that cannot be set up as asked. It quotes neither the URL nor a header.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UpstreamError(String);

impl Upstream {
    /// Trusts the system's certificate authorities, and follows no redirect.
    pub fn new(url: &str) -> Result<Self, UpstreamError> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| {
            UpstreamError("the upstream must be a URL that begins with http:// or https://".into())
        })?;
        let client = reqwest::Client::builder().redirect(redirect::Policy::none());
        let client =
            if url.host_str().is_some_and(is_loopback) { client.no_proxy() } else { client };
        let client = client.build().map_err(|cause| UpstreamError(describe(cause)))?;
        Ok(Self { client, url, headers: HeaderMap::new() })
    }

    /// Adds a header, written as `Name: value`, to every request.
    pub fn with_header(mut self, header: &str) -> Result<Self, UpstreamError> {
        let parse = |(name, value): (&str, &str)| {
            HeaderName::try_from(name.trim()).ok().zip(HeaderValue::try_from(value.trim()).ok())
        };
        let (name, mut value) = (header.split_once(':').and_then(parse))
            .ok_or_else(|| UpstreamError("a header must be written as `Name: value`".into()))?;
        value.set_sensitive(true);
        self.headers.append(name, value);
        Ok(self)
    }

    fn origin(&self) -> Origin {
        Origin {
            identity: Hash::of(self.url.as_str().as_bytes()),
            name: self.url.host_str().unwrap_or_default().to_owned(),
            // Some services have a key in the path.
            endpoint: self.url.origin().ascii_serialization(),
        }
    }

    async fn send(
        &self,
        method: Method,
        mut headers: HeaderMap,
        message: Option<Message>,
    ) -> Result<Response, String> {
        headers
            .entry(ACCEPT)
            .or_insert(HeaderValue::from_static("application/json, text/event-stream"));
        let mut request = self
            .client
            .request(method, self.url.clone())
            .headers(headers)
            .headers(self.headers.clone());
        if let Some(message) = message {
            request = request.header(CONTENT_TYPE, JSON).body(message.into_text());
        }
        let response = request.send().await.map_err(unreachable)?;
        if response.status().is_redirection() {
            // A client that followed it would go round the proxy.
            return Err(
                "the server redirects, so give `--upstream` the URL that it leads to".into()
            );
        }
        Ok(response)
    }
}

fn unreachable(error: reqwest::Error) -> String {
    format!("the server cannot be reached: {}", describe(error))
}

/// The innermost cause, which says most. The URL may hold a secret.
fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}
