//! Which keys the Guardian and the hook use.

pub(crate) mod approvers;
#[cfg_attr(not(feature = "crypto"), path = "public_absent.rs")]
pub(crate) mod public;
mod store;

use std::sync::Arc;
use std::time::Duration;

use acs_client::environment;
use acs_core::signing::{HmacKey, OwnKey, Verifier};
use acs_core::wire::Algorithm;
use acs_guardian::Keyring;
use anyhow::{Context as _, Result, ensure};

pub(crate) use self::store::{DEFAULT_PRINCIPAL, Entry, KeyStore, Role};
use crate::config::{Config, Key};
use crate::home::Home;

/// How often a running Guardian looks for changed keys. A hook waits out a new secret's first few.
pub(crate) const CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// What a Guardian's environment says of keys.
#[derive(Default)]
pub(crate) struct Overrides {
    /// Stands in for the home's own secrets.
    secret: Option<HmacKey>,
    /// Signs answers instead of the home's own keys.
    answering: Option<Arc<dyn OwnKey>>,
}

impl Overrides {
    pub(crate) fn from_environment(home: &Home, config: &Config) -> Result<Self> {
        let secret = environment::key()?;
        if let (None, Some(id)) = (&secret, environment::key_id()) {
            // A label without a secret would otherwise be ignored, and every request refused.
            named(home, config, &KeyStore::read(home)?, &id)?;
        }
        Ok(Self { secret, answering: public::key_from_environment()? })
    }
}

/// The Guardian's keys: those in the home, in the settings and in the environment.
pub(crate) fn keyring(home: &Home, config: &Config, overrides: &Overrides) -> Result<Keyring> {
    let (keyring, faults) = usable_keys(home, config, overrides)?;
    faults.into_iter().next().map_or(Ok(keyring), Err)
}

/// The same, less each key that cannot be loaded, so that one bad file holds up no revocation.
pub(crate) fn usable_keys(
    home: &Home,
    config: &Config,
    overrides: &Overrides,
) -> Result<(Keyring, Vec<anyhow::Error>)> {
    let store = KeyStore::with_signing_key(home)?;
    let (mut keyring, mut outcomes) = (Keyring::default(), Vec::new());
    // The last of these signs the log, so the secret does only in a build with no other.
    keyring.sign_log_with(Arc::new(store.local_secret()?));
    keyring.hash_with(store.local_secret()?);
    for entry in
        store.entries().iter().filter(|entry| public::IS_BUILT || entry.role == Role::Secret)
    {
        outcomes.push(add(&mut keyring, &store, entry, overrides));
    }
    if let Some(signer) = store.log_signer().filter(|_| public::IS_BUILT) {
        outcomes.push(store.own(signer).map(|key| keyring.sign_log_with(key)));
    }
    for (id, key) in &config.keys {
        outcomes.push(
            configured(home, id, key)
                .and_then(|secret| Ok(keyring.add(key.principal.as_ref().unwrap_or(id), secret)?)),
        );
    }
    if let Some(secret) = &overrides.secret {
        outcomes.push(
            keyring
                .add(DEFAULT_PRINCIPAL, secret.clone())
                .context("give the environment's key another id"),
        );
    }
    if let Some(key) = &overrides.answering {
        keyring.answer_with(Arc::clone(key), jiff::Timestamp::UNIX_EPOCH.into());
    }
    Ok((keyring, outcomes.into_iter().filter_map(Result::err).collect()))
}

fn add(
    keyring: &mut Keyring,
    store: &KeyStore,
    entry: &Entry,
    overrides: &Overrides,
) -> Result<()> {
    match (entry.role, &entry.revoked) {
        // An operator may well have deleted a revoked key's files.
        (Role::Own, Some(since)) => {
            store.public(entry).into_iter().for_each(|key| keyring.revoked(key, since.clone()))
        }
        (Role::Own, None) => {
            let key = store.own(entry)?;
            if entry.can_sign_log() {
                keyring.sign_log_with(Arc::clone(&key));
            }
            if overrides.answering.is_none() {
                keyring.answer_with(key, entry.added.clone());
            }
        }
        (Role::Agent, None) => keyring.trust(entry.principal(), store.public(entry)?)?,
        (Role::Secret, None)
            if overrides.secret.is_none() || entry.principal() != DEFAULT_PRINCIPAL =>
        {
            keyring.add(entry.principal(), store.secret(entry)?)?;
        }
        (Role::Agent | Role::Secret | Role::Guardian, _) => {}
    }
    Ok(())
}

/// A client's settings, with the one key that it signs with and the Guardian's keys that it trusts.
///
/// A key in the environment is used only if `may_know_it` says so of the Guardian.
pub(crate) fn client(
    home: &Home,
    config: &Config,
    agent_id: &str,
    may_know_it: impl FnOnce() -> bool,
) -> Result<acs_client::Config> {
    let store = KeyStore::read(home)?;
    let (secret, id) = match (environment::key(), environment::key_id()) {
        (Ok(None), None) => (None, None),
        (secret, id) if may_know_it() => (secret?, id),
        _ => (None, None),
    };
    let key = match (secret, id.or_else(|| config.client.key_id.clone())) {
        (Some(secret), _) => Arc::new(secret),
        (None, Some(id)) => named(home, config, &store, &id)?,
        (None, None) => {
            let own =
                || store.live(Role::Secret).filter(|entry| entry.principal() == DEFAULT_PRINCIPAL);
            let is_in_force = |entry: &&Entry| {
                entry.added.instant().duration_until(jiff::Timestamp::now()).unsigned_abs()
                    > CHECK_INTERVAL * 3
            };
            let newest = own().rfind(is_in_force).or_else(|| own().next());
            Arc::new(store.secret(
                newest.context("this home's secret is revoked; run `acs keys rotate local`")?,
            )?)
        }
    };
    let guardian_keys: Vec<Arc<dyn Verifier>> =
        store.live(Role::Guardian).map(|entry| store.public(entry)).collect::<Result<_>>()?;
    // Going back to the shared secret would undo what trusting a key was for.
    let needs_one = key.algorithm() != Algorithm::HmacSha256
        || store.entries().iter().any(|entry| entry.role == Role::Guardian);
    ensure!(
        !needs_one || !guardian_keys.is_empty(),
        "no key of the Guardian's is trusted here; run `acs keys trust FILE --as guardian`"
    );

    let mut client = acs_client::Config::with_key(agent_id, key);
    client.guardian_keys = guardian_keys;
    Ok(client)
}

fn named(home: &Home, config: &Config, store: &KeyStore, id: &str) -> Result<Arc<dyn OwnKey>> {
    match (
        store.live(Role::Secret).chain(store.live(Role::Own)).find(|entry| entry.id == id),
        config.keys.get(id),
    ) {
        (Some(entry), _) if entry.role == Role::Own => store.own(entry),
        (Some(entry), _) => Ok(Arc::new(store.secret(entry)?)),
        (None, Some(key)) => Ok(Arc::new(configured(home, id, key)?)),
        (None, None) => anyhow::bail!(
            "there is no key `{id}` in use: see `acs keys list`, or set ACS_HMAC_SECRET or ACS_HMAC_SECRET_FILE"
        ),
    }
}

fn configured(home: &Home, id: &str, key: &Key) -> Result<HmacKey> {
    Ok(environment::key_from_file(id, &home.join(&key.secret_file), key.encoding)?)
}
