//! The lines of an export: a header, records and gaps in order, a checkpoint, and a manifest.

use acs_core::json::canonical;
use acs_core::wire::{Algorithm, Hash, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use sha2::{Digest as _, Sha256};
use uuid::Uuid;

use crate::Checkpoint;
use crate::leaf::Salt;
use crate::signed::{Contents, Manifest};

/// The format of exports and checkpoints.
pub const FORMAT_VERSION: u32 = 1;

/// Which records an export holds. The default is all of them.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    /// Only this session's.
    pub session: Option<Uuid>,
    /// Only this agent's.
    pub agent: Option<String>,
    /// Only those about this step.
    pub request: Option<Uuid>,
    /// Only those from this moment on.
    pub since: Option<Timestamp>,
    /// Only those before this moment.
    pub until: Option<Timestamp>,
}

/// A public key, as an export names its signer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PublishedKey {
    /// Its label.
    pub key_id: String,
    /// Its algorithm.
    pub algorithm: Algorithm,
    /// Its raw bytes, in base64.
    pub public_key: String,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Header {
    pub(crate) acs_audit_export: u32,
    pub(crate) filter: Filter,
    /// Absent for a shared secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) signer: Option<PublishedKey>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RecordLine<'a> {
    pub(crate) index: u64,
    pub(crate) hash: Hash,
    #[serde(borrow)]
    pub(crate) record: &'a RawValue,
    pub(crate) request_digest: Option<Hash>,
    pub(crate) salt: Option<HexSalt>,
    #[serde(borrow)]
    pub(crate) request: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub(crate) struct HexSalt(#[serde(with = "hex")] pub(crate) Salt);

/// Records that are left out, as the roots of the subtrees that cover them.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Gap {
    pub(crate) omitted_from: u64,
    pub(crate) omitted_until: u64,
    pub(crate) hashes: Vec<Hash>,
}

/// Any line after the header but a record.
#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum OtherLine {
    Gap(Gap),
    Checkpoint(Checkpoint),
    Manifest(Manifest),
}

/// What a manifest signs: the header, which records are shown and with their requests or not, and
/// the checkpoint. The tree covers the rest, so how the lines are spelled does not matter.
pub(crate) struct Tally {
    records: u64,
    digest: Sha256,
}

impl Tally {
    pub(crate) fn new(header: &Header) -> Self {
        Self { records: 0, digest: Sha256::new_with_prefix(Hash::of(&canonical(&json!(header))).0) }
    }

    /// Gives the count so far.
    pub(crate) fn add(&mut self, index: u64, has_request: bool) -> u64 {
        self.digest.update(index.to_be_bytes());
        self.digest.update([u8::from(has_request)]);
        self.records += 1;
        self.records
    }

    pub(crate) fn finish(self, checkpoint: &Checkpoint) -> Contents {
        let head = Hash::of(&canonical(&json!(checkpoint.checkpoint)));
        Contents {
            records: self.records,
            digest: Hash(self.digest.chain_update(head.0).finalize().into()),
        }
    }
}

impl Filter {
    /// Whether each session that it touches is there from its first entry on.
    pub(crate) fn keeps_chains_whole(&self) -> bool {
        self.request.is_none() && self.since.is_none() && self.until.is_none()
    }
}
