//! Tickets, which a browser keeps in place of a token or a passphrase.
//!
//! A ticket is random, and the store has its hash. So every Guardian of the store takes it, and
//! whoever reads the home can neither use one nor make one. It ends in the hash of its account's
//! credential, and so lapses when that is revoked or replaced.
//!
//! One from `acs console` holds only in that process. Its tab goes on presenting it afterwards, to
//! whoever takes the port next.

use std::time::Duration;

use acs_core::wire::{Hash, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Operator, OperatorError};
use crate::approvers::{Account, Credential};
use crate::guardian::Parts;
use crate::session::{MemoKey, Memos};
use crate::store::{Commit, Committed, StoreError};

const LIFETIME: Duration = Duration::from_secs(8 * 3600);
/// One more voids the account's oldest.
const MAX_TICKETS: usize = 32;

/// A token that stands for an account for a while.
#[derive(Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Ticket {
    /// What to present as a bearer token.
    pub ticket: String,
    /// When it lapses.
    pub expires_at: Timestamp,
}

#[derive(Clone, Serialize, Deserialize)]
struct Stub {
    hash: Credential,
    expires_at: jiff::Timestamp,
    console: Option<Credential>,
}

impl Operator {
    /// A new ticket for their account.
    pub async fn ticket(&self) -> Result<Ticket, OperatorError> {
        let account = self.account.as_ref().ok_or(OperatorError::Unauthenticated)?;
        if self.ticket.is_some() {
            return Err(OperatorError::Forbidden("a ticket does not buy another".to_owned()));
        }
        let (token, hash) = Credential::new_token()
            .map_err(|cause| OperatorError::Unavailable(cause.to_string()))?;
        let now = (self.parts.clock)();
        let expires_at = now.checked_add(LIFETIME).unwrap_or(now);
        let stub = Stub { hash, expires_at, console: self.console.clone() };
        change(&self.parts, account, |stubs| {
            stubs.insert(0, stub.clone());
            stubs.truncate(MAX_TICKETS);
        })
        .await?;
        let ticket = format!("{}.{}", *token, name_of(account));
        Ok(Ticket { ticket, expires_at: expires_at.into() })
    }

    /// Voids the ticket that they presented.
    pub async fn void_ticket(&self) -> Result<(), OperatorError> {
        let no_ticket = || OperatorError::Invalid("that credential is not a ticket".to_owned());
        let (account, ticket) =
            self.account.as_ref().zip(self.ticket.as_ref()).ok_or_else(no_ticket)?;
        Ok(change(&self.parts, account, |stubs| stubs.retain(|stub| stub.hash != *ticket)).await?)
    }

    /// The account that `ticket` stands for, and the ticket's hash.
    pub(super) async fn holder_of(
        &self,
        ticket: &str,
    ) -> Result<Option<(Account, Credential)>, StoreError> {
        let Some((token, name)) = ticket.trim().split_once('.') else { return Ok(None) };
        let parts = &self.parts;
        let Some(account) = parts.approvers.accounts().find(|it| name_of(it).to_string() == name)
        else {
            return Ok(None);
        };
        let stubs = valid_stubs(parts, &account, &mut Memos::new(parts.store.as_ref())).await?;
        let is_it = |stub: &Stub| stub.hash.is_of_token(token) && stub.console == self.console;
        Ok(stubs.into_iter().find(is_it).map(|stub| (account, stub.hash)))
    }
}

async fn change(
    parts: &Parts,
    account: &Account,
    change: impl Fn(&mut Vec<Stub>),
) -> Result<(), StoreError> {
    loop {
        let mut memos = Memos::new(parts.store.as_ref());
        let mut stubs = valid_stubs(parts, account, &mut memos).await?;
        change(&mut stubs);
        let memos_written = vec![MemoKey::Tickets(name_of(account)).set_as_it_is(&stubs)?];
        let commit = Commit { memos_read: memos.read, memos_written, ..Commit::default() };
        if parts.store.commit(commit).await? == Committed::Durably {
            return Ok(());
        }
    }
}

async fn valid_stubs(
    parts: &Parts,
    account: &Account,
    memos: &mut Memos<'_>,
) -> Result<Vec<Stub>, StoreError> {
    let mut stubs: Vec<Stub> =
        memos.get(&MemoKey::Tickets(name_of(account))).await?.unwrap_or_default();
    let now = (parts.clock)();
    stubs.retain(|stub| now < stub.expires_at);
    Ok(stubs)
}

fn name_of(account: &Account) -> Hash {
    Hash::of(json!([account.name, account.credential]).to_string().as_bytes())
}
