//! RSASSA-PSS with SHA-256, MGF1 with SHA-256, and a salt as long as the digest.
//!
//! It comes from AWS-LC in every build, because a Guardian signs for peers who can time it, and
//! AWS-LC's private operation is blinded and constant-time.

use std::ops::RangeInclusive;

use acs_core::signing::SigningFailed;
use acs_core::wire::Algorithm;
use aws_lc_rs::encoding::AsDer as _;
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::{
    KeyPair as _, ParsedPublicKey, RSA_PSS_2048_8192_SHA256, RSA_PSS_SHA256,
};
use const_oid::db::rfc5912::{ID_MGF_1, ID_SHA_256, RSA_ENCRYPTION};
use pkcs1::{RsaPrivateKeyRef, RsaPssParamsOwned, RsaPublicKeyRef, UintRef};
use pkcs8::der::{AnyRef, Decode as _};
use pkcs8::{AlgorithmIdentifierRef, PrivateKeyInfoRef};

use super::{Scheme, Secret, Sign, Verify};
use crate::KeyError;

const MODULUS_BITS: RangeInclusive<usize> = 2048..=8192;
const SALT_BYTES: u8 = 32;

pub(crate) struct RsaPss;

impl Scheme for RsaPss {
    fn algorithm(&self) -> Algorithm {
        Algorithm::RsaPssSha256
    }

    /// Many libraries cannot read a key labelled `id-RSASSA-PSS`.
    fn identifier(&self) -> AlgorithmIdentifierRef<'static> {
        AlgorithmIdentifierRef { oid: RSA_ENCRYPTION, parameters: Some(AnyRef::NULL) }
    }

    fn generate(&self) -> Result<Secret, KeyError> {
        let key = KeyPair::generate(KeySize::Rsa3072).map_err(|_| KeyError::Random)?;
        let pkcs8 = key.as_der().map_err(|_| KeyError::Encoding)?;
        let info = PrivateKeyInfoRef::from_der(pkcs8.as_ref()).map_err(|_| KeyError::Encoding)?;
        Ok(info.private_key.as_bytes().to_vec().into())
    }

    fn signer(&self, encoded: &[u8]) -> Result<Box<dyn Sign>, KeyError> {
        check_size(RsaPrivateKeyRef::from_der(encoded).map_err(|_| self.invalid())?.modulus)?;
        Ok(Box::new(KeyPair::from_der(encoded).map_err(|_| self.invalid())?))
    }

    fn verifier(&self, raw: &[u8]) -> Result<Box<dyn Verify>, KeyError> {
        check_size(RsaPublicKeyRef::from_der(raw).map_err(|_| self.invalid())?.modulus)?;
        let key = ParsedPublicKey::new(&RSA_PSS_2048_8192_SHA256, raw);
        Ok(Box::new(key.map_err(|_| self.invalid())?))
    }
}

/// Whether a key labelled `id-RSASSA-PSS`, which may restrict its own use, allows ours.
pub(super) fn permits_our_padding(identifier: AlgorithmIdentifierRef<'_>) -> bool {
    identifier.parameters.is_none_or(|parameters| {
        parameters.decode_as::<RsaPssParamsOwned>().is_ok_and(|allowed| {
            allowed.hash.oid == ID_SHA_256
                && allowed.mask_gen.oid == ID_MGF_1
                && allowed.mask_gen.parameters.is_some_and(|hash| hash.oid == ID_SHA_256)
                // On a key, the salt length is a minimum (RFC 4055, section 3.3).
                && allowed.salt_len <= SALT_BYTES
        })
    })
}

fn check_size(modulus: UintRef<'_>) -> Result<(), KeyError> {
    let bytes = modulus.as_bytes();
    let bits = bytes.len() * 8 - bytes.first().map_or(0, |top| top.leading_zeros() as usize);
    MODULUS_BITS.contains(&bits).then_some(()).ok_or(KeyError::RsaSize(bits))
}

impl Sign for KeyPair {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, SigningFailed> {
        let mut signature = vec![0; self.public_modulus_len()];
        KeyPair::sign(self, &RSA_PSS_SHA256, &SystemRandom::new(), message, &mut signature)
            .map_err(|_| SigningFailed)?;
        Ok(signature)
    }

    fn public_bytes(&self) -> Vec<u8> {
        self.public_key().as_ref().to_vec()
    }
}
