//! Operating a Guardian through its API.

use std::time::Duration;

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
    root: String,
    proof: Proof,
}

impl Remote {
    pub(super) fn new(home: &Home, config: &Config, url: &str, proof: Proof) -> Result<Self> {
        let agent = config.client.http(home, url)?.into();
        ensure!(
            outbound::is_private(url),
            "an approver's credential is not sent over plain HTTP to another machine; use https://, or a tunnel"
        );
        let base = url.trim_end_matches('/');
        Ok(Self {
            agent,
            root: format!("{}{ROOT}", base.strip_suffix("/acs").unwrap_or(base)),
            proof,
        })
    }

    pub(super) fn get<T: DeserializeOwned>(&self, route: &str) -> Outcome<T> {
        self.call("GET", route, ())
    }

    pub(super) fn post<T: DeserializeOwned>(
        &self,
        route: &str,
        body: &impl Serialize,
    ) -> Outcome<T> {
        self.call("POST", route, json!(body).to_string())
    }

    fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        route: &str,
        body: impl AsSendBody,
    ) -> Outcome<T> {
        let exchange = || -> Result<_, ureq::Error> {
            let request = Request::builder()
                .method(method)
                .uri(format!("{}/{route}", self.root))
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
        let unavailable =
            |cause: String| OperatorError::Unavailable(format!("the Guardian {cause}"));
        let (status, reply) =
            exchange().map_err(|cause| unavailable(format!("cannot be reached: {cause}")))?;
        if status != 200 {
            return Err(OperatorError::from_response(status, &reply));
        }
        let value = acs_core::json::parse(&reply, acs_core::record::MAX_RECORD_DEPTH).ok();
        value
            .and_then(|value| serde_json::from_value(value).ok())
            .ok_or_else(|| unavailable("sent a reply that cannot be read".to_owned()))
    }
}
