//! Public-key cryptography, in a build that has it.

use std::sync::Arc;
use std::{env, fs};

use acs_core::signing::{OwnKey, Verifier};
use acs_core::wire::Algorithm;
use acs_crypto::{KeyDocument, PrivateKey, PublicKey};
use anyhow::{Context as _, Result};
use zeroize::Zeroizing;

pub(crate) const IS_BUILT: bool = true;

/// A new private key, as PEM.
pub(crate) fn generate(algorithm: Algorithm) -> Result<Zeroizing<String>> {
    Ok(PrivateKey::generate(algorithm)?.to_pem()?)
}

pub(crate) fn private_key(pem: &str) -> Result<Arc<dyn OwnKey>> {
    Ok(Arc::new(PrivateKey::from_pem(pem)?))
}

pub(crate) fn public_key(pem: &str, id: Option<&str>) -> Result<Arc<dyn Verifier>> {
    let key = PublicKey::from_pem(pem)?;
    Ok(Arc::new(match id {
        Some(id) => key.with_id(id),
        None => key,
    }))
}

/// The one key in PEM text, or the live keys in a Guardian's key document.
pub(crate) fn public_keys(text: &str, id: Option<&str>) -> Result<Vec<Arc<dyn Verifier>>> {
    let json = text.trim_start_matches('\u{feff}').trim_start();
    if !json.starts_with('{') {
        return Ok(vec![public_key(text, id)?]);
    }
    let live =
        serde_json::from_str::<KeyDocument>(json)?.live_keys(&jiff::Timestamp::now().into())?;
    let keys = live.into_iter().map(|key| Arc::new(key) as Arc<dyn Verifier>);
    Ok(keys.filter(|key| id.is_none_or(|id| key.id() == id)).collect())
}

#[allow(dead_code, reason = "only the audit profile reads such keys")]
pub(crate) fn from_bytes(
    id: &str,
    algorithm: Algorithm,
    bytes: &[u8],
) -> Result<Arc<dyn Verifier>> {
    Ok(Arc::new(PublicKey::from_bytes(algorithm, bytes)?.with_id(id)))
}

pub(crate) fn to_pem(key: &dyn Verifier) -> Result<String> {
    Ok(PublicKey::from_bytes(
        key.algorithm(),
        &key.public_bytes().context("a shared secret has no public part")?,
    )?
    .to_pem()?)
}

/// The key that the standard's own Guardian reads from its environment: an ML-DSA-65 seed in hex.
pub(crate) fn key_from_environment() -> Result<Option<Arc<dyn OwnKey>>> {
    const FILE: &str = "ACS_GUARDIAN_SIGNING_KEY_FILE";
    let Some(path) = env::var_os(FILE).filter(|path| !path.is_empty()) else { return Ok(None) };
    let id = env::var("ACS_GUARDIAN_KEY_ID")
        .with_context(|| format!("{FILE} needs its label in ACS_GUARDIAN_KEY_ID"))?;
    let text =
        Zeroizing::new(fs::read_to_string(&path).with_context(|| format!("cannot read {FILE}"))?);
    let mut seed = Zeroizing::new([0; 32]);
    hex::decode_to_slice(text.trim(), seed.as_mut_slice())
        .ok()
        .with_context(|| format!("{FILE} must hold 64 hex digits"))?;
    Ok(Some(Arc::new(PrivateKey::from_ml_dsa_65_seed(&seed)?.with_id(id))))
}
