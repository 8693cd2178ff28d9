//! Keys that verify.

use std::fmt;
use std::sync::Arc;

use acs_core::signing::{Key, Verifier};
use acs_core::wire::{Algorithm, Hash};
use pkcs8::der::asn1::BitStringRef;
use pkcs8::der::{Decode as _, EncodePem as _};
use pkcs8::{LineEnding, SubjectPublicKeyInfoRef};

use crate::pem::{self, Kind};
use crate::scheme::{self, Scheme, Verify};
use crate::{KeyError, hybrid};

/// How many hex digits of the fingerprint go into a default id.
const ID_DIGITS: usize = 12;

/// A public key, ready to verify. It is cheap to clone.
///
/// Unless one is set, its id is the algorithm and the start of the [fingerprint](Self::fingerprint),
/// as in `ml-dsa-65-1a2b3c4d5e6f`, so that two peers derive the same one.
#[derive(Clone)]
pub struct PublicKey {
    id: String,
    algorithm: Algorithm,
    parts: Arc<[PublicPart]>,
}

impl PublicKey {
    /// Reads an SPKI `PUBLIC KEY` block, or a hybrid's two in either order.
    pub fn from_pem(text: &str) -> Result<Self, KeyError> {
        let blocks = pem::read(text, Kind::Public)?;
        Self::new(blocks.iter().map(|der| PublicPart::from_spki(der)).collect::<Result<_, _>>()?)
    }

    /// Reads what [`Verifier::public_bytes`] gives, and no other encoding of the same key.
    pub fn from_bytes(algorithm: Algorithm, raw: &[u8]) -> Result<Self, KeyError> {
        let schemes = hybrid::schemes(algorithm)?;
        let values = hybrid::split(raw, schemes.len()).ok_or(KeyError::Invalid(algorithm))?;
        let parts = schemes.iter().zip(values).map(|(scheme, raw)| PublicPart::new(*scheme, raw));
        let key = Self::new(parts.collect::<Result<_, _>>()?)?;
        // Otherwise a hash of `raw` would not be the key's fingerprint.
        (key.raw() == raw).then_some(key).ok_or(KeyError::Invalid(algorithm))
    }

    /// Writes an SPKI block, or a hybrid's two with the post-quantum one first.
    pub fn to_pem(&self) -> Result<String, KeyError> {
        self.parts.iter().map(|part| part.to_pem().map_err(|_| KeyError::Encoding)).collect()
    }

    /// `sha256:` and the hash of [`Verifier::public_bytes`] in hex.
    pub fn fingerprint(&self) -> String {
        Verifier::fingerprint(self).unwrap_or_default()
    }

    /// The same key under another id.
    #[must_use]
    pub fn with_id(self, id: impl Into<String>) -> Self {
        Self { id: id.into(), ..self }
    }

    pub(crate) fn new(mut parts: Vec<PublicPart>) -> Result<Self, KeyError> {
        let algorithm = hybrid::arrange(&mut parts, |part| part.scheme.algorithm())?;
        let key = Self { id: String::new(), algorithm, parts: parts.into() };
        let name = algorithm.to_string().to_ascii_lowercase().replace('+', "-");
        let hash = Hash::of(&key.raw());
        Ok(key.with_id(format!("{name}-{hash:.ID_DIGITS$}")))
    }

    fn raw(&self) -> Vec<u8> {
        hybrid::join(self.parts.iter().map(|part| part.key.public_bytes()).collect())
    }
}

impl Key for PublicKey {
    fn id(&self) -> &str {
        &self.id
    }

    fn algorithm(&self) -> Algorithm {
        self.algorithm
    }
}

impl Verifier for PublicKey {
    fn verify(&self, _session_id: &str, message: &[u8], signature: &[u8]) -> bool {
        hybrid::split(signature, self.parts.len()).is_some_and(|values| {
            self.parts.iter().zip(values).all(|(part, value)| part.key.verify(message, value))
        })
    }

    fn public_bytes(&self) -> Option<Vec<u8>> {
        Some(self.raw())
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PublicKey")
            .field("id", &self.id)
            .field("algorithm", &self.algorithm)
            .finish_non_exhaustive()
    }
}

/// A plain key, or one half of a hybrid.
pub(crate) struct PublicPart {
    scheme: &'static dyn Scheme,
    key: Box<dyn Verify>,
}

impl PublicPart {
    pub(crate) fn new(scheme: &'static dyn Scheme, raw: &[u8]) -> Result<Self, KeyError> {
        Ok(Self { scheme, key: scheme.verifier(raw)? })
    }

    fn from_spki(der: &[u8]) -> Result<Self, KeyError> {
        let info = SubjectPublicKeyInfoRef::from_der(der)
            .map_err(|_| KeyError::Damaged("it is not SPKI"))?;
        let scheme = scheme::identify(info.algorithm)?;
        Self::new(scheme, info.subject_public_key.as_bytes().ok_or(scheme.invalid())?)
    }

    fn to_pem(&self) -> pkcs8::der::Result<String> {
        let raw = self.key.public_bytes();
        let subject_public_key = BitStringRef::from_bytes(&raw)?;
        SubjectPublicKeyInfoRef { algorithm: self.scheme.identifier(), subject_public_key }
            .to_pem(LineEnding::LF)
    }
}
