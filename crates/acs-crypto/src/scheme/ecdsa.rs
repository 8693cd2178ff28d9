//! ECDSA on P-256 with SHA-256.
//!
//! Anyone can turn a signature `(r, s)` into a second one, `(r, -s)`. Only the one with the lower
//! `s` is made or accepted, so that nobody but the signer can change a signed message's bytes.

use acs_core::signing::SigningFailed;
use acs_core::wire::Algorithm;
use const_oid::db::rfc5912;
use getrandom::SysRng;
use p256::SecretKey;
use p256::ecdsa::signature::{RandomizedSigner as _, Verifier};
use p256::ecdsa::{Signature, SigningKey, VerifyingKey};
use p256::elliptic_curve::Generate as _;
use pkcs8::AlgorithmIdentifierRef;

use super::{Scheme, Secret, Sign, Verify};
use crate::KeyError;

pub(crate) struct Ecdsa;

impl Scheme for Ecdsa {
    fn algorithm(&self) -> Algorithm {
        Algorithm::EcdsaP256
    }

    fn identifier(&self) -> AlgorithmIdentifierRef<'static> {
        let curve = &rfc5912::SECP_256_R_1;
        AlgorithmIdentifierRef { oid: rfc5912::ID_EC_PUBLIC_KEY, parameters: Some(curve.into()) }
    }

    fn generate(&self) -> Result<Secret, KeyError> {
        let key = SecretKey::try_generate_from_rng(&mut SysRng).map_err(|_| KeyError::Random)?;
        key.to_sec1_der().map_err(|_| KeyError::Encoding)
    }

    fn signer(&self, encoded: &[u8]) -> Result<Box<dyn Sign>, KeyError> {
        let key = SecretKey::from_sec1_der(encoded).map_err(|_| self.invalid())?;
        Ok(Box::new(SigningKey::from(key)))
    }

    fn verifier(&self, raw: &[u8]) -> Result<Box<dyn Verify>, KeyError> {
        Ok(Box::new(VerifyingKey::from_sec1_bytes(raw).map_err(|_| self.invalid())?))
    }
}

impl Sign for SigningKey {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, SigningFailed> {
        let signature: Signature =
            self.try_sign_with_rng(&mut SysRng, message).map_err(|_| SigningFailed)?;
        Ok(signature.normalize_s().to_vec())
    }

    fn public_bytes(&self) -> Vec<u8> {
        self.verifying_key().public_bytes()
    }
}

impl Verify for VerifyingKey {
    fn verify(&self, message: &[u8], signature: &[u8]) -> bool {
        Signature::from_slice(signature).is_ok_and(|signature| {
            signature == signature.normalize_s()
                && Verifier::verify(self, message, &signature).is_ok()
        })
    }

    fn public_bytes(&self) -> Vec<u8> {
        let compress = false;
        self.to_sec1_point(compress).as_bytes().to_vec()
    }
}
