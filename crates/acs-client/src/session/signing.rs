//! Which signatures a session takes from its Guardian.

use acs_core::signing::{SignatureError, SignedInput, Verifier};
use acs_core::wire::{Algorithm, Hash, REQUEST_DIGEST};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Config;

/// How the Guardian has signed so far. No later answer may do less.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Signing {
    algorithm: Option<Algorithm>,
    names_requests: bool,
}

impl Signing {
    /// Checks a reply's signature, and that it is bound to the request with this `digest`.
    pub(super) fn check(
        &mut self,
        config: &Config,
        session_id: &str,
        digest: Option<Hash>,
        reply: &Value,
    ) -> Result<(), String> {
        let input = SignedInput::of(reply);
        let claimed = &input.signature().map_err(|why| why.to_string())?.key_id;
        // The message only picks among the configured keys, and each has its one algorithm.
        let key: &dyn Verifier = match config.guardian_keys.as_slice() {
            [] if config.key.algorithm() == Algorithm::HmacSha256 => config.key.as_ref(),
            [] => {
                return Err(
                    "the client has no public key of the Guardian's to verify it with".to_owned()
                );
            }
            trusted => trusted
                .iter()
                .find(|key| key.id() == claimed)
                .ok_or(SignatureError::UnknownKey.to_string())?
                .as_ref(),
        };
        input.verify(key, session_id).map_err(|why| why.to_string())?;
        if self.algorithm.is_some_and(|first| key.algorithm().is_weaker_than(first)) {
            return Err(
                "its algorithm is weaker than the one that the session began with".to_owned()
            );
        }
        let named = reply
            .get("result")
            .or_else(|| reply.get("error")?.get("data"))
            .and_then(|body| body.get(REQUEST_DIGEST));
        if named.map_or(self.names_requests, |named| *named != json!(digest)) {
            return Err("it is not bound to this request".to_owned());
        }
        self.algorithm.get_or_insert(key.algorithm());
        self.names_requests |= named.is_some();
        Ok(())
    }
}
