//! What the tree commits to for one record.

use acs_core::wire::Hash;
use sha2::{Digest as _, Sha256};

use crate::merkle::leaf_hash;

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
