//! Typed access to the store's memos, remembering what a decision was based on.

use acs_core::wire::{Digest, Hash, Id};
use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::redaction;
use crate::store::{Memo, Store, StoreError};

/// Every kind of memo. The names are hashed into the store, so they can never change.
#[allow(dead_code, reason = "which of them are used depends on the features")]
pub(crate) enum MemoKey<'a> {
    /// What became of a skill's registration, for all of a principal's sessions.
    Skill { principal: &'a str, skill_id: &'a str, digest: &'a Digest },
    /// What became of the start of the subagent with this session.
    Subagent { principal: &'a str, session: &'a Id },
    /// That this call touched a file of secrets, or may print a secret.
    SecretCall { session: Uuid, request_id: Uuid },
    /// An MCP request that awaits its response.
    McpRequest { session: Uuid, method: &'a str, id: &'a Value },
    /// What a profile showed to policy at this step, whatever the verdict was. It never changes.
    /// `time` is the request's own, and only places it.
    Document { member: &'a str, session: Uuid, request_id: Uuid, time: Timestamp },
    /// The hash of a profile's document as this step proposed it, whatever the verdict was.
    Revision { member: &'a str, session: Uuid, request_id: Uuid },
    /// The revision with this hash, for every step and session that has it.
    Content(Hash),
    /// How often a turn with this id has started.
    TurnStarts { session: Uuid, turn_id: &'a str },
    /// What the result of this call or MCP request will not say of itself.
    Channel { session: Uuid, id: &'a Value },
    /// The part of a conversation's lineage that changes.
    LedgerHead { conversation: Uuid },
    /// What one step added to that lineage. It never changes, and is removed when space runs out.
    LedgerEntry { conversation: Uuid, slot: Value, number: u64 },
    /// That a memory with this keyed fingerprint owed nothing to others' text when it was stored.
    TrustedMemory { principal: &'a str, print: &'a [u8] },
    /// What a reviewing model last held against the action with this fingerprint.
    Objection { action: Hash },
    /// How each Guardian on the store is set up.
    Replicas,
    /// The hashes of the tickets of the account with this hash.
    Tickets(Hash),
    /// The counts of verdicts and rules over time.
    Tallies,
    /// The halts in force.
    Halts,
    /// A value that is new whenever those change.
    HaltsRevision,
    /// What is written to see that the store takes writes.
    Probe,
}

impl MemoKey<'_> {
    pub(crate) fn hash(&self) -> Hash {
        let name = match self {
            Self::Skill { principal, skill_id, digest } => {
                json!(["skill", principal, skill_id, digest.algorithm, digest.value])
            }
            Self::Subagent { principal, session } => json!(["subagent", principal, session.uuid()]),
            Self::SecretCall { session, request_id } => json!(["secret_call", session, request_id]),
            Self::McpRequest { session, method, id } => json!(["mcp_request", session, method, id]),
            Self::Document { member, session, request_id, .. } => {
                json!(["document", member, session, request_id])
            }
            Self::Revision { member, session, request_id } => {
                json!(["revision", member, session, request_id])
            }
            Self::Content(hash) => json!(["content", hash]),
            Self::TurnStarts { session, turn_id } => json!(["turn_starts", session, turn_id]),
            Self::Channel { session, id } => json!(["channel", session, id]),
            Self::LedgerHead { conversation } => json!(["ledger_head", conversation]),
            Self::LedgerEntry { conversation, slot, .. } => {
                json!(["ledger_entry", conversation, slot])
            }
            Self::TrustedMemory { principal, print } => json!(["trusted_memory", principal, print]),
            Self::Objection { action } => json!(["objection", action]),
            Self::Replicas => json!(["replicas"]),
            Self::Tickets(account) => json!(["tickets", account]),
            Self::Tallies => json!(["tallies"]),
            Self::Halts => json!(["halts"]),
            Self::HaltsRevision => json!(["halts_revision"]),
            Self::Probe => json!(["probe"]),
        };
        let mut key = Hash::of(&acs_core::json::canonical(&name));
        key.0.iter_mut().zip(self.place().into_iter().flatten()).for_each(|(byte, it)| *byte = it);
        key
    }

    /// What a key starts with, so that the memos that one step reads and writes share a page or two
    /// of the store. A session's newest lie on either side of those that it keeps rewriting. The
    /// rest of the hash, 160 bits, still tells all names apart.
    fn place(&self) -> Option<impl Iterator<Item = u8>> {
        let (owner, shelf, order) = match *self {
            Self::Document { session, time, .. } => (session, 0, time.as_millisecond() as u32),
            Self::SecretCall { session, .. } | Self::TurnStarts { session, .. } => (session, 3, 0),
            Self::McpRequest { session, .. } | Self::Channel { session, .. } => (session, 1, 0),
            Self::LedgerHead { conversation } => (conversation, 1, 0),
            Self::LedgerEntry { conversation, number, .. } => (conversation, 2, !(number as u32)),
            _ => return None,
        };
        Some(owner.into_bytes().into_iter().take(7).chain([shelf]).chain(order.to_be_bytes()))
    }

    pub(crate) fn set(&self, value: &impl Serialize) -> Result<Memo, StoreError> {
        Ok(Memo { key: self.hash(), value: Some(redaction::document(value)?) })
    }

    /// For a value that can hold no secret, and whose hashes must not be taken for any.
    pub(crate) fn set_as_it_is(&self, value: &impl Serialize) -> Result<Memo, StoreError> {
        Ok(Memo { key: self.hash(), value: Some(serde_json::to_string(value)?) })
    }

    /// Reads a memo that never changes, so that no commit need depend on it.
    pub(crate) async fn read(&self, store: &dyn Store) -> Result<Option<Value>, StoreError> {
        Memos::new(store).get(self).await
    }

    pub(crate) fn remove(&self) -> Memo {
        Memo { key: self.hash(), value: None }
    }
}

/// Reads memos, and lists them so that the commit can insist that they have not changed.
pub(crate) struct Memos<'a> {
    store: &'a dyn Store,
    pub(crate) read: Vec<Memo>,
}

impl<'a> Memos<'a> {
    pub(crate) fn new(store: &'a dyn Store) -> Self {
        Self { store, read: Vec::new() }
    }

    pub(crate) async fn get<T: DeserializeOwned>(
        &mut self,
        key: &MemoKey<'_>,
    ) -> Result<Option<T>, StoreError> {
        let key = key.hash();
        let value = self.store.memo(key).await?;
        let parsed = value.as_deref().map(serde_json::from_str).transpose()?;
        self.read.push(Memo { key, value });
        Ok(parsed)
    }
}
