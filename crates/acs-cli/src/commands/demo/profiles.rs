//! What each profile did in the demo, read off what the demo left behind.

use std::fs;

use acs_core::record::Record;
use acs_core::wire::{Method, Profile, ServerHello};
use anyhow::{Context as _, Result};
use serde_json::Value;

use crate::commands::audit;
use crate::home::Home;

/// A sentence for each profile of the session. One that left no trace is an error.
pub(super) fn at_work(
    home: &Home,
    terms: &ServerHello,
    records: &[Record],
) -> Result<Vec<(Profile, String)>> {
    let under = |method: Method| records.iter().find(|record| record.method == method.as_str());
    let told = |profile| {
        Some(match profile {
            Profile::Core => format!("{} signed decisions are on disk.", records.len()),
            Profile::Crypto => {
                format!(
                    "The agent checked each answer's {} signature.",
                    terms.x_acs_lab_response_algorithm?
                )
            }
            Profile::Audit => audit::summary(home).ok()??,
            Profile::Trace => {
                let events = fs::read_to_string(home.join("data/trace/ocsf.jsonl")).ok()?;
                format!("{} OCSF events were written.", events.lines().count())
            }
            Profile::Inspect => {
                let sent = under(Method::AgbomSnapshot)?.request.as_ref()?.params.get();
                let sent: Value = serde_json::from_str(sent).ok()?;
                let listed = sent.pointer("/payload/agbom/components")?.as_array()?;
                format!("The agent listed its {} tools before it used any.", listed.len())
            }
            Profile::InspectDynamic => {
                let decision = under(Method::AgbomChanged)?.verdict.disposition();
                format!("A change to that list was judged first: {decision}.")
            }
            Profile::Provenance => {
                let summaries = records
                    .iter()
                    .filter_map(|it| it.entry.as_ref()?.content.provenance_summary.as_ref());
                let labels: u64 = summaries.filter_map(|summary| summary.entry_count).sum();
                let stop = records.iter().find(|it| !it.verdict.cited_provenance_ids.is_empty())?;
                let rule = stop.verdict.reason_codes.first()?;
                format!("{labels} pieces of data were labelled, and `{rule}` cited the page's.")
            }
        })
    };
    let line = |&profile| {
        Ok((profile, told(profile).with_context(|| format!("{profile} left no trace"))?))
    };
    terms.profiles_accepted.iter().map(line).collect()
}
