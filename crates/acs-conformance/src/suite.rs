//! Reaching a Guardian, and running checks against it.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;
use std::time::Duration;

use acs_client::transport::{BlockingTransport, TransportError};
use acs_core::json::{DEFAULT_MAX_DEPTH, parse};
use acs_core::signing::{OwnKey, Verifier};
use acs_core::wire::Profile;
use serde::Deserialize as _;
use serde_json::Value;

use crate::checks::{Check, checks};
use crate::exchange::{Evidence, Exchange, Outcome, Stop, given, items};
use crate::payloads::{full_offer, plain_offer};
use crate::report::{Finding, Report};
use crate::session::Session;
use crate::tour;

/// After this many timeouts nothing more is sent, so a hung Guardian costs no more waits than these.
const MAX_TIMEOUTS: u32 = 3;

/// A Guardian, and how to speak to it.
pub struct Target {
    /// Carries the messages.
    pub transport: Arc<dyn BlockingTransport>,
    /// Signs requests. A shared secret verifies the answers too.
    pub key: Arc<dyn OwnKey>,
    /// The Guardian's public keys. If there are any, it is asked to answer with one.
    pub guardian_keys: Vec<Arc<dyn Verifier>>,
    /// The agent that the suite claims to be.
    pub agent_id: String,
    /// How long to wait for each response.
    pub timeout: Duration,
}

/// The suite, connected to a Guardian that gives it sessions.
pub struct Suite {
    pub(crate) target: Target,
    profiles: Vec<Profile>,
    /// The least offer that the Guardian takes.
    pub(crate) offer: Value,
    tour: OnceCell<Outcome<Vec<Exchange>>>,
    timeouts: Cell<u32>,
}

/// The Guardian gave the suite no session, so nothing could be tested.
#[derive(Debug, thiserror::Error)]
#[error("no session could be opened: {0}")]
pub struct NoSession(String);

impl Target {
    /// The agent `acs-conformance`, which waits ten seconds for each response.
    pub fn new(transport: Arc<dyn BlockingTransport>, key: Arc<dyn OwnKey>) -> Self {
        Self {
            transport,
            key,
            guardian_keys: Vec::new(),
            agent_id: "acs-conformance".to_owned(),
            timeout: Duration::from_secs(10),
        }
    }
}

impl Suite {
    /// Learns which profiles the Guardian accepts, and that it lets a session start.
    pub fn connect(target: Target) -> Result<Self, NoSession> {
        let mut suite = Self {
            offer: plain_offer(&target),
            target,
            profiles: Vec::new(),
            tour: OnceCell::new(),
            timeouts: Cell::new(0),
        };
        suite.discover().map_err(|stop| match stop.into_parts() {
            (why, Some(evidence)) => NoSession(format!("{why}\n{evidence}")),
            (why, None) => NoSession(why),
        })?;
        Ok(suite)
    }

    /// Runs every check.
    pub fn run(&self) -> Report {
        let findings = checks().map(|check| self.check(check)).collect();
        Report { profiles: self.profiles.clone(), findings }
    }

    /// Runs one check.
    pub fn check(&self, check: &'static Check) -> Finding {
        let is_accepted = check.profile == Profile::Core || self.profiles.contains(&check.profile);
        let outcome = given(is_accepted, &format!("{} was not accepted", check.profile));
        Finding::new(check, outcome.and_then(|()| check.run(self)))
    }

    fn discover(&mut self) -> Outcome {
        let full = full_offer(&self.target);
        let accepted = Session::greet(self, full.clone())?.term("/profiles_accepted").clone();
        self.profiles =
            items(&accepted).iter().filter_map(|name| Profile::deserialize(name).ok()).collect();
        let wants_more = matches!(self.open(), Err(Stop::NotTested(_)));
        if wants_more {
            self.offer = full;
        }
        self.open().map(drop)
    }

    /// A started session on the usual terms.
    pub(crate) fn open(&self) -> Outcome<Session<'_>> {
        Session::open(self, self.offer.clone())
    }

    /// A started session with every profile that the Guardian accepts.
    pub(crate) fn open_fully(&self) -> Outcome<Session<'_>> {
        Session::open(self, full_offer(&self.target))
    }

    /// The steps of the tour, which is made once however many checks read it.
    pub(crate) fn tour(&self) -> Outcome<&[Exchange]> {
        self.tour.get_or_init(|| tour::make(self)).as_deref().map_err(Stop::clone)
    }

    /// Holds each step of the tour that `concerns` picks to `rule`. There must be one.
    pub(crate) fn each_step(
        &self,
        concerns: impl Fn(&Exchange) -> bool,
        if_none: &str,
        rule: impl FnMut(&Exchange) -> Outcome,
    ) -> Outcome {
        // One check reports why, so that a single fault is not a dozen failures.
        let cut_short = |_| Stop::NotTested("see `hooks_decided`".to_owned());
        let tour = self.tour().map_err(cut_short)?;
        let mut steps = tour.iter().filter(|step| concerns(step)).peekable();
        given(steps.peek().is_some(), if_none)?;
        steps.try_for_each(rule)
    }

    pub(crate) fn has_timed_out(&self) -> bool {
        self.timeouts.get() > 0
    }

    /// Sends `request` as it is.
    pub(crate) fn post(&self, request: &Value) -> Outcome<Exchange> {
        self.post_text(&request.to_string())
    }

    pub(crate) fn post_text(&self, text: &str) -> Outcome<Exchange> {
        given(self.timeouts.get() < MAX_TIMEOUTS, "the Guardian had stopped answering")?;
        let Target { transport, timeout, .. } = &self.target;
        let reply = transport.exchange(text.into(), *timeout).map_err(|cause| {
            self.timeouts.set(self.timeouts.get() + u32::from(cause == TransportError::Timeout));
            Stop::Unanswered(cause.to_string(), Evidence::new(text.as_bytes(), None))
        })?;
        let evidence = Evidence::new(text.as_bytes(), Some(reply.body.as_slice()));
        match parse(&reply.body, DEFAULT_MAX_DEPTH) {
            Ok(response) => {
                let request = serde_json::from_str(text).unwrap_or_default();
                Ok(Exchange { request, response, evidence })
            }
            Err(cause) => {
                let status = reply.status.map(|it| format!(" (HTTP {it})")).unwrap_or_default();
                Err(Stop::Unanswered(format!("the reply{status} is unreadable: {cause}"), evidence))
            }
        }
    }
}
