//! What a Guardian counts, and the few lines that it logs of requests that go wrong.
//!
//! Anybody may read the metrics. So every label is a word of this program's or a rule id that the
//! policy spells out, and never something that a peer chose.

mod exposition;
mod throttle;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use acs_core::wire::{Disposition, Method, RpcError, Verdict};
use prometheus_client::encoding::EncodeLabelSet;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;

pub(crate) use self::exposition::CONTENT_TYPE;
use self::throttle::Throttle;
use crate::pipeline::UNRECORDED_CAUSES;
use crate::pipeline::evaluation::{POLICY_ERROR, POLICY_TIMEOUT};
use crate::policy::CurrentPolicy;

/// Stands for a rule whose id the policy computes, and might take from the request.
const COMPUTED_RULE: &str = "(computed)";

const SECONDS: [f64; 15] =
    [1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0];

type Word = &'static str;
type Counters<Labels> = Family<Labels, Counter>;

pub(crate) struct Metrics {
    decisions: Counters<DecisionLabels>,
    rules: Counters<RuleLabels>,
    policy_failures: Counters<[(Word, Word); 1]>,
    unrecorded: Counters<[(Word, Word); 1]>,
    refusals: Counters<[(Word, String); 1]>,
    cut_offs: Counters<[(Word, Word); 1]>,
    decision_time: Histogram,
    commit_time: Histogram,
    pub(crate) connections: Gauge,
    unrecorded_log: Throttle,
    refusal_log: Throttle,
    cut_off_log: Throttle,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct DecisionLabels {
    method: Word,
    verdict: Word,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct RuleLabels {
    rule: Arc<str>,
    method: Word,
    verdict: Word,
}

/// The rule ids that may be labels.
pub(crate) type RuleIds = HashSet<Arc<str>>;

/// Why a peer was cut off before it had a whole request.
#[derive(Clone, Copy)]
pub(crate) enum CutOff {
    TlsHandshake,
    TooSlow,
    Crowded,
    NoRoomForBody,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let metrics = Self {
            decisions: Family::default(),
            rules: Family::default(),
            policy_failures: Family::default(),
            unrecorded: Family::default(),
            refusals: Family::default(),
            cut_offs: Family::default(),
            decision_time: Histogram::new(SECONDS),
            commit_time: Histogram::new(SECONDS),
            connections: Gauge::default(),
            unrecorded_log: Throttle::default(),
            refusal_log: Throttle::default(),
            cut_off_log: Throttle::default(),
        };
        // An alert on an increase would miss the event with which a series first appears.
        for cause in [POLICY_ERROR, POLICY_TIMEOUT] {
            drop(metrics.policy_failures.get_or_create(&[("cause", cause)]));
        }
        for cause in UNRECORDED_CAUSES {
            drop(metrics.unrecorded.get_or_create(&[("cause", cause)]));
        }
        metrics
    }

    /// A verdict has become durable, `elapsed` after its request arrived.
    pub(crate) fn decided(
        &self,
        method: &Method,
        given: &Verdict,
        policy: &CurrentPolicy,
        elapsed: Duration,
    ) {
        let (method, verdict) = (method_label(method), verdict_label(given.disposition()));
        self.decisions.get_or_create(&DecisionLabels { method, verdict }).inc();
        self.decision_time.observe(elapsed.as_secs_f64());
        for id in given.policy_references.iter().filter_map(|cited| cited.rule_id.as_deref()) {
            let spelled = policy.get().rule_ids.get(id).cloned();
            let rule = spelled.unwrap_or_else(|| COMPUTED_RULE.into());
            self.rules.get_or_create(&RuleLabels { rule, method, verdict }).inc();
        }
        for cause in [POLICY_ERROR, POLICY_TIMEOUT].into_iter().filter(|code| given.cites(code)) {
            self.policy_failures.get_or_create(&[("cause", cause)]).inc();
        }
    }

    pub(crate) fn committed(&self, elapsed: Duration) {
        self.commit_time.observe(elapsed.as_secs_f64());
    }

    /// A request was turned away for overload or a failing store.
    pub(crate) fn unrecorded(&self, cause: Word, principal: &str, detail: Option<&str>) {
        self.unrecorded.get_or_create(&[("cause", cause)]).inc();
        if let Some(unlogged) = self.unrecorded_log.pass() {
            let message = "refused a request without recording it";
            tracing::error!(cause, principal, detail, unlogged, "{message}");
        }
    }

    /// A request was answered with an error. Its message may quote the peer, unlike its reason.
    pub(crate) fn refused(&self, error: &RpcError) {
        let reason = error.reason().unwrap_or_default();
        self.refusals.get_or_create(&[("reason", reason.to_owned())]).inc();
        if let Some(unlogged) = self.refusal_log.pass() {
            tracing::info!(code = error.code, reason, unlogged, "refused a request");
        }
    }

    pub(crate) fn cut_off(&self, cause: CutOff, detail: &dyn std::fmt::Display) {
        let cause = match cause {
            CutOff::TlsHandshake => "tls_handshake",
            CutOff::TooSlow => "read_timeout_ms",
            CutOff::Crowded => "connections",
            CutOff::NoRoomForBody => "buffered_bytes",
        };
        self.cut_offs.get_or_create(&[("cause", cause)]).inc();
        if let Some(unlogged) = self.cut_off_log.pass() {
            tracing::warn!(cause, %detail, unlogged, "cut a peer off");
        }
    }
}

fn method_label(method: &Method) -> Word {
    match method {
        Method::Hook(kind) => kind.method_name(),
        // The peer chooses the rest of the name.
        Method::Mcp(_) => "protocols/MCP",
        Method::AgbomSnapshot => Method::AgbomSnapshot.as_str(),
        Method::AgbomChanged => Method::AgbomChanged.as_str(),
        _ => "other",
    }
}

fn verdict_label(disposition: Disposition) -> Word {
    match disposition {
        Disposition::Allow => "allow",
        Disposition::Modify => "modify",
        Disposition::Ask => "ask",
        Disposition::Defer => "defer",
        Disposition::Deny => "deny",
    }
}
