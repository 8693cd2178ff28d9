//! What the tree commits to for one record.

use std::borrow::Cow;

use acs_core::json::{canonical, parse};
use acs_core::record::MAX_RECORD_DEPTH;
use acs_core::wire::Hash;
use sha2::{Digest as _, Sha256};

use crate::merkle::leaf_hash;
use crate::storage::Entry;

/// Dropped with a pruned request, after which its digest confirms no guess at it.
pub(crate) type Salt = [u8; 16];

pub(crate) fn request_digest(salt: &Salt, request: &[u8]) -> Hash {
    Hash(Sha256::new_with_prefix(salt).chain_update(request).finalize().into())
}

/// The leaf is the canonical form of `{"record": …, "request_digest": …}`.
pub(crate) fn hash(record: &[u8], request_digest: Option<Hash>) -> Hash {
    match request_digest {
        Some(digest) => leaf_hash(&[
            br#"{"record":"#,
            record,
            br#","request_digest":""#,
            &digest.to_hex(),
            br#""}"#,
        ]),
        None => leaf_hash(&[br#"{"record":"#, record, b"}"]),
    }
}

/// An entry's bytes as its leaf covers them.
pub(crate) struct Hashed<'a> {
    pub(crate) record: Cow<'a, [u8]>,
    pub(crate) request: Option<Cow<'a, [u8]>>,
}

impl<'a> Entry<'a> {
    /// Recomputes the leaf, or says what does not match it.
    pub(crate) fn as_hashed(&self) -> Result<Hashed<'a>, &'static str> {
        let leaf = self.leaf;
        let record = in_form(self.record, |bytes| hash(bytes, leaf.request_digest) == leaf.hash)
            .ok_or("it does not match its hash")?;
        let request = match (self.request, leaf.salt) {
            (Some(request), Some(salt)) => {
                let is_right =
                    |bytes: &[u8]| Some(request_digest(&salt, bytes)) == leaf.request_digest;
                Some(in_form(request, is_right).ok_or("its request does not match its digest")?)
            }
            (None, None) => None,
            _ => return Err("it has only one of its request and its salt"),
        };
        Ok(Hashed { record, request })
    }
}

/// `text` in the form for which `is_right` holds: as it stands, or made canonical again after some
/// tool has respelled the export.
fn in_form(text: &str, is_right: impl Fn(&[u8]) -> bool) -> Option<Cow<'_, [u8]>> {
    if is_right(text.as_bytes()) {
        return Some(text.as_bytes().into());
    }
    Some(canonical(&parse(text.as_bytes(), MAX_RECORD_DEPTH).ok()?))
        .filter(|bytes| is_right(bytes))
        .map(Cow::Owned)
}
