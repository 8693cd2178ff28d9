//! SLH-DSA (FIPS 205), in the two SHA2 sets of the lowest security category.

use std::marker::PhantomData;

use acs_core::signing::SigningFailed;
use acs_core::wire::Algorithm;
use aws_lc_rs::constant_time::verify_slices_are_equal;
use getrandom::SysRng;
use pkcs8::AlgorithmIdentifierRef;
use slh_dsa::signature::RandomizedSigner as _;
use slh_dsa::{ParameterSet, Sha2_128f, Sha2_128s, Signature, SigningKey, VerifyingKey};
use zeroize::Zeroizing;

use super::{Scheme, Secret, Sign, Verify, random};
use crate::KeyError;

/// A private key is three seeds of this length, and the root of the tree that grows from them.
const SEED_BYTES: usize = 16;

pub(crate) struct SlhDsa<P>(Algorithm, PhantomData<fn() -> P>);

impl SlhDsa<Sha2_128s> {
    pub(crate) const SMALL: Self = Self(Algorithm::SlhDsa128s, PhantomData);
}

impl SlhDsa<Sha2_128f> {
    pub(crate) const FAST: Self = Self(Algorithm::SlhDsa128f, PhantomData);
}

impl<P: ParameterSet + 'static> SlhDsa<P> {
    /// The key that grows from the three seeds at the start of `bytes`, and its encoding.
    fn grow(&self, bytes: &[u8]) -> Result<(SigningKey<P>, Secret), KeyError> {
        let ([secret, prf, public, ..], _) = bytes.as_chunks::<SEED_BYTES>() else {
            return Err(self.invalid());
        };
        // The crate's other constructor can neither report a failed random source nor take seeds.
        let key = SigningKey::slh_keygen_internal(secret, prf, public);
        let encoded = Zeroizing::new(key.to_bytes()).to_vec().into();
        Ok((key, encoded))
    }
}

impl<P: ParameterSet + 'static> Scheme for SlhDsa<P> {
    fn algorithm(&self) -> Algorithm {
        self.0
    }

    fn identifier(&self) -> AlgorithmIdentifierRef<'static> {
        AlgorithmIdentifierRef { oid: P::ALGORITHM_OID, parameters: None }
    }

    fn generate(&self) -> Result<Secret, KeyError> {
        let (_, encoded) = self.grow(random::<{ 3 * SEED_BYTES }>()?.as_slice())?;
        Ok(encoded)
    }

    fn signer(&self, encoded: &[u8]) -> Result<Box<dyn Sign>, KeyError> {
        // A key with the wrong root would sign without complaint, and nothing would verify.
        let (key, expected) = self.grow(encoded)?;
        verify_slices_are_equal(encoded, &expected).map_err(|_| self.invalid())?;
        Ok(Box::new(key))
    }

    fn verifier(&self, raw: &[u8]) -> Result<Box<dyn Verify>, KeyError> {
        Ok(Box::new(VerifyingKey::<P>::try_from(raw).map_err(|_| self.invalid())?))
    }
}

impl<P: ParameterSet> Sign for SigningKey<P> {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, SigningFailed> {
        Ok(self.try_sign_with_rng(&mut SysRng, message).map_err(|_| SigningFailed)?.to_vec())
    }

    fn public_bytes(&self) -> Vec<u8> {
        self.as_ref().to_vec()
    }
}

impl<P: ParameterSet> Verify for VerifyingKey<P> {
    fn verify(&self, message: &[u8], signature: &[u8]) -> bool {
        Signature::try_from(signature)
            .is_ok_and(|signature| self.try_verify_with_context(message, &[], &signature).is_ok())
    }

    fn public_bytes(&self) -> Vec<u8> {
        self.to_vec()
    }
}
