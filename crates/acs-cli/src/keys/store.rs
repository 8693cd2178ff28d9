//! The home's `keys/`: a file for each key, and an index of what each is for.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use acs_client::environment::{Encoding, key_from_file};
use acs_core::signing::{HmacKey, OwnKey, Verifier};
use acs_core::wire::{Algorithm, Timestamp};
use anyhow::{Context as _, Result, ensure};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use super::public;
use crate::home::{self, Home};

const INDEX_VERSION: u32 = 1;
/// The id of the secret that every home has.
const LOCAL_ID: &str = "local";
/// The owner of that secret, and of one in the environment.
pub(crate) const DEFAULT_PRINCIPAL: &str = "default";

pub(crate) struct KeyStore {
    folder: PathBuf,
    index: Index,
}

#[derive(Serialize, Deserialize)]
struct Index {
    version: u32,
    /// The oldest first.
    keys: Vec<Entry>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) id: String,
    pub(crate) role: Role,
    pub(crate) algorithm: Algorithm,
    /// Whose sessions an agent's key or a secret opens.
    pub(crate) principal: Option<String>,
    pub(crate) fingerprint: Option<String>,
    pub(crate) added: Timestamp,
    pub(crate) revoked: Option<Timestamp>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    /// A private key of this home's
    #[value(skip)]
    Own,
    /// A secret shared with agents
    #[value(skip)]
    Secret,
    /// An agent's key, whose requests this home's Guardian accepts
    Agent,
    /// A Guardian's key, which must sign the answers that this home's hooks get
    Guardian,
}

impl KeyStore {
    pub(crate) fn read(home: &Home) -> Result<Self> {
        let path = home.key_index();
        let index = match fs::read(&path) {
            Err(missing) if missing.kind() == ErrorKind::NotFound => {
                let added =
                    jiff::Timestamp::try_from(fs::metadata(home.secret())?.modified()?)?.into();
                let local = Entry {
                    added,
                    ..Entry::new(
                        LOCAL_ID,
                        Role::Secret,
                        Algorithm::HmacSha256,
                        Some(DEFAULT_PRINCIPAL.to_owned()),
                    )
                };
                Index { version: INDEX_VERSION, keys: vec![local] }
            }
            text => serde_json::from_slice(&text?)
                .with_context(|| format!("cannot read {}", path.display()))?,
        };
        ensure!(index.version <= INDEX_VERSION, "{} was written by a newer acs", path.display());
        Ok(Self { folder: home.join("keys"), index })
    }

    /// The same, with a key that can sign the log generated if this build can and there is none.
    pub(crate) fn with_signing_key(home: &Home) -> Result<Self> {
        let lacks_one = |store: &Self| public::IS_BUILT && store.log_signer().is_none();
        let store = Self::read(home)?;
        if !lacks_one(&store) {
            return Ok(store);
        }
        Self::change(home, |store| {
            lacks_one(store).then(|| store.generate(Algorithm::MlDsa65, None)).transpose()
        })?;
        Self::read(home)
    }

    /// Makes a change, with other processes held off, and replaces the index at once.
    pub(crate) fn change<T>(home: &Home, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let folder = File::open(home.join("keys"))?;
        folder.lock()?;
        let mut store = Self::read(home)?;
        let outcome = change(&mut store)?;
        home::replace_file(&home.key_index(), &serde_json::to_vec_pretty(&store.index)?)?;
        Ok(outcome)
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        &self.index.keys
    }

    pub(crate) fn live(&self, role: Role) -> impl DoubleEndedIterator<Item = &Entry> {
        self.entries().iter().filter(move |entry| entry.role == role && entry.revoked.is_none())
    }

    pub(crate) fn generate(
        &mut self,
        algorithm: Algorithm,
        principal: Option<String>,
    ) -> Result<Entry> {
        if algorithm != Algorithm::HmacSha256 {
            ensure!(
                principal.is_none(),
                "only a shared secret has a principal here; a public key gets its own where it is trusted"
            );
            return self.add_own(&public::generate(algorithm)?);
        }
        let id = format!("hmac-{:.12}", uuid::Uuid::new_v4().simple().to_string());
        self.add(
            Entry::new(&id, Role::Secret, algorithm, principal),
            &Zeroizing::new(home::new_secret()?),
        )
    }

    pub(crate) fn add_own(&mut self, pem: &str) -> Result<Entry> {
        let key = public::private_key(pem)?;
        let (entry, public_pem) = (
            self.add(Entry::of(key.as_ref(), Role::Own, None), pem)?,
            public::to_pem(key.as_ref())?,
        );
        // Old exports need it after the private part has been destroyed.
        home::create_file(self.public_path(&entry), || Ok(public_pem))?;
        Ok(entry)
    }

    pub(crate) fn add_trusted(
        &mut self,
        key: &dyn Verifier,
        role: Role,
        principal: Option<String>,
    ) -> Result<Entry> {
        self.add(Entry::of(key, role, principal), &public::to_pem(key)?)
    }

    /// Revokes the key in every role that it has, and gives those entries.
    pub(crate) fn revoke(&mut self, id: &str) -> Vec<Entry> {
        let revoke = |entry: &mut Entry| {
            entry.revoked.get_or_insert_with(|| jiff::Timestamp::now().into());
            entry.clone()
        };
        self.index.keys.iter_mut().filter(|entry| entry.id == id).map(revoke).collect()
    }

    fn add(&mut self, entry: Entry, text: &str) -> Result<Entry> {
        let id = &entry.id;
        let is_plain =
            id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
        ensure!(
            is_plain && (1..=100).contains(&id.len()),
            "a key's id is 1 to 100 letters, digits, dots, dashes and underscores"
        );
        for known in self.entries().iter().filter(|known| {
            known.id == *id
                || (known.fingerprint.is_some() && known.fingerprint == entry.fingerprint)
        }) {
            ensure!(known.revoked.is_none(), "this key is revoked, as `{}`", known.id);
            ensure!(known.fingerprint == entry.fingerprint, "another key has the id `{id}`");
            if known.role == entry.role {
                ensure!(
                    known.id == *id && known.principal() == entry.principal(),
                    "this key is already here, as `{}` of `{}`",
                    known.id,
                    known.principal()
                );
                return Ok(known.clone());
            }
        }
        let path = self.path(&entry);
        // One that is there without an entry was left by a crash.
        fs::remove_file(&path).ok();
        home::create_file(path, || Ok(text.to_owned()))?;
        self.index.keys.push(entry.clone());
        Ok(entry)
    }

    pub(crate) fn path(&self, entry: &Entry) -> PathBuf {
        let kind = match entry.role {
            Role::Own => "private.pem",
            Role::Secret => "secret",
            Role::Agent | Role::Guardian => return self.public_path(entry),
        };
        self.folder.join(format!("{}.{kind}", entry.id))
    }

    fn public_path(&self, entry: &Entry) -> PathBuf {
        self.folder.join(format!("{}.public.pem", entry.id))
    }

    /// The strongest ML-DSA key, and of equals the newest.
    pub(crate) fn log_signer(&self) -> Option<&Entry> {
        self.live(Role::Own).filter(|entry| entry.can_sign_log()).reduce(|best, newer| {
            if newer.algorithm.is_weaker_than(best.algorithm) { best } else { newer }
        })
    }

    pub(crate) fn local_secret(&self) -> Result<HmacKey> {
        self.secret(&Entry::new(LOCAL_ID, Role::Secret, Algorithm::HmacSha256, None))
    }

    pub(crate) fn secret(&self, entry: &Entry) -> Result<HmacKey> {
        Ok(key_from_file(&entry.id, &self.path(entry), Encoding::Text)?)
    }

    pub(crate) fn own(&self, entry: &Entry) -> Result<Arc<dyn OwnKey>> {
        load(&self.path(entry), public::private_key)
    }

    pub(crate) fn public(&self, entry: &Entry) -> Result<Arc<dyn Verifier>> {
        load(&self.public_path(entry), |pem| public::public_key(pem, Some(&entry.id)))
    }
}

fn load<K>(path: &Path, parse: impl FnOnce(&str) -> Result<K>) -> Result<K> {
    let text = fs::read_to_string(path).map(Zeroizing::new).map_err(Into::into);
    text.and_then(|text| parse(&text))
        .with_context(|| format!("cannot use the key in {}", path.display()))
}

impl Entry {
    fn new(id: &str, role: Role, algorithm: Algorithm, principal: Option<String>) -> Self {
        Self {
            id: id.to_owned(),
            role,
            algorithm,
            principal,
            fingerprint: None,
            added: jiff::Timestamp::now().into(),
            revoked: None,
        }
    }

    fn of(key: &dyn Verifier, role: Role, principal: Option<String>) -> Self {
        Self {
            fingerprint: key.fingerprint(),
            ..Self::new(key.id(), role, key.algorithm(), principal)
        }
    }

    pub(crate) fn principal(&self) -> &str {
        self.principal.as_ref().unwrap_or(&self.id)
    }

    /// Checkpoints are signed with ML-DSA, whatever answers are.
    pub(crate) fn can_sign_log(&self) -> bool {
        self.role == Role::Own && self.algorithm.to_string().starts_with("ML-DSA")
    }
}
