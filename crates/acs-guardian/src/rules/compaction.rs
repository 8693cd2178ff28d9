//! Compaction: announced first, then reported, over steps that happened.

use std::collections::BTreeSet;

use acs_core::wire::{Hash, Origin, PostCompact, PreCompact};
use serde_json::json;

use super::{Checked, Examination, chain};
use crate::session::Compaction;

pub(super) async fn before(exam: &mut Examination<'_>, before: &PreCompact) -> Checked {
    for id in BTreeSet::from_iter(&before.entries_to_compact) {
        if exam.past_step(id).await?.is_none() {
            exam.note(
                "compaction_entry_unknown",
                "Not every entry to compact is a step of this session.",
            );
            break;
        }
        // A long list must not keep other sessions waiting.
        tokio::task::coop::consume_budget().await;
    }
    exam.if_allowed.state().compaction = Some(Compaction {
        entries: as_set(&before.entries_to_compact),
        began_at: exam.session.head.steps,
    });
    exam.if_stopped.state().compaction = None;
    Ok(())
}

pub(super) async fn after(exam: &mut Examination<'_>, after: &PostCompact) -> Checked {
    let announced = exam.state().compaction.as_ref();
    match announced {
        None => exam.note(
            "compaction_not_announced",
            "No allowed `preCompact` came before this compaction.",
        ),
        Some(announced) if announced.entries != as_set(&after.entries_compacted) => {
            exam.note(
                "compaction_entries_mismatch",
                "The entries compacted are not those that `preCompact` announced.",
            );
        }
        Some(_) => {}
    }
    // "When compaction began" can be read as any head from just before `preCompact` until now.
    let heads = announced.map_or(1, |announced| exam.session.head.steps - announced.began_at + 1);
    if !chain::was_head(
        exam,
        &after.pre_compact_chain_hash.to_string(),
        heads.try_into().unwrap_or(u32::MAX),
    )
    .await?
    {
        exam.note(
            "chain_mismatch",
            "`pre_compact_chain_hash` is not the chain's head from when compaction began.",
        );
    }
    if after.summary.provenance.origin != Origin::AgentGenerated {
        exam.note("summary_origin_invalid", "A summary's origin must be `agent_generated`.");
    }
    exam.either_way(|state| state.compaction = None);
    Ok(())
}

fn as_set(ids: &[String]) -> Hash {
    Hash::of(json!(BTreeSet::from_iter(ids)).to_string().as_bytes())
}
