//! Labels in brief, for a chain entry and for a session.

use std::collections::BTreeMap;

use acs_core::wire::{Origin, ProvenanceSummary};

/// Adds a step's summary to its session's. Nothing in the session's ever falls or goes.
pub fn accumulate(session: &mut ProvenanceSummary, step: &ProvenanceSummary) {
    // For a session the standard counts steps, and for a step labels.
    *session.entry_count.get_or_insert(0) += 1;
    let origins = session.origins_seen.get_or_insert_default();
    origins.extend(step.origins_seen.iter().flatten());
    origins.sort();
    origins.dedup();
    let counts = session.entry_count_by_origin.get_or_insert_default();
    for (origin, count) in step.entry_count_by_origin.iter().flatten() {
        *counts.entry(origin.clone()).or_default() += count;
    }
    let earliest = session.earliest_step_id_by_origin.get_or_insert_default();
    for (origin, id) in step.earliest_step_id_by_origin.iter().flatten() {
        earliest.entry(origin.clone()).or_insert_with(|| id.clone());
    }
    session.max_lineage_depth = session.max_lineage_depth.max(step.max_lineage_depth);
}

pub(crate) fn empty() -> ProvenanceSummary {
    ProvenanceSummary { entry_count: Some(0), ..ProvenanceSummary::default() }
}

pub(crate) fn count(summary: &mut ProvenanceSummary, step: &str, origin: Origin, depth: u64) {
    *summary.entry_count.get_or_insert(0) += 1;
    let origins = summary.origins_seen.get_or_insert_default();
    if let Err(at) = origins.binary_search(&origin) {
        origins.insert(at, origin);
    }
    tally(summary.entry_count_by_origin.get_or_insert_default(), origin);
    let earliest = summary.earliest_step_id_by_origin.get_or_insert_default();
    earliest.entry(origin.to_string()).or_insert_with(|| step.to_owned());
    summary.max_lineage_depth = summary.max_lineage_depth.max(Some(depth));
}

pub(crate) fn tally(counts: &mut BTreeMap<String, u64>, origin: Origin) {
    *counts.entry(origin.to_string()).or_default() += 1;
}
