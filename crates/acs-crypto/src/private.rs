//! Keys that sign.

use std::fmt;

use acs_core::signing::{Key, Signer, SigningFailed, Verifier};
use acs_core::wire::Algorithm;
use pkcs8::der::Decode as _;
use pkcs8::der::asn1::OctetStringRef;
use pkcs8::{LineEnding, PrivateKeyInfoRef, SecretDocument};
use zeroize::Zeroizing;

use crate::pem::{self, Kind};
use crate::public::PublicPart;
use crate::scheme::{self, MlDsa, Scheme, Secret, Sign};
use crate::{KeyError, PublicKey, hybrid};

/// A private key, ready to sign. It is wiped on drop and never printed.
///
/// Its id is that of its [`PublicKey`].
pub struct PrivateKey {
    parts: Vec<PrivatePart>,
    public: PublicKey,
}

impl PrivateKey {
    /// A new key from the system's random source. An RSA key has 3072 bits.
    pub fn generate(algorithm: Algorithm) -> Result<Self, KeyError> {
        let schemes = hybrid::schemes(algorithm)?;
        let parts = schemes.iter().map(|scheme| PrivatePart::new(*scheme, scheme.generate()?));
        Self::new(parts.collect::<Result<_, _>>()?)
    }

    /// Reads a PKCS#8 `PRIVATE KEY` block, or a hybrid's two in either order.
    ///
    /// An ML-DSA key must include its seed, as it does when OpenSSL writes it by default.
    pub fn from_pem(text: &str) -> Result<Self, KeyError> {
        let blocks = pem::read(text, Kind::Private)?;
        Self::new(blocks.iter().map(|der| PrivatePart::from_pkcs8(der)).collect::<Result<_, _>>()?)
    }

    /// The ML-DSA-65 key that FIPS 204 derives from `seed`.
    pub fn from_ml_dsa_65_seed(seed: &[u8; 32]) -> Result<Self, KeyError> {
        Self::new(vec![PrivatePart::new(&MlDsa::Set65, MlDsa::seed_form(seed))?])
    }

    /// Writes an unencrypted PKCS#8 block, or a hybrid's two with the post-quantum one first.
    pub fn to_pem(&self) -> Result<Zeroizing<String>, KeyError> {
        let blocks: Result<Vec<_>, _> = self.parts.iter().map(PrivatePart::to_pem).collect();
        let blocks = blocks.map_err(|_| KeyError::Encoding)?;
        // `concat` allocates once, where a growing string would leave copies behind.
        Ok(Zeroizing::new(blocks.iter().map(|block| block.as_str()).collect::<Vec<_>>().concat()))
    }

    /// The public part, with the same id.
    pub fn public_key(&self) -> PublicKey {
        self.public.clone()
    }

    /// The same key under another id.
    #[must_use]
    pub fn with_id(self, id: impl Into<String>) -> Self {
        Self { public: self.public.with_id(id), ..self }
    }

    fn new(mut parts: Vec<PrivatePart>) -> Result<Self, KeyError> {
        hybrid::arrange(&mut parts, |part| part.scheme.algorithm())?;
        let public =
            parts.iter().map(|part| PublicPart::new(part.scheme, &part.key.public_bytes()));
        Ok(Self { public: PublicKey::new(public.collect::<Result<_, _>>()?)?, parts })
    }
}

impl Key for PrivateKey {
    fn id(&self) -> &str {
        self.public.id()
    }

    fn algorithm(&self) -> Algorithm {
        self.public.algorithm()
    }
}

impl Signer for PrivateKey {
    fn sign(&self, _session_id: &str, message: &[u8]) -> Result<Vec<u8>, SigningFailed> {
        let values = self.parts.iter().map(|part| part.key.sign(message));
        values.collect::<Result<_, _>>().map(hybrid::join)
    }
}

impl Verifier for PrivateKey {
    fn verify(&self, session_id: &str, message: &[u8], signature: &[u8]) -> bool {
        self.public.verify(session_id, message, signature)
    }

    fn public_bytes(&self) -> Option<Vec<u8>> {
        self.public.public_bytes()
    }
}

impl fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PrivateKey")
            .field("id", &self.id())
            .field("algorithm", &self.algorithm())
            .finish_non_exhaustive()
    }
}

/// A plain key, or one half of a hybrid.
struct PrivatePart {
    scheme: &'static dyn Scheme,
    /// PKCS#8's `privateKey` field, kept so that no scheme needs to export its key.
    encoded: Secret,
    key: Box<dyn Sign>,
}

impl PrivatePart {
    fn new(scheme: &'static dyn Scheme, encoded: Secret) -> Result<Self, KeyError> {
        Ok(Self { scheme, key: scheme.signer(&encoded)?, encoded })
    }

    fn from_pkcs8(der: &[u8]) -> Result<Self, KeyError> {
        let info =
            PrivateKeyInfoRef::from_der(der).map_err(|_| KeyError::Damaged("it is not PKCS#8"))?;
        Self::new(scheme::identify(info.algorithm)?, info.private_key.as_bytes().to_vec().into())
    }

    fn to_pem(&self) -> pkcs8::der::Result<Zeroizing<String>> {
        let encoded = OctetStringRef::new(&self.encoded)?;
        SecretDocument::encode_msg(&PrivateKeyInfoRef::new(self.scheme.identifier(), encoded))?
            .to_pem(Kind::Private.label(), LineEnding::LF)
    }
}
