//! Recomputing each record's hashes, and following the sessions' chains.

use std::collections::HashMap;

use acs_core::chain;
use acs_core::record::RECORD_VERSION;
use acs_core::wire::{Disposition, Hash, HookKind, Method};
use serde::Deserialize;
use uuid::Uuid;

use super::heads::Answered;
use crate::Filter;
use crate::leaf::Hashed;
use crate::storage::Entry;

#[derive(Default)]
pub(super) struct Records {
    chains_are_whole: bool,
    /// The head of each session that has not ended.
    heads: HashMap<Uuid, Hash>,
    pub(super) count: u64,
    pub(super) sessions: u64,
    /// Requests that hash to their entry's `request_hash`.
    pub(super) intact: u64,
    pub(super) redacted: u64,
    pub(super) pruned: u64,
}

/// The parts of a record that are checked. Its hash covers the rest.
#[derive(Deserialize)]
pub(super) struct Outline {
    version: u32,
    pub(super) session_id: Uuid,
    request_id: Uuid,
    verdict: Verdict,
    entry: Option<chain::Entry>,
}

#[derive(Deserialize)]
struct Verdict {
    decision: Disposition,
}

impl Outline {
    pub(super) fn read(record: &[u8]) -> Option<Self> {
        serde_json::from_slice(record)
            .ok()
            .filter(|outline: &Self| outline.version <= RECORD_VERSION)
    }

    pub(super) fn answered(&self) -> Option<Answered> {
        let Self { session_id, request_id, .. } = *self;
        Some(Answered {
            session_id,
            request_id,
            decision: self.verdict.decision,
            chain_hash: self.entry.as_ref()?.entry_hash,
        })
    }
}

impl Records {
    pub(super) fn new(filter: &Filter) -> Self {
        Self { chains_are_whole: filter.keeps_chains_whole(), ..Self::default() }
    }

    pub(super) fn check(&mut self, logged: &Entry<'_>) -> Result<Option<Answered>, &'static str> {
        self.count += 1;
        let Hashed { record, request } = logged.as_hashed()?;
        self.pruned += u64::from(request.is_none() && logged.leaf.request_digest.is_some());
        let outline =
            Outline::read(&record).ok_or("it is not a record that this version can read")?;
        let Some(entry) = &outline.entry else { return Ok(None) };
        self.follow(outline.session_id, entry)?;
        if let Some(request) = request {
            match request
                .strip_prefix(br#"{"params":"#)
                .and_then(|rest| rest.strip_suffix(br#","redacted":false}"#))
            {
                Some(params) if Some(Hash::of(params)) == entry.content.request_hash => {
                    self.intact += 1
                }
                Some(_) => return Err("its request is not the one that its chain entry names"),
                None => self.redacted += 1,
            }
        }
        Ok(outline.answered())
    }

    fn follow(&mut self, session: Uuid, entry: &chain::Entry) -> Result<(), &'static str> {
        if !entry.is_sound() {
            return Err("its chain entry does not match its hash");
        }
        if !self.chains_are_whole {
            return Ok(());
        }
        let previous = match entry.content.step_type == Method::Hook(HookKind::SessionEnd).as_str()
        {
            true => self.heads.remove(&session),
            false => self.heads.insert(session, entry.entry_hash),
        };
        self.sessions += u64::from(previous.is_none());
        (previous == entry.previous_hash)
            .then_some(())
            .ok_or("its chain entry does not follow the one before it in its session")
    }
}
