//! The metrics as Prometheus reads them. What can be looked up is, so that steps need not count it.

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;

use super::{Metrics, Word};
use crate::guardian::Parts;
use crate::{Guardian, Readiness};

pub(crate) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

impl Guardian {
    /// Its metrics, in the OpenMetrics text format.
    pub async fn metrics(&self) -> String {
        let readiness = self.readiness().await;
        let mut registry = Registry::with_prefix("acs");
        let version = Info::new([("version", env!("CARGO_PKG_VERSION"))]);
        registry.register("build", "The Guardian's version", version);
        self.0.metrics.register(&mut registry);
        register_state(&mut registry, &self.0, &readiness);
        register_sinks(&mut registry, &self.0);
        let mut text = String::new();
        // Writing to a string cannot fail.
        encode(&mut text, &registry).ok();
        text
    }
}

impl Metrics {
    fn register(&self, registry: &mut Registry) {
        registry.register("decisions", "Recorded verdicts", self.decisions.clone());
        registry.register("rules_fired", "Rules that a verdict cited", self.rules.clone());
        registry.register(
            "policy_failures",
            "Steps on which the policy reached no result",
            self.policy_failures.clone(),
        );
        registry.register(
            "unrecorded_denials",
            "Requests turned away for overload or a failing store",
            self.unrecorded.clone(),
        );
        registry.register("refusals", "Requests answered with an error", self.refusals.clone());
        registry.register(
            "cut_offs",
            "Peers cut off without a JSON-RPC answer",
            self.cut_offs.clone(),
        );
        registry.register(
            "decision_duration_seconds",
            "From a step's arrival until its record was durable",
            self.decision_time.clone(),
        );
        registry.register(
            "store_commit_duration_seconds",
            "How long requests waited for their commits",
            self.commit_time.clone(),
        );
        registry.register("connections", "Open HTTP connections", self.connections.clone());
    }
}

fn register_state(registry: &mut Registry, parts: &Parts, readiness: &Readiness) {
    let free = u32::try_from(parts.open_steps.available_permits()).unwrap_or(u32::MAX);
    let open_steps = parts.settings.limits.open_steps.saturating_sub(free);
    let differing = readiness.health.differing_replicas.try_into().unwrap_or(i64::MAX);
    let gauges: [(_, _, i64); _] = [
        ("open_steps", "Steps being decided", open_steps.into()),
        ("ready", "Whether it should be sent steps", readiness.ready.into()),
        ("store_up", "Whether the store takes writes and steps", readiness.store_works.into()),
        (
            "policy_stale",
            "Whether a change to the policy could not be put in force",
            readiness.health.policy_stale.into(),
        ),
        ("differing_replicas", "Replicas with other keys, policy or approvers", differing),
    ];
    for (name, help, value) in gauges {
        registry.register(name, help, ConstGauge::new(value));
    }
}

fn register_sinks(registry: &mut Registry, parts: &Parts) {
    type BySink<Metric> = Family<[(Word, Word); 1], Metric>;
    let (delivered, dropped): (BySink<Counter>, BySink<Counter>) = Default::default();
    let (pending, failing): (BySink<Gauge>, BySink<Gauge>) = Default::default();
    for sink in parts.profiles.all().flat_map(|profile| profile.sinks()) {
        let label = [("sink", sink.name)];
        delivered.get_or_create(&label).inc_by(sink.delivered);
        dropped.get_or_create(&label).inc_by(sink.dropped);
        pending.get_or_create(&label).inc_by(sink.pending.try_into().unwrap_or(i64::MAX));
        failing.get_or_create(&label).inc_by(sink.is_failing.into());
    }
    registry.register("sink_delivered_events", "Events that a sink has taken", delivered);
    registry.register("sink_dropped_events", "Events that a sink did not get", dropped);
    registry.register("sink_pending_events", "Events that wait for a sink", pending);
    registry.register("sink_failing", "Whether a sink's last batch failed", failing);
}
