//! ML-DSA from the `ml-dsa` crate.

use acs_core::signing::SigningFailed;
use aws_lc_rs::constant_time::verify_slices_are_equal;
use getrandom::SysRng;
use ml_dsa::{ExpandedSigningKey, MlDsa44, MlDsa65, MlDsa87, MlDsaParams, Signature, VerifyingKey};
use zeroize::Zeroizing;

use super::{MlDsa, Seed, Sign, Verify};

/// The key that `seed` expands to, which must be `expanded` if that is given.
pub(super) fn signer(set: MlDsa, seed: &Seed, expanded: Option<&[u8]>) -> Option<Box<dyn Sign>> {
    match set {
        MlDsa::Set44 => expand::<MlDsa44>(seed, expanded),
        MlDsa::Set65 => expand::<MlDsa65>(seed, expanded),
        MlDsa::Set87 => expand::<MlDsa87>(seed, expanded),
    }
}

pub(super) fn verifier(set: MlDsa, raw: &[u8]) -> Option<Box<dyn Verify>> {
    Some(match set {
        MlDsa::Set44 => Box::new(VerifyingKey::<MlDsa44>::decode(raw.try_into().ok()?)),
        MlDsa::Set65 => Box::new(VerifyingKey::<MlDsa65>::decode(raw.try_into().ok()?)),
        MlDsa::Set87 => Box::new(VerifyingKey::<MlDsa87>::decode(raw.try_into().ok()?)),
    })
}

fn expand<P: MlDsaParams + 'static>(seed: &Seed, expanded: Option<&[u8]>) -> Option<Box<dyn Sign>> {
    let key = Box::new(ExpandedSigningKey::<P>::from_seed(seed.into()));
    if let Some(expanded) = expanded {
        #[expect(deprecated, reason = "the expanded form is only compared, never stored")]
        let expected = Zeroizing::new(key.to_expanded());
        verify_slices_are_equal(expanded, &expected).ok()?;
    }
    Some(key)
}

impl<P: MlDsaParams> Sign for ExpandedSigningKey<P> {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, SigningFailed> {
        let signature = self.sign_randomized(message, &[], &mut SysRng);
        Ok(signature.map_err(|_| SigningFailed)?.encode().to_vec())
    }

    fn public_bytes(&self) -> Vec<u8> {
        self.verifying_key().public_bytes()
    }
}

impl<P: MlDsaParams> Verify for VerifyingKey<P> {
    fn verify(&self, message: &[u8], signature: &[u8]) -> bool {
        Signature::try_from(signature)
            .is_ok_and(|signature| self.verify_with_context(message, &[], &signature))
    }

    fn public_bytes(&self) -> Vec<u8> {
        self.encode().to_vec()
    }
}
