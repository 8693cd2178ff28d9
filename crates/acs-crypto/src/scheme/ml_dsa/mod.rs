//! ML-DSA (FIPS 204): the forms of its private key, and the choice of backend.

#[cfg(any(test, feature = "aws-lc"))]
mod aws_lc;
#[cfg(any(test, not(feature = "aws-lc")))]
mod rust_crypto;

// A feature cannot take a dependency away.
#[cfg(feature = "aws-lc")]
use ::ml_dsa as _;
use acs_core::wire::Algorithm;
use const_oid::db::fips204;
use pkcs8::AlgorithmIdentifierRef;
use pkcs8::der::Decode as _;
use pkcs8::der::asn1::OctetStringRef;

#[cfg(feature = "aws-lc")]
use self::aws_lc as backend;
#[cfg(not(feature = "aws-lc"))]
use self::rust_crypto as backend;
use super::{Scheme, Secret, Sign, Verify, random};
use crate::KeyError;

/// What precedes the seed when it stands alone: DER for `[0] IMPLICIT OCTET STRING (SIZE (32))`.
const SEED_FORM_HEADER: &[u8] = &[0x80, 32];

type Seed = [u8; 32];

#[derive(Clone, Copy, Debug)]
pub(crate) enum MlDsa {
    Set44,
    Set65,
    Set87,
}

impl MlDsa {
    /// PKCS#8's `privateKey` field for a key that is stored as its seed.
    pub(crate) fn seed_form(seed: &Seed) -> Secret {
        [SEED_FORM_HEADER, seed].concat().into()
    }

    /// The seed, and the expanded key if it is stored as well (RFC 9881).
    fn read(self, encoded: &[u8]) -> Result<(&Seed, Option<&[u8]>), KeyError> {
        let (seed, expanded) = if let Some(seed) = encoded.strip_prefix(SEED_FORM_HEADER) {
            (seed, None)
        } else if let Ok(&[seed, expanded]) = Vec::<&OctetStringRef>::from_der(encoded).as_deref() {
            (seed.as_bytes(), Some(expanded.as_bytes()))
        } else if <&OctetStringRef>::from_der(encoded).is_ok() {
            return Err(KeyError::NoSeed);
        } else {
            return Err(self.invalid());
        };
        Ok((seed.try_into().map_err(|_| self.invalid())?, expanded))
    }
}

impl Scheme for MlDsa {
    fn algorithm(&self) -> Algorithm {
        match self {
            Self::Set44 => Algorithm::MlDsa44,
            Self::Set65 => Algorithm::MlDsa65,
            Self::Set87 => Algorithm::MlDsa87,
        }
    }

    fn identifier(&self) -> AlgorithmIdentifierRef<'static> {
        let oid = match self {
            Self::Set44 => fips204::ID_ML_DSA_44,
            Self::Set65 => fips204::ID_ML_DSA_65,
            Self::Set87 => fips204::ID_ML_DSA_87,
        };
        AlgorithmIdentifierRef { oid, parameters: None }
    }

    fn generate(&self) -> Result<Secret, KeyError> {
        Ok(Self::seed_form(&*random()?))
    }

    fn signer(&self, encoded: &[u8]) -> Result<Box<dyn Sign>, KeyError> {
        let (seed, expanded) = self.read(encoded)?;
        backend::signer(*self, seed, expanded).ok_or(self.invalid())
    }

    fn verifier(&self, raw: &[u8]) -> Result<Box<dyn Verify>, KeyError> {
        backend::verifier(*self, raw).ok_or(self.invalid())
    }
}

#[cfg(test)]
mod tests {
    use aws_lc_rs::encoding::AsRawBytes as _;
    use aws_lc_rs::signature::{ML_DSA_65_SIGNING, PqdsaKeyPair};
    use pkcs8::der::Encode as _;

    use super::*;

    const SEED: Seed = [7; 32];

    fn expansion_of(seed: &Seed) -> Vec<u8> {
        let pair = PqdsaKeyPair::from_seed(&ML_DSA_65_SIGNING, seed).unwrap();
        pair.private_key().as_raw_bytes().unwrap().as_ref().to_vec()
    }

    #[test]
    fn each_backend_verifies_the_other() {
        for set in [MlDsa::Set44, MlDsa::Set65, MlDsa::Set87] {
            let signers =
                [aws_lc::signer, rust_crypto::signer].map(|new| new(set, &SEED, None).unwrap());
            let raw = signers[0].public_bytes();
            assert_eq!(raw, signers[1].public_bytes(), "{set:?}");
            for new in [aws_lc::verifier, rust_crypto::verifier] {
                assert!(new(set, &raw[1..]).is_none(), "{set:?}");
                let verifier = new(set, &raw).unwrap();
                assert_eq!(verifier.public_bytes(), raw, "{set:?}");
                for signer in &signers {
                    let signature = signer.sign(b"allow").unwrap();
                    assert!(verifier.verify(b"allow", &signature), "{set:?}");
                    assert!(!verifier.verify(b"deny", &signature), "{set:?}");
                    assert_ne!(signature, signer.sign(b"allow").unwrap(), "{set:?}");
                }
            }
        }
    }

    #[test]
    fn each_backend_refuses_the_expansion_of_another_seed() {
        for new in [aws_lc::signer, rust_crypto::signer] {
            assert!(new(MlDsa::Set65, &SEED, Some(&expansion_of(&SEED))).is_some());
            assert!(new(MlDsa::Set65, &SEED, Some(&expansion_of(&[8; 32]))).is_none());
            assert!(new(MlDsa::Set65, &SEED, Some(&[])).is_none());
        }
    }

    #[test]
    fn a_private_key_is_read_in_the_forms_that_have_a_seed() {
        let (set, expansion) = (MlDsa::Set65, expansion_of(&SEED));
        let [seed, expanded] = [&SEED[..], &expansion].map(|b| OctetStringRef::new(b).unwrap());
        assert_eq!(set.read(&MlDsa::seed_form(&SEED)), Ok((&SEED, None)));
        assert_eq!(
            set.read(&vec![seed, expanded].to_der().unwrap()),
            Ok((&SEED, Some(&*expansion)))
        );
        assert_eq!(set.read(&expanded.to_der().unwrap()), Err(KeyError::NoSeed));
        assert_eq!(set.read(&vec![expanded, seed].to_der().unwrap()), Err(set.invalid()));
    }
}
