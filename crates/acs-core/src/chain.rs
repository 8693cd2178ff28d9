//! The session chain: one entry a step, each hashed with the one before.

use crate::json::Members;
use crate::signing::Verified;
use crate::wire::{
    Approver, Hash, IntentExtension, Params, ProvenanceSummary, Timestamp, messages,
};

messages! {
    /// What an entry's hash covers. It holds no verdict, so traffic alone can recompute it.
    pub struct EntryContent {
        /// The entry's id.
        pub entry_id: String,
        /// The step's id.
        pub step_id: String,
        /// The step's method.
        pub step_type: String,
        /// The hash of the request's canonical `params`, as received.
        pub request_hash: Option<Hash>,
        /// The request's time, as it spelled it.
        pub timestamp: Option<Timestamp>,
        /// The step's labels, in brief.
        pub provenance_summary: Option<ProvenanceSummary>,
        /// In an extension of intent, the verified approver.
        pub approver: Option<Approver>,
        /// In an extension of intent, what they granted. `step_id` is then the step that asked.
        pub intent_extension: Option<IntentExtension>,
    }

    /// A link of a session's chain.
    pub struct Entry {
        /// What happened.
        #[serde(flatten)]
        pub content: EntryContent,
        /// The hash of the entry before. The first has none.
        #[schemars(extend("x_nullable" = true))]
        pub previous_hash: Option<Hash>,
        /// The hash of this one.
        pub entry_hash: Hash,
    }
}

impl EntryContent {
    /// The `step_type` of an extension of intent, the one entry that no request writes.
    pub const INTENT_EXTENSION: &str = "intent_extension";

    /// The entry for a verified request.
    pub fn of_request<P>(method: &str, params: &Params<P>, request: &Verified) -> Self {
        Self {
            entry_id: params.request_id.as_str().to_owned(),
            step_id: params.request_id.as_str().to_owned(),
            step_type: method.to_owned(),
            request_hash: Some(Hash::of(request.body())),
            timestamp: Some(params.timestamp.clone()),
            provenance_summary: None,
            approver: None,
            intent_extension: None,
        }
    }

    /// Appends this content to the chain whose head is `previous_hash`.
    pub fn link(self, previous_hash: Option<Hash>) -> Entry {
        Entry { entry_hash: self.hash(previous_hash), previous_hash, content: self }
    }

    fn hash(&self, previous: Option<Hash>) -> Hash {
        let mut bytes = Vec::with_capacity(512);
        self.write_canonical(&mut bytes, None, None);
        bytes.extend(previous.iter().flat_map(|hash| hash.0));
        Hash::of(&bytes)
    }

    /// With the hashes, this writes the whole [`Entry`].
    pub(crate) fn write_canonical(
        &self,
        out: &mut Vec<u8>,
        previous_hash: Option<Hash>,
        entry_hash: Option<Hash>,
    ) {
        // Taken apart, so that a new member cannot be forgotten.
        let Self {
            entry_id,
            step_id,
            step_type,
            request_hash,
            timestamp,
            provenance_summary,
            approver,
            intent_extension,
        } = self;
        Members::begin(out)
            .any("approver", approver.as_ref())
            .text("entry_hash", entry_hash)
            .text("entry_id", Some(entry_id))
            .any("intent_extension", intent_extension.as_ref())
            .text("previous_hash", previous_hash)
            .any("provenance_summary", provenance_summary.as_ref())
            .text("request_hash", *request_hash)
            .text("step_id", Some(step_id))
            .text("step_type", Some(step_type))
            .text("timestamp", timestamp.as_ref())
            .end();
    }
}

impl Entry {
    /// Whether `entry_hash` is the hash of the rest.
    pub fn is_sound(&self) -> bool {
        self.entry_hash == self.content.hash(self.previous_hash)
    }
}

/// The first entry of a chain that is not what its place calls for, counting from zero.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("entry {0} of the chain does not follow from the entries before it")]
pub struct Broken(pub usize);

/// Recomputes a whole chain from its root, and gives its head.
pub fn verify<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Result<Option<Hash>, Broken> {
    entries.into_iter().enumerate().try_fold(None, |head, (index, entry)| {
        let follows = entry.previous_hash == head && entry.is_sound();
        follows.then_some(Some(entry.entry_hash)).ok_or(Broken(index))
    })
}
