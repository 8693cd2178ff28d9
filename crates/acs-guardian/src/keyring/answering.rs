//! Which of the Guardian's own keys signs an answer.

use std::sync::Arc;

use acs_core::json::member;
use acs_core::signing::OwnKey;
use acs_core::wire::Algorithm;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Credential, Keyring};
use crate::session::AnsweringKey;

/// What a request says of the signature that it can verify.
#[derive(Debug, Default)]
pub(crate) struct Wish {
    /// The Guardian's keys that the client trusts.
    key_ids: Vec<String>,
    algorithms: Vec<Algorithm>,
    /// Whether the client's own key is a shared secret, which can sign the answer.
    shares_secret: bool,
}

impl Wish {
    /// Reads a request that need not be valid, since its refusal is signed too.
    pub(crate) fn of(
        envelope: &Value,
        credential: &Credential,
        required: Option<Algorithm>,
    ) -> Self {
        let params = member(envelope, "params").unwrap_or(&Value::Null);
        let is_hello = member(envelope, "method").is_some_and(|method| method == "handshake/hello");
        let mut algorithms: Vec<_> =
            list(member(params, "payload").filter(|_| is_hello), "x_acs_lab_response_algorithms");
        algorithms.extend(
            required.or(credential.shared.is_none().then(|| credential.verifier.algorithm())),
        );
        Self {
            key_ids: list(member(params, "metadata"), "x_guardian_keys"),
            algorithms,
            shares_secret: credential.shared.is_some(),
        }
    }

    /// Whether the client names keys that it trusts, and `key` is not among them.
    pub(crate) fn excludes(&self, key: Option<&dyn OwnKey>) -> bool {
        !self.key_ids.is_empty()
            && !key.is_some_and(|key| self.key_ids.iter().any(|id| id == key.id()))
    }
}

impl Keyring {
    /// The key that the client likes best, or `None` if its shared secret is to sign.
    ///
    /// A session is answered with the key that it began with until the client names a newer one or
    /// that one is revoked, and never with a weaker algorithm.
    pub(crate) fn answering(
        &self,
        wish: &Wish,
        pinned: Option<&AnsweringKey>,
    ) -> Option<Arc<dyn OwnKey>> {
        let preference = |key: &dyn OwnKey| {
            let is_trusted = wish.key_ids.iter().any(|id| id == key.id());
            let is_pinned = !is_trusted && pinned.is_some_and(|pinned| pinned.id == key.id());
            let is_wished = wish.algorithms.contains(&key.algorithm())
                || pinned.is_some_and(|pinned| pinned.algorithm == key.algorithm());
            [is_trusted, is_pinned, is_wished && !is_trusted]
        };
        let strong_enough = self.own.iter().map(|(key, _)| key).filter(|key| {
            pinned.is_none_or(|pinned| !key.algorithm().is_weaker_than(pinned.algorithm))
        });
        // Of equals, this gives the last, which is the newest.
        let best = strong_enough.max_by_key(|key| preference(key.as_ref()))?;
        (preference(best.as_ref()).contains(&true) || pinned.is_some() || !wish.shares_secret)
            .then(|| Arc::clone(best))
    }
}

fn list<T: DeserializeOwned>(parent: Option<&Value>, name: &str) -> Vec<T> {
    let items = parent.and_then(|parent| member(parent, name)?.as_array());
    items.into_iter().flatten().filter_map(|item| T::deserialize(item).ok()).collect()
}
