//! Which keys the Guardian and the hook use.

use acs_client::environment::{self, Encoding};
use acs_core::signing::{HmacKey, Key as _};
use acs_guardian::Keyring;
use anyhow::{Context as _, Result};

use crate::config::{Config, Key};
use crate::home::Home;

/// The id of the key that the home generates.
const LOCAL_KEY_ID: &str = "local";
/// The owner of that key, and of a key in the environment.
const DEFAULT_PRINCIPAL: &str = "default";

/// Every key in the settings, and the environment's key or else the home's.
pub(crate) fn keyring(home: &Home, config: &Config) -> Result<Keyring> {
    let mut keyring = Keyring::default();
    let own = match environment::key()? {
        Some(key) => key,
        None => {
            // A label without a secret would otherwise be ignored, and every request refused.
            environment::key_id().map(|id| named(home, config, &id)).transpose()?;
            local(home)?
        }
    };
    for (id, key) in &config.keys {
        keyring.add(key.principal.as_ref().unwrap_or(id), configured(home, id, key)?)?;
    }
    let id = own.id().to_owned();
    keyring
        .add(DEFAULT_PRINCIPAL, own)
        .with_context(|| format!("rename or remove [keys.{id}] in acs.toml"))?;
    Ok(keyring)
}

/// The one key that a client signs with.
pub(crate) fn client_key(home: &Home, config: &Config) -> Result<HmacKey> {
    match (environment::key()?, environment::key_id().or_else(|| config.client.key_id.clone())) {
        (Some(key), _) => Ok(key),
        (None, Some(id)) => named(home, config, &id),
        (None, None) => local(home),
    }
}

pub(crate) fn local(home: &Home) -> Result<HmacKey> {
    Ok(environment::key_from_file(LOCAL_KEY_ID, &home.secret(), Encoding::Text)?)
}

fn named(home: &Home, config: &Config, id: &str) -> Result<HmacKey> {
    if id == LOCAL_KEY_ID {
        return local(home);
    }
    let missing = || {
        format!(
            "the key `{id}` has no secret: set ACS_HMAC_SECRET or ACS_HMAC_SECRET_FILE, or add [keys.{id}] to acs.toml"
        )
    };
    configured(home, id, config.keys.get(id).with_context(missing)?)
}

fn configured(home: &Home, id: &str, key: &Key) -> Result<HmacKey> {
    Ok(environment::key_from_file(id, &home.join(&key.secret_file), key.encoding)?)
}
