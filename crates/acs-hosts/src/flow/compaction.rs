//! Summarising the context.

use acs_core::wire::{
    CompactionTrigger, Hash, Origin, PostCompact, PreCompact, Provenance, Summary,
};
use uuid::Uuid;

use super::{Agent, Outcome};
use crate::Reply;
use crate::refusal::{explain, is_by_policy, is_session_lost};

impl Agent<'_> {
    pub(super) fn announce_compaction(&mut self, triggered_by: CompactionTrigger) -> Outcome {
        let entries = self.context();
        let step = PreCompact {
            entries_to_compact: entries.clone(),
            pre_compact_provenance_summary: None,
            triggered_by,
            estimated_input_tokens: None,
            target_summary_tokens: None,
        };
        let outcome = self.decide(step, |_| serde_json::Value::Null);
        self.thread.compaction = Some((entries, self.thread.head));
        outcome.or_else(|refusal| match is_by_policy(&refusal) || is_session_lost(&refusal) {
            true => Err(refusal),
            // A conversation that cannot be compacted cannot go on, so only a rule may hold it up.
            false => Ok(Reply::undecided(self.flow.event, &explain(&refusal))),
        })
    }

    pub(super) fn report_compaction(&mut self, summary: &str) -> Outcome {
        let announced = self.thread.compaction.take();
        let (entries, head) = announced.unwrap_or_else(|| (self.context(), self.thread.head));
        let head = head.unwrap_or(Hash([0; 32]));
        let provenance = Provenance {
            provenance_id: Uuid::new_v4().to_string(),
            origin: Origin::AgentGenerated,
            source_id: Some(Provenance::WHOLE_CONTEXT.to_owned()),
            derived_from: Some(entries.clone()),
        };
        self.thread.context.clear();
        let step = PostCompact {
            summary: Summary { value: summary.to_owned(), provenance },
            entries_compacted: entries,
            pre_compact_chain_hash: head,
            post_compact_chain_hash: head,
            lineage_depth_after: None,
        };
        self.decide(step, |edited| edited.summary.value.into())
    }

    /// The steps to compact, the oldest first. A session whose steps are unknown stands for them.
    pub(super) fn context(&self) -> Vec<String> {
        match self.thread.context.is_empty() {
            true => vec![self.client.session().id().to_string()],
            false => self.thread.context.iter().rev().map(ToString::to_string).collect(),
        }
    }
}
