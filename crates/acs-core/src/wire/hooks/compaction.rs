//! Replacing part of the agent's context with a summary.

use crate::wire::{Hash, ProvenanceSummary, Summary, messages, vocabularies};

messages! {
    /// Earlier steps are about to be summarised.
    pub struct PreCompact {
        /// Their ids.
        #[schemars(length(min = 1))]
        pub entries_to_compact: Vec<String>,
        /// Their labels, in brief.
        pub pre_compact_provenance_summary: Option<ProvenanceSummary>,
        /// What called for it.
        pub triggered_by: CompactionTrigger,
        /// Their size.
        pub estimated_input_tokens: Option<u64>,
        /// The size aimed for.
        pub target_summary_tokens: Option<u64>,
    }

    /// Earlier steps have been summarised.
    pub struct PostCompact {
        /// The summary.
        pub summary: Summary,
        /// The steps' ids.
        #[schemars(length(min = 1))]
        pub entries_compacted: Vec<String>,
        /// The chain's head when compaction began.
        pub pre_compact_chain_hash: Hash,
        /// The head after this step. No sender can know it, so it is not checked.
        pub post_compact_chain_hash: Hash,
        /// The summary's longest line of derivations.
        pub lineage_depth_after: Option<u64>,
    }
}

vocabularies! {
    /// What called for a compaction.
    pub enum CompactionTrigger {
        /// The context's size.
        SizeThreshold,
        /// The user.
        Manual,
        /// The model.
        AgentInitiated,
        /// The framework.
        FrameworkInitiated,
    }
}
