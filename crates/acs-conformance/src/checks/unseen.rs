//! Rules that the wire does not show. They are listed so that a report says what it leaves open.

use acs_core::wire::Profile;

use super::{Check, must, should};

#[rustfmt::skip]
pub(super) const CHECKS: &[Check] = &[
    must("decisions_logged", "§12.2", "Each decision is logged with its reasoning."),
    must("deferrals_bounded", "§6", "A session's deferrals have a bound."),
    must("modify_substituted", "§6.5", "A client that cannot edit is denied, on the record."),
    must("ask_substituted", "§9.2", "A client that cannot ask is deferred or denied."),
    must("approver_verified", "§9", "An approver is authenticated."),
    must("silence_denies", "D-043", "An ask that nobody answers denies."),
    must("intent_extended", "§9.1", "Only a verified grant extends an intent, in an entry."),
    must("intent_from_user", "§8.4", "An intent counts only if it comes from the user."),
    must("chain_kept", "§8.1, §8.5", "Entries are only appended, and archiving keeps the head."),
    should("mismatch_audited", "§8.5", "A client's wrong head is audited."),
    must("lifecycle_followed", "Hooks", "A session starts once, its turns pair up, and its end seals it."),
    must("results_paired", "Hooks", "A result that cites no known call is audited."),
    must("compaction_followed", "Hooks", "A summary has the lineage of what it replaces."),
    must("subagent_recorded", "Hooks", "A subagent has its own chain, and a recorded intent."),
    should("skill_capabilities", "Hooks", "A skill's declared capabilities are held against its tools'."),
    must("names_portable", "§11", "Resources are URIs, capabilities are abstract names, and identities have a type."),
    must("model_confined", "§12.2", "Rules run first, and a model gets quoted data and no policy."),
    must("steps_traced", "Trace", "Each step and decision is emitted under the mapping's names.").of(Profile::Trace),
    must("failures_traced", "Trace", "Failures and late decisions are marked so, and replays are not.").of(Profile::Trace),
    must("sinks_harmless", "Trace", "A failing sink changes no decision.").of(Profile::Trace),
    must("inventory_rendered", "Inspect", "An inventory is rendered on request, the same each time.").of(Profile::Inspect),
    must("cyclonedx_mapped", "Inspect", "In CycloneDX, a component's `bom-ref` is its id.").of(Profile::Inspect),
    must("trust_derived", "§7.1, §7.2", "Trust is the least over a lineage, whatever a label claims.").of(Profile::Provenance),
    should("trust_by_origin", "§7.2", "By default only the user's and the system's data is trusted.").of(Profile::Provenance),
    should("entry_summarised", "§8.1", "An entry has a summary of its step's labels.").of(Profile::Provenance),
    must("summaries_grow", "§8.3", "A session's summary of labels only grows.").of(Profile::Provenance),
];
