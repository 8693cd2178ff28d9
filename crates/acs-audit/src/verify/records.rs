//! Recomputing each record's hashes, and following the sessions' chains.

use std::borrow::Cow;
use std::collections::HashMap;

use acs_core::chain;
use acs_core::json::{canonical, parse};
use acs_core::record::{MAX_RECORD_DEPTH, RECORD_VERSION};
use acs_core::wire::{Disposition, Hash, HookKind, Method};
use serde::Deserialize;
use uuid::Uuid;

use crate::storage::Entry;
use crate::{Filter, leaf};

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
struct Outline {
    version: u32,
    session_id: Uuid,
    verdict: Verdict,
    entry: Option<chain::Entry>,
}

#[derive(Deserialize)]
struct Verdict {
    decision: Disposition,
}

impl Records {
    pub(super) fn new(filter: &Filter) -> Self {
        Self { chains_are_whole: filter.keeps_chains_whole(), ..Self::default() }
    }

    /// Gives the chain hash and the decision that the record's step was answered with.
    pub(super) fn check(
        &mut self,
        Entry { leaf, record, request }: &Entry<'_>,
    ) -> Result<Option<(Hash, Disposition)>, &'static str> {
        self.count += 1;
        let record = as_hashed(record, |bytes| leaf::hash(bytes, leaf.request_digest) == leaf.hash)
            .ok_or("it does not match its hash")?;
        let request = match (request, leaf.salt) {
            (Some(request), Some(salt)) => Some(
                as_hashed(request, |bytes| {
                    Some(leaf::request_digest(&salt, bytes)) == leaf.request_digest
                })
                .ok_or("its request does not match its digest")?,
            ),
            (None, None) => None,
            _ => return Err("it has only one of its request and its salt"),
        };
        self.pruned += u64::from(request.is_none() && leaf.request_digest.is_some());

        let outline = serde_json::from_slice(&record)
            .ok()
            .filter(|outline: &Outline| outline.version <= RECORD_VERSION);
        let Outline { session_id, verdict, entry, .. } =
            outline.ok_or("it is not a record that this version can read")?;
        let Some(entry) = entry else { return Ok(None) };
        self.follow(session_id, &entry)?;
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
        Ok(Some((entry.entry_hash, verdict.decision)))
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

/// `text` in the form for which `is_right` holds: as it stands, or made canonical again after some
/// tool has respelled the export.
fn as_hashed(text: &str, is_right: impl Fn(&[u8]) -> bool) -> Option<Cow<'_, [u8]>> {
    if is_right(text.as_bytes()) {
        return Some(text.as_bytes().into());
    }
    Some(canonical(&parse(text.as_bytes(), MAX_RECORD_DEPTH).ok()?))
        .filter(|bytes| is_right(bytes))
        .map(Cow::Owned)
}
