//! What the agent looks up and remembers.

use crate::wire::{Data, Object, Provenance, Timestamp, messages, vocabularies};

messages! {
    /// A search has results that the agent is about to read.
    pub struct KnowledgeRetrieval {
        /// What was searched for.
        pub query: Data<String>,
        /// Where.
        pub source: Option<KnowledgeSource>,
        /// What was found.
        pub results: Vec<KnowledgeResult>,
    }

    /// A place to search.
    pub struct KnowledgeSource {
        /// Its name.
        pub name: Option<String>,
        /// Its kind.
        #[serde(rename = "type")]
        pub kind: Option<SourceType>,
        /// Its revision.
        pub version: Option<String>,
    }

    /// One thing that a search found.
    pub struct KnowledgeResult {
        /// The thing.
        #[serde(flatten)]
        pub data: Data,
        /// The document that it is from.
        pub source_id: Option<String>,
        /// How well it matched.
        pub score: Option<f64>,
    }

    /// Memories are about to enter the agent's context.
    pub struct MemoryContextRetrieval {
        /// What was asked for.
        pub query: Option<MemoryQuery>,
        /// Where.
        pub memory_store: Option<MemoryLocation>,
        /// The memories.
        pub results: Vec<Memory>,
    }

    /// What was asked of a memory store.
    pub struct MemoryQuery {
        /// The question.
        pub value: Option<String>,
        /// Where it came from.
        pub provenance: Option<Provenance>,
    }

    /// A memory store.
    pub struct MemoryLocation {
        /// Its name.
        pub name: Option<String>,
        /// Who shares it.
        pub scope: Option<MemoryScope>,
    }

    /// Something remembered.
    pub struct Memory {
        /// Its name in the store.
        pub memory_id: Option<String>,
        /// The memory.
        #[serde(flatten)]
        pub data: Data,
        /// When it was written.
        pub stored_at: Option<Timestamp>,
    }

    /// The agent is about to change its memory.
    pub struct MemoryStore {
        /// The memory's name in the store.
        pub memory_id: Option<String>,
        /// The store.
        pub memory_store: Option<MemoryLocation>,
        /// The change.
        pub operation: Option<MemoryOperation>,
        /// What is to be remembered.
        pub content: Data,
        /// Whatever is stored beside it.
        pub metadata: Option<Object>,
    }
}

vocabularies! {
    /// The kind of a place to search.
    pub enum SourceType {
        /// Embeddings.
        VectorDb,
        /// A text index.
        SearchIndex,
        /// Curated articles.
        KnowledgeBase,
        /// The web.
        WebSearch,
        /// Anything else.
        Other,
    }

    /// Who shares a memory store.
    pub enum MemoryScope {
        /// One session.
        Session,
        /// One user's sessions.
        User,
        /// One organisation's.
        Tenant,
        /// Everyone's.
        Global,
    }

    /// A change to memory.
    pub enum MemoryOperation {
        /// A new memory.
        Create,
        /// A changed one.
        Update,
        /// One forgotten.
        Delete,
    }
}
