//! Signed statements about a log. Each signature covers the canonical form of its line without it.

use std::sync::Arc;

use acs_core::json::canonical;
use acs_core::signing::{Signer, Verifier};
use acs_core::wire::{Hash, Signature, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use crate::Error;

/// Stands where a session's id would, so that a shared secret signs these with a key of their own.
const CONTEXT: &str = "acs-audit";

/// A log's size and root, signed. Whoever keeps one can later show that the log was rewritten.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Checkpoint {
    /// What is signed.
    pub checkpoint: TreeHead,
    /// The signature.
    pub signature: Signature,
}

/// A log at one moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TreeHead {
    /// The [`FORMAT_VERSION`](crate::FORMAT_VERSION) that it was written in.
    pub version: u32,
    /// Which log.
    pub log_id: Uuid,
    /// How many records it had.
    pub size: u64,
    /// The root of their tree.
    pub root: Hash,
    /// How many of the first records were taken as they were found, with no trusted signature
    /// over them: when the log began, or when it passed from a revoked key or a shared secret.
    pub adopted: u64,
    /// When, by the signer's clock.
    pub time: Timestamp,
}

/// The last line of an export, which says that the export is as its signer wrote it.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Manifest {
    pub(crate) manifest: Contents,
    signature: Signature,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Contents {
    pub(crate) records: u64,
    /// See [`Tally`](crate::format::Tally).
    pub(crate) digest: Hash,
}

impl Checkpoint {
    pub(crate) fn sign(checkpoint: TreeHead, key: &dyn Signer) -> Result<Self, Error> {
        Ok(Self { signature: sign("checkpoint", &checkpoint, key)?, checkpoint })
    }

    /// Checks that one of `keys` signed it.
    pub fn verify(&self, keys: &[Arc<dyn Verifier>]) -> Result<(), Error> {
        verify("checkpoint", &self.checkpoint, &self.signature, keys)
    }
}

impl Manifest {
    pub(crate) fn sign(manifest: Contents, key: &dyn Signer) -> Result<Self, Error> {
        Ok(Self { signature: sign("manifest", &manifest, key)?, manifest })
    }

    /// The checkpoint's signer must have signed the manifest too.
    pub(crate) fn verify(
        &self,
        checkpoint: &Checkpoint,
        keys: &[Arc<dyn Verifier>],
    ) -> Result<(), Error> {
        if self.signature.key_id != checkpoint.signature.key_id {
            return Err(Error::broken(
                "the manifest and the checkpoint are signed by different keys",
            ));
        }
        verify("manifest", &self.manifest, &self.signature, keys)
    }
}

fn sign(name: &str, body: &impl Serialize, key: &dyn Signer) -> Result<Signature, Error> {
    Ok(Signature::by(key, &key.sign(CONTEXT, &canonical(&json!({name: body})))?))
}

fn verify(
    name: &str,
    body: &impl Serialize,
    signature: &Signature,
    keys: &[Arc<dyn Verifier>],
) -> Result<(), Error> {
    let id = &signature.key_id;
    let key = keys.iter().find(|key| key.id() == id);
    let key = key.ok_or_else(|| {
        Error::broken(format!(
            "the {name} is signed by the key `{id:.100}`, which is not among the keys given: it is revoked, or another's"
        ))
    })?;
    let checked = signature.verify(key.as_ref(), CONTEXT, &canonical(&json!({name: body})));
    checked.map_err(|_| Error::broken(format!("the {name}'s signature does not hold")))
}
