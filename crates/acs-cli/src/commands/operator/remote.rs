//! Operating a Guardian through its API.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use acs_client::transport::urls;
use acs_guardian::approvers::Proof;
use acs_guardian::operator::OperatorError;
use acs_guardian::operator::http::ROOT;
use acs_guardian::outbound;
use anyhow::{Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use ureq::AsSendBody;
use ureq::http::Request;

use super::desk::Outcome;
use crate::config::Config;
use crate::home::Home;

const TIMEOUT: Duration = Duration::from_secs(30);
/// An action may be as large as a message.
const MAX_REPLY_BYTES: u64 = 256 << 20;

pub(super) struct Remote {
    agent: ureq::Agent,
    /// One for each replica.
    roots: Vec<String>,
    /// The place among those of the last that answered.
    in_use: AtomicUsize,
    proof: Proof,
}

/// A Guardian's URL without the route of its agents, if a credential may be sent there.
pub(super) fn base(url: &str) -> Result<&str> {
    ensure!(
        outbound::is_private(url),
        "an approver's credential is not sent over plain HTTP to another machine; use https://, or a tunnel"
    );
    let base = url.trim_end_matches('/');
    Ok(base.strip_suffix("/acs").unwrap_or(base))
}

impl Remote {
    pub(super) fn new(home: &Home, config: &Config, list: &str, proof: Proof) -> Result<Self> {
        let agent = config.client.http(home, list)?.into();
        let roots = urls(list).map(|url| Ok(format!("{}{ROOT}", base(url)?)));
        Ok(Self { agent, roots: roots.collect::<Result<_>>()?, in_use: 0.into(), proof })
    }

    pub(super) fn get<T: DeserializeOwned>(&self, route: &str) -> Outcome<T> {
        self.call("GET", route, ())
    }

    pub(super) fn post<T: DeserializeOwned>(
        &self,
        route: &str,
        body: &impl Serialize,
    ) -> Outcome<T> {
        self.call("POST", route, json!(body).to_string().as_str())
    }

    /// An order that reaches two replicas is carried out once, so any that is unavailable is passed.
    fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        route: &str,
        body: impl AsSendBody + Copy,
    ) -> Outcome<T> {
        let in_turn = self.roots.iter().enumerate().cycle().skip(self.in_use.load(Relaxed));
        let mut outcome = Err(unavailable("has no URL"));
        for (place, root) in in_turn.take(self.roots.len()) {
            outcome = self.call_at(method, &format!("{root}/{route}"), body);
            if !matches!(outcome, Err(OperatorError::Unavailable(_))) {
                self.in_use.store(place, Relaxed);
                break;
            }
        }
        outcome
    }

    fn call_at<T: DeserializeOwned>(
        &self,
        method: &str,
        url: &str,
        body: impl AsSendBody,
    ) -> Outcome<T> {
        let exchange = || -> Result<_, ureq::Error> {
            let request = Request::builder()
                .method(method)
                .uri(url)
                .header("authorization", self.proof.to_header())
                .header("content-type", "application/json")
                .body(body)?;
            let request =
                self.agent.configure_request(request).timeout_global(Some(TIMEOUT)).build();
            let mut response = self.agent.run(request)?;
            Ok((
                response.status().as_u16(),
                response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_vec()?,
            ))
        };
        let (status, reply) =
            exchange().map_err(|cause| unavailable(&format!("cannot be reached: {cause}")))?;
        if status != 200 {
            return Err(OperatorError::from_response(status, &reply));
        }
        let value = acs_core::json::parse(&reply, acs_core::record::MAX_RECORD_DEPTH).ok();
        value
            .and_then(|value| serde_json::from_value(value).ok())
            .ok_or_else(|| unavailable("sent a reply that cannot be read"))
    }
}

fn unavailable(cause: &str) -> OperatorError {
    OperatorError::Unavailable(format!("the Guardian {cause}"))
}
