//! What stands in for public-key cryptography in a build without it: whatever needs it is refused.

use std::sync::Arc;

use acs_core::signing::{OwnKey, Verifier};
use acs_core::wire::Algorithm;
use anyhow::{Result, bail};
use zeroize::Zeroizing;

pub(crate) const IS_BUILT: bool = false;

fn absent<T>() -> Result<T> {
    bail!("this build of acs has no `crypto` feature, so it cannot use public keys")
}

pub(crate) fn generate(_: Algorithm) -> Result<Zeroizing<String>> {
    absent()
}

pub(crate) fn private_key(_: &str) -> Result<Arc<dyn OwnKey>> {
    absent()
}

pub(crate) fn public_key(_: &str, _: Option<&str>) -> Result<Arc<dyn Verifier>> {
    absent()
}

pub(crate) fn public_keys(_: &str, _: Option<&str>) -> Result<Vec<Arc<dyn Verifier>>> {
    absent()
}

#[allow(dead_code, reason = "only the audit profile reads such keys")]
pub(crate) fn from_bytes(_: &str, _: Algorithm, _: &[u8]) -> Result<Arc<dyn Verifier>> {
    absent()
}

pub(crate) fn to_pem(_: &dyn Verifier) -> Result<String> {
    absent()
}

pub(crate) fn key_from_environment() -> Result<Option<Arc<dyn OwnKey>>> {
    std::env::var_os("ACS_GUARDIAN_SIGNING_KEY_FILE")
        .filter(|path| !path.is_empty())
        .map(|_| absent())
        .transpose()
}
