//! The signature schemes, each behind the same three traits.

mod ecdsa;
mod ml_dsa;
mod rsa;
mod slh_dsa;

use acs_core::signing::SigningFailed;
use acs_core::wire::Algorithm;
use aws_lc_rs::signature::ParsedPublicKey;
use const_oid::ObjectIdentifier;
use const_oid::db::{fips204, fips205, rfc5912, rfc8410};
use pkcs8::AlgorithmIdentifierRef;
use zeroize::Zeroizing;

pub(crate) use self::ecdsa::Ecdsa;
pub(crate) use self::ml_dsa::MlDsa;
pub(crate) use self::rsa::RsaPss;
pub(crate) use self::slh_dsa::SlhDsa;
use crate::KeyError;

/// Bytes that are wiped on drop.
pub(crate) type Secret = Zeroizing<Vec<u8>>;

/// One algorithm that is not a hybrid.
pub(crate) trait Scheme: Sync {
    fn algorithm(&self) -> Algorithm;

    /// How we label its keys in PKCS#8 and SPKI.
    fn identifier(&self) -> AlgorithmIdentifierRef<'static>;

    /// A new key, as PKCS#8's `privateKey` field.
    fn generate(&self) -> Result<Secret, KeyError>;

    /// Checks and expands PKCS#8's `privateKey` field.
    fn signer(&self, encoded: &[u8]) -> Result<Box<dyn Sign>, KeyError>;

    /// Checks and expands SPKI's `subjectPublicKey` field.
    fn verifier(&self, raw: &[u8]) -> Result<Box<dyn Verify>, KeyError>;

    fn invalid(&self) -> KeyError {
        KeyError::Invalid(self.algorithm())
    }
}

/// A scheme's private key.
pub(crate) trait Sign: Send + Sync {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, SigningFailed>;
    fn public_bytes(&self) -> Vec<u8>;
}

/// A scheme's public key.
pub(crate) trait Verify: Send + Sync {
    fn verify(&self, message: &[u8], signature: &[u8]) -> bool;

    /// The one encoding that fingerprints are taken of, whichever was read.
    fn public_bytes(&self) -> Vec<u8>;
}

/// AWS-LC has one type for the public keys of all its schemes.
impl Verify for ParsedPublicKey {
    fn verify(&self, message: &[u8], signature: &[u8]) -> bool {
        self.verify_sig(message, signature).is_ok()
    }

    fn public_bytes(&self) -> Vec<u8> {
        self.as_ref().to_vec()
    }
}

/// The scheme of a key that PKCS#8 or SPKI labels with `identifier`.
pub(crate) fn identify(
    identifier: AlgorithmIdentifierRef<'_>,
) -> Result<&'static dyn Scheme, KeyError> {
    let scheme: &dyn Scheme = match identifier.oid {
        fips204::ID_ML_DSA_44 => &MlDsa::Set44,
        fips204::ID_ML_DSA_65 => &MlDsa::Set65,
        fips204::ID_ML_DSA_87 => &MlDsa::Set87,
        fips205::ID_SLH_DSA_SHA_2_128_S => &SlhDsa::SMALL,
        fips205::ID_SLH_DSA_SHA_2_128_F => &SlhDsa::FAST,
        rfc5912::RSA_ENCRYPTION => &RsaPss,
        rfc5912::ID_RSASSA_PSS if rsa::permits_our_padding(identifier) => return Ok(&RsaPss),
        rfc5912::ID_RSASSA_PSS => return Err(KeyError::RsaRestricted),
        rfc5912::ID_EC_PUBLIC_KEY => match identifier.parameters_oid() {
            Ok(rfc5912::SECP_256_R_1) => &Ecdsa,
            Ok(curve) => return Err(KeyError::UnsupportedCurve(name(curve))),
            Err(_) => return Err(KeyError::UnsupportedCurve("unnamed".to_owned())),
        },
        other => return Err(KeyError::UnsupportedType(name(other))),
    };
    (identifier == scheme.identifier()).then_some(scheme).ok_or(scheme.invalid())
}

/// What people call the key types and curves that they are likeliest to try.
fn name(oid: ObjectIdentifier) -> String {
    const SECP_256_K_1: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.132.0.10");
    match oid {
        rfc5912::SECP_384_R_1 => "P-384",
        rfc5912::SECP_521_R_1 => "P-521",
        SECP_256_K_1 => "secp256k1",
        rfc8410::ID_ED_25519 => "Ed25519",
        rfc8410::ID_ED_448 => "Ed448",
        fips205::ID_SLH_DSA_SHAKE_128_S => "SLH-DSA-SHAKE-128s",
        fips205::ID_SLH_DSA_SHAKE_128_F => "SLH-DSA-SHAKE-128f",
        _ => return format!("OID {oid}"),
    }
    .to_owned()
}

fn random<const N: usize>() -> Result<Zeroizing<[u8; N]>, KeyError> {
    let mut bytes = Zeroizing::new([0; N]);
    getrandom::fill(bytes.as_mut_slice()).map_err(|_| KeyError::Random)?;
    Ok(bytes)
}
