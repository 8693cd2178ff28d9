//! ML-DSA from AWS-LC.

use acs_core::signing::SigningFailed;
use aws_lc_rs::constant_time::verify_slices_are_equal;
use aws_lc_rs::encoding::AsRawBytes as _;
use aws_lc_rs::signature::{
    KeyPair as _, ML_DSA_44_SIGNING, ML_DSA_65_SIGNING, ML_DSA_87_SIGNING, ParsedPublicKey,
    PqdsaKeyPair, PqdsaSigningAlgorithm,
};

use super::{MlDsa, Seed, Sign, Verify};

/// The key that `seed` expands to, which must be `expanded` if that is given.
pub(super) fn signer(set: MlDsa, seed: &Seed, expanded: Option<&[u8]>) -> Option<Box<dyn Sign>> {
    let key = PqdsaKeyPair::from_seed(parameters(set), seed).ok()?;
    if let Some(expanded) = expanded {
        verify_slices_are_equal(expanded, key.private_key().as_raw_bytes().ok()?.as_ref()).ok()?;
    }
    Some(Box::new(key))
}

pub(super) fn verifier(set: MlDsa, raw: &[u8]) -> Option<Box<dyn Verify>> {
    let algorithm = parameters(set);
    // AWS-LC would take a whole SPKI structure too.
    if raw.len() != algorithm.public_key_len() {
        return None;
    }
    let key = ParsedPublicKey::new(algorithm.verification_algorithm(), raw).ok()?;
    Some(Box::new(key))
}

fn parameters(set: MlDsa) -> &'static PqdsaSigningAlgorithm {
    match set {
        MlDsa::Set44 => &ML_DSA_44_SIGNING,
        MlDsa::Set65 => &ML_DSA_65_SIGNING,
        MlDsa::Set87 => &ML_DSA_87_SIGNING,
    }
}

impl Sign for PqdsaKeyPair {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, SigningFailed> {
        let mut signature = vec![0; self.algorithm().signature_len()];
        PqdsaKeyPair::sign(self, message, &mut signature).map_err(|_| SigningFailed)?;
        Ok(signature)
    }

    fn public_bytes(&self) -> Vec<u8> {
        self.public_key().as_ref().to_vec()
    }
}
