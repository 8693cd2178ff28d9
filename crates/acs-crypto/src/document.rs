//! The document in which a Guardian publishes its keys, as the standard's own implementations have it.

use acs_core::signing::Verifier;
use acs_core::wire::{Algorithm, Timestamp};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::{Deserialize, Serialize};

use crate::PublicKey;

const FORMAT: &str = "acs-lab-keys/1";
/// The format demands an end. A key of ours lasts until it is revoked.
const NEVER: &str = "9999-01-01T00:00:00Z";

/// What `GET /keys` serves.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KeyDocument {
    format: String,
    guardian_id: String,
    keys: Vec<Published>,
    revoked: Vec<Revocation>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Published {
    key_id: String,
    algorithm: Algorithm,
    public_key: String,
    fingerprint: String,
    not_before: String,
    not_after: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Revocation {
    key_id: String,
    revoked_at: String,
}

/// Why a key document cannot be used.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the key document is unusable: {0}")]
pub struct DocumentError(String);

impl KeyDocument {
    /// A document with no keys.
    pub fn new(guardian_id: impl Into<String>) -> Self {
        Self {
            format: FORMAT.to_owned(),
            guardian_id: guardian_id.into(),
            keys: Vec::new(),
            revoked: Vec::new(),
        }
    }

    /// Lists a key as in use. A shared secret has nothing to list.
    pub fn publish(&mut self, key: &dyn Verifier, since: &Timestamp) {
        self.keys.extend(key.public_bytes().zip(key.fingerprint()).map(|(bytes, fingerprint)| {
            Published {
                key_id: key.id().to_owned(),
                algorithm: key.algorithm(),
                fingerprint,
                public_key: BASE64.encode(bytes),
                not_before: format!("{:.0}", since.instant()),
                not_after: NEVER.to_owned(),
            }
        }));
    }

    /// Lists a key as revoked.
    pub fn revoke(&mut self, key_id: &str, since: &Timestamp) {
        self.revoked.push(Revocation {
            key_id: key_id.to_owned(),
            revoked_at: format!("{:.0}", since.instant()),
        });
    }

    /// The keys that are in use at `now`. Whoever served the document vouches for nothing, so
    /// compare their fingerprints with ones that came another way.
    pub fn live_keys(&self, now: &Timestamp) -> Result<Vec<PublicKey>, DocumentError> {
        if self.format != FORMAT {
            return Err(DocumentError(format!("its format is not `{FORMAT}`")));
        }
        let mut live = Vec::new();
        for published in self
            .keys
            .iter()
            .filter(|key| !self.revoked.iter().any(|revoked| revoked.key_id == key.key_id))
        {
            let fault = |why: &dyn std::fmt::Display| {
                DocumentError(format!(
                    "key `{:.100}`: {why}",
                    published.key_id.escape_debug().to_string()
                ))
            };
            let has_passed = |time: &str| {
                time.parse::<Timestamp>()
                    .map(|time| time.instant() <= now.instant())
                    .map_err(|why| fault(&why))
            };
            let bytes =
                BASE64.decode(&published.public_key).map_err(|_| fault(&"it is not base64"))?;
            let key =
                PublicKey::from_bytes(published.algorithm, &bytes).map_err(|why| fault(&why))?;
            if key.fingerprint() != published.fingerprint {
                return Err(fault(&"its fingerprint is another key's"));
            }
            if has_passed(&published.not_before)? && !has_passed(&published.not_after)? {
                live.push(key.with_id(&published.key_id));
            }
        }
        Ok(live)
    }
}

#[cfg(test)]
mod tests {
    use acs_core::signing::Key as _;

    use super::*;
    use crate::PrivateKey;

    #[test]
    fn only_keys_that_are_in_use_and_what_they_claim_are_live() {
        let year = |year| format!("{year}-01-01T00:00:00Z").parse::<Timestamp>().unwrap();
        let mut document = KeyDocument::new("g");
        for (id, since) in [("revoked", 2020), ("current", 2021), ("future", 2040)] {
            document.publish(
                &PrivateKey::generate(Algorithm::EcdsaP256).unwrap().with_id(id),
                &year(since),
            );
        }
        document.revoke("revoked", &year(2022));
        let live = document.live_keys(&year(2027)).unwrap();
        assert_eq!(live.iter().map(PublicKey::id).collect::<Vec<_>>(), ["current"]);

        document.keys[1].public_key = document.keys[0].public_key.clone();
        assert!(document.live_keys(&year(2027)).unwrap_err().to_string().contains("another key's"));
    }
}
