//! Addressing and signing an answer.

use std::sync::Arc;
use std::time::Duration;

use acs_core::json::canonical;
use acs_core::signing::{OwnKey, SigningFailed, Verified, sign, sign_answer, sign_with};
use acs_core::wire::{Answer, ErrorCode, Hash, Id, REQUEST_DIGEST, RpcError};
use serde_json::{Value, json};

use super::background;
use crate::guardian::Parts;
use crate::keyring::{Credential, Keyring, Wish};
use crate::session::Terms;

/// The store may be why the request was refused, so it is not waited for long.
const LOOKUP_TIME: Duration = Duration::from_millis(50);

pub(super) struct Reply {
    pub(super) id: Value,
    /// Absent if the request names no known key or no session, which leaves nothing to sign with.
    pub(super) asker: Option<Arc<Asker>>,
}

/// The `result` of a request that was taken.
pub(super) enum Success {
    /// A step's, which is usually signed without ever becoming a tree.
    Answer(Box<Answer>),
    Other(Value),
}

/// Who a request claims to be from, and how it wants to be answered.
pub(crate) struct Asker {
    pub(crate) credential: Arc<Credential>,
    pub(super) keys: Arc<Keyring>,
    pub(super) wish: Wish,
    /// As it was sent.
    pub(super) session_id: String,
    /// The request if its signature held, and otherwise only its digest.
    pub(super) request: Result<Arc<Verified>, Hash>,
}

/// An error for bytes in which no request could be found.
pub(super) fn unaddressed(error: RpcError) -> Vec<u8> {
    canonical(&envelope(Value::Null, Err(error)))
}

impl Reply {
    /// The terms of the session that a request names, for one that was refused before it got as far
    /// as that. They say which key its client expects.
    pub(super) async fn look_up_terms(&self, parts: &Parts) -> Option<Arc<Terms>> {
        let session: Id =
            self.asker.as_ref().filter(|asker| asker.is_authentic())?.session_id.parse().ok()?;
        let stored = tokio::time::timeout(LOOKUP_TIME, parts.store.session(session.uuid()))
            .await
            .ok()?
            .ok()??;
        serde_json::from_str(&stored.terms).ok()
    }

    /// `terms` are those of the request's session, if it has one.
    pub(super) async fn send(
        self,
        outcome: Result<Success, RpcError>,
        terms: Option<&Terms>,
    ) -> Vec<u8> {
        let Some(asker) = self.asker else {
            return canonical(&envelope(self.id, outcome.map(Success::into_value)));
        };
        let own_key =
            asker.keys.answering(&asker.wish, terms.and_then(|terms| terms.answering_key.as_ref()));
        // A stranger must not be able to keep a core busy by naming a key.
        let Some(key) = own_key.filter(|key| asker.is_authentic() || !key.algorithm().is_slow())
        else {
            if let (Ok(Success::Answer(answer)), Some(secret)) =
                (&outcome, &asker.credential.shared)
            {
                return sign_answer(&self.id, answer, secret, &asker.session_id);
            }
            return asker.with_shared_secret(&envelope(self.id, outcome.map(Success::into_value)));
        };
        // One key signs for every session, so the answer must say which request it is for.
        let digest = json!(asker.request_digest());
        let outcome = match outcome.map(Success::into_value) {
            Ok(mut result) => {
                result
                    .as_object_mut()
                    .map(|result| result.insert(REQUEST_DIGEST.to_owned(), digest));
                Ok(result)
            }
            Err(error) => Err(error.with(REQUEST_DIGEST, digest)),
        };
        // Every client blocks on an unsigned answer, and that is all that can be said.
        let unsigned = || {
            tracing::error!("cannot sign an answer");
            unaddressed(RpcError::new(
                ErrorCode::Internal,
                "signing_failed",
                SigningFailed.to_string(),
            ))
        };
        with_own_key(envelope(self.id, outcome), key).await.unwrap_or_else(|_| unsigned())
    }

    /// An answer to a ping. It is an allow for a `request_id` of anybody's choosing, so it is signed
    /// only with the secret of one who has just proved to hold it.
    pub(super) fn send_pong(self, result: Value) -> Vec<u8> {
        let envelope = envelope(self.id, Ok(result));
        self.asker
            .filter(|asker| asker.is_authentic())
            .map_or_else(|| canonical(&envelope), |asker| asker.with_shared_secret(&envelope))
    }
}

impl Success {
    fn into_value(self) -> Value {
        match self {
            Self::Answer(answer) => json!(answer),
            Self::Other(result) => result,
        }
    }
}

impl Asker {
    fn is_authentic(&self) -> bool {
        self.request.is_ok()
    }

    fn request_digest(&self) -> Hash {
        self.request.as_ref().map_or_else(|digest| *digest, |request| request.digest())
    }

    fn with_shared_secret(&self, envelope: &Value) -> Vec<u8> {
        self.credential
            .shared
            .as_ref()
            .map_or_else(|| canonical(envelope), |secret| sign(envelope, secret, &self.session_id))
    }
}

async fn with_own_key(envelope: Value, key: Arc<dyn OwnKey>) -> Result<Vec<u8>, SigningFailed> {
    let is_slow = key.algorithm().is_slow();
    let signing = move || sign_with(&envelope, key.as_ref(), "");
    if is_slow { background::run(signing).await.unwrap_or(Err(SigningFailed)) } else { signing() }
}

fn envelope(id: Value, outcome: Result<Value, RpcError>) -> Value {
    let body = match outcome {
        Ok(result) => ("result", result),
        Err(error) => ("error", json!(error)),
    };
    Value::from_iter([("id", id), ("jsonrpc", "2.0".into()), body])
}
