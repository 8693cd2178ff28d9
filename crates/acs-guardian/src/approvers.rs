//! Who may answer an ask, and how they prove who they are.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use acs_core::wire::{Approver, ApproverType, Hash};
use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher as _, PasswordVerifier as _};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use zeroize::Zeroizing;

use crate::pipeline::background;

/// By this, the store's redaction knows a token when it sees one.
const TOKEN_PREFIX: &str = "acs_approver_";
const MIN_PASSPHRASE_CHARS: usize = 12;
/// An approver's passphrase is checked for one caller at a time, so this bounds how fast anybody can guess.
const WRONG_PASSPHRASE_DELAY: Duration = Duration::from_millis(500);

/// An approver or a viewer, as a Guardian knows them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Account {
    /// What rules and records call them.
    pub name: String,
    /// What they are.
    #[serde(rename = "type")]
    pub kind: ApproverType,
    /// What they may do.
    #[serde(default)]
    pub role: Role,
    /// The other names by which a rule can ask for them.
    #[serde(default)]
    pub groups: Vec<String>,
    /// Where a service or an agent is sent the asks that name it.
    pub endpoint: Option<String>,
    /// What their proof is checked against.
    pub credential: Credential,
}

/// What an account may do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Look at decisions, sessions and approvals, and change nothing.
    Viewer,
    /// Also answer, halt and resume.
    #[default]
    Approver,
}

/// The hash of a token or a passphrase. Whoever reads it still cannot approve.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Credential {
    /// A random token's SHA-256.
    TokenSha256(Hash),
    /// A passphrase's Argon2id hash, as a PHC string.
    Passphrase(String),
}

/// What an approver presents.
#[derive(Clone)]
pub enum Proof {
    /// Their token.
    Token(Zeroizing<String>),
    /// Their name and passphrase.
    Passphrase(String, Zeroizing<String>),
}

/// Why a credential cannot be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CredentialError {
    /// The passphrase could be guessed.
    #[error("a passphrase needs at least {MIN_PASSPHRASE_CHARS} characters")]
    TooShort,
    /// The system's random source failed.
    #[error("the system gave no random bytes")]
    NoRandomness,
}

impl Account {
    /// Whether they may answer an ask whose approver has the id `asked`.
    pub fn may_answer(&self, asked: &str) -> bool {
        match asked {
            _ if self.role == Role::Viewer => false,
            Approver::USER => self.kind == ApproverType::Human,
            named => self.name == named || self.groups.iter().any(|group| group == named),
        }
    }

    pub(crate) fn approver(&self) -> Approver {
        Approver::new(self.kind, &self.name)
    }

    pub(crate) fn has_token(&self, token: &str) -> bool {
        self.credential.is_of_token(token)
    }
}

impl Credential {
    /// A new token, and its credential.
    pub fn new_token() -> Result<(Zeroizing<String>, Self), CredentialError> {
        let mut random = Zeroizing::new([0; 32]);
        getrandom::fill(random.as_mut_slice()).map_err(|_| CredentialError::NoRandomness)?;
        let token = Zeroizing::new(format!("{TOKEN_PREFIX}{}", Hash(*random)));
        let credential = Self::TokenSha256(Hash::of(token.as_bytes()));
        Ok((token, credential))
    }

    pub(crate) fn is_of_token(&self, token: &str) -> bool {
        *self == Self::TokenSha256(Hash::of(token.trim().as_bytes()))
    }

    /// The credential of a passphrase.
    pub fn of_passphrase(passphrase: &str) -> Result<Self, CredentialError> {
        if passphrase.chars().count() < MIN_PASSPHRASE_CHARS {
            return Err(CredentialError::TooShort);
        }
        let hash = Argon2::default().hash_password(passphrase.as_bytes());
        hash.map(|hash| Self::Passphrase(hash.to_string()))
            .map_err(|_| CredentialError::NoRandomness)
    }
}

type Source = Box<dyn Fn() -> Vec<Account> + Send + Sync>;

/// The accounts are looked up anew each time, so that a revocation holds at once.
#[derive(Default)]
pub(crate) struct Approvers {
    pub(crate) source: Option<Source>,
    turns: parking_lot::Mutex<HashMap<String, Arc<Mutex<()>>>>,
}

impl Approvers {
    pub(crate) fn accounts(&self) -> impl Iterator<Item = Account> + use<> {
        self.source.as_ref().map(|source| source()).unwrap_or_default().into_iter()
    }

    pub(crate) async fn verify(&self, proof: Proof) -> Option<Account> {
        match proof {
            Proof::Token(token) => self.accounts().find(|account| account.has_token(&token)),
            Proof::Passphrase(name, passphrase) => {
                let claimed = self.accounts().find(|account| account.name == name)?;
                let turn = Arc::clone(self.turns.lock().entry(name).or_default());
                let turn = turn.lock_owned().await;
                // In a task of its own, so that hanging up does not cut the delay short.
                let checking = tokio::spawn(async move {
                    let check = move || has_passphrase(&claimed, &passphrase).then_some(claimed);
                    let verified = background::run(check).await.flatten();
                    if verified.is_none() {
                        tokio::time::sleep(WRONG_PASSPHRASE_DELAY).await;
                    }
                    drop(turn);
                    verified
                });
                checking.await.ok()?
            }
        }
    }
}

fn has_passphrase(account: &Account, passphrase: &str) -> bool {
    let Credential::Passphrase(hash) = &account.credential else { return false };
    PasswordHash::new(hash)
        .is_ok_and(|hash| Argon2::default().verify_password(passphrase.as_bytes(), &hash).is_ok())
}
