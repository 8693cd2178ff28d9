//! Labels that say where data came from.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{messages, vocabularies};

messages! {
    /// Where a piece of data came from.
    pub struct Provenance {
        /// Names the piece within its session.
        pub provenance_id: String,
        /// The channel that it arrived on.
        pub origin: Origin,
        /// The source on that channel.
        #[schemars(length(min = 1))]
        pub source_id: Option<String>,
        /// The pieces that it was made from.
        pub derived_from: Option<Vec<String>>,
    }

    /// Data that may carry a label.
    #[schemars(rename = "Data_{T}")]
    pub struct Data<T = Value> {
        /// The data.
        pub value: T,
        /// Where it came from.
        pub provenance: Option<Provenance>,
    }

    /// Something that the agent wrote from other data, which must say from what.
    #[schemars(rename = "Summary_{T}")]
    pub struct Summary<T = String> {
        /// What it wrote.
        pub value: T,
        /// What it wrote it from.
        pub provenance: Provenance,
    }

    /// The labels of a stretch of a session, in brief.
    #[derive(Default)]
    pub struct ProvenanceSummary {
        /// The channels that data arrived on.
        #[schemars(extend("uniqueItems" = true))]
        pub origins_seen: Option<Vec<Origin>>,
        /// How many labels there were.
        pub entry_count: Option<u64>,
        /// How many there were for each channel.
        pub entry_count_by_origin: Option<BTreeMap<String, u64>>,
        /// The step at which each channel first appeared.
        pub earliest_step_id_by_origin: Option<BTreeMap<String, String>>,
        /// The longest line of derivations.
        pub max_lineage_depth: Option<u64>,
    }
}

impl Provenance {
    /// The `source_id` of what the model wrote from its whole context, when nobody can say more.
    pub const WHOLE_CONTEXT: &str = "x_whole_context";
}

impl From<Value> for Data {
    fn from(value: Value) -> Self {
        Self { value, provenance: None }
    }
}

vocabularies! {
    /// A channel that data arrives on.
    pub enum Origin {
        /// The user typed it.
        UserInput,
        /// The deployment supplied it.
        System,
        /// A tool returned it.
        ToolOutput,
        /// It was looked up in knowledge or memory.
        Retrieved,
        /// The model wrote it.
        AgentGenerated,
        /// Another agent sent it.
        A2aInbound,
        /// It came from anywhere else.
        External,
    }
}
