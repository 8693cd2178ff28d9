//! What a verification showed, and what it could not.

use acs_core::wire::{Algorithm, Hash, Timestamp};
use serde::Serialize;
use uuid::Uuid;

use super::heads::Met;
use super::records::Records;
use super::tree::Pinned;
use crate::{Checkpoint, Filter};

/// The outcome of a verification that found nothing wrong.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Which log.
    pub log_id: Uuid,
    /// How many records its checkpoint covers.
    pub log_size: u64,
    /// The root of their tree.
    pub root: Hash,
    /// When the checkpoint was signed, by the signer's clock.
    pub time: Timestamp,
    /// The key that signed it.
    pub key_id: String,
    /// That key's algorithm.
    pub algorithm: Algorithm,
    /// Whether that key was taken from the export itself.
    pub key_is_from_export: bool,
    /// Which records the export says that it holds.
    pub filter: Filter,
    /// How many were verified.
    pub records: u64,
    /// The session chains that were followed from their first entry.
    pub sessions: u64,
    /// Stored requests that are exactly what was received.
    pub intact_requests: u64,
    /// Stored requests that had secrets or long content taken out.
    pub redacted_requests: u64,
    /// Records whose request has been dropped.
    pub pruned_requests: u64,
    /// The first records, which an earlier checkpoint covers too.
    pub pinned_records: u64,
    /// Earlier checkpoints whose signer's key was not given.
    pub unverified_checkpoints: u64,
    /// The first records, which the signer took as it found them.
    pub adopted_records: u64,
    /// Clients' heads that the log holds.
    pub heads_found: u64,
    /// Clients' heads that a filtered export says nothing of.
    pub heads_outside: u64,
    /// Records in a live store that are newer than its checkpoint.
    pub not_yet_logged: u64,
}

impl Report {
    pub(super) fn new(
        Checkpoint { checkpoint, signature }: &Checkpoint,
        filter: &Filter,
        records: &Records,
        pinned: Pinned,
        heads: Met,
    ) -> Self {
        Self {
            log_id: checkpoint.log_id,
            log_size: checkpoint.size,
            root: checkpoint.root,
            time: checkpoint.time.clone(),
            key_id: signature.key_id.clone(),
            algorithm: signature.algorithm,
            key_is_from_export: false,
            filter: filter.clone(),
            records: records.count,
            sessions: records.sessions,
            intact_requests: records.intact,
            redacted_requests: records.redacted,
            pruned_requests: records.pruned,
            pinned_records: pinned.records,
            unverified_checkpoints: pinned.unverified,
            adopted_records: checkpoint.adopted,
            heads_found: heads.found,
            heads_outside: heads.outside,
            not_yet_logged: 0,
        }
    }

    /// What was shown, in sentences.
    pub fn proved(&self) -> Vec<String> {
        let Self { records, log_size, key_id, algorithm, time, .. } = self;
        let signed = format!(
            "{records} of the log's {log_size} records, verdicts included, are as the key `{key_id}` ({algorithm}) signed them at {time}."
        );
        let counted = [
            (self.sessions, "Session chains that are unbroken from their first entry"),
            (self.intact_requests, "Stored requests that are exactly what was received"),
            (self.pinned_records, "Records that are as an earlier checkpoint has them"),
            (
                self.heads_found,
                "Answers that clients kept, which the log holds with the same decision",
            ),
        ];
        [signed].into_iter().chain(sentences(counted)).collect()
    }

    /// What was not, in sentences.
    pub fn not_proved(&self) -> Vec<String> {
        let stated = [
            (
                self.key_is_from_export,
                "Who signed: the key came from the file itself. Get the Guardian's public key some other way.",
            ),
            (
                self.algorithm == Algorithm::HmacSha256,
                "Who signed: the checkpoint's key is a shared secret (HMAC), and any holder of it could have.",
            ),
            (
                self.filter != Filter::default(),
                "That no record matching the filter was left out: that rests on the signer's word.",
            ),
        ];
        let counted = [
            (
                self.log_size - self.pinned_records,
                "Records that no earlier checkpoint covers, which whoever has the key or can write to the store could have rewritten",
            ),
            (
                self.adopted_records.saturating_sub(self.pinned_records),
                "Of those, records that were first signed long after the fact, or only by a key that is no longer trusted",
            ),
            (
                self.unverified_checkpoints,
                "Earlier checkpoints that were taken on your word, because their key was not given",
            ),
            (
                self.redacted_requests,
                "Redacted requests, whose stored copy is covered but cannot be held against its request hash",
            ),
            (
                self.pruned_requests,
                "Pruned requests, of which only the digest is left and nothing says who dropped them",
            ),
            (self.heads_outside, "Answers that clients kept, which lie outside this export"),
            (self.not_yet_logged, "Records that are newer than the checkpoint"),
        ];
        stated
            .into_iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, text)| text.to_owned())
            .chain(sentences(counted))
            .collect()
    }
}

fn sentences<const N: usize>(counted: [(u64, &str); N]) -> impl Iterator<Item = String> {
    counted
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{what}: {count}."))
}
