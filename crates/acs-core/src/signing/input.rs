//! The bytes that a signature covers.

use std::ops::Range;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest as _, Sha256};

use super::{HmacKey, Key, Signer, SigningFailed, Verifier};
use crate::json::{self, Members, write_answer, write_object, write_plain, write_value};
use crate::wire::{Answer, Hash, JsonRpc, Signature};

const MEMBER: &str = "signature";

/// Why a signature was not accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SignatureError {
    /// The message has none.
    #[error("the message is not signed")]
    Missing,
    /// It lacks a member, or its value is not padded base64.
    #[error("the signature needs a known `algorithm`, a `key_id` and a `value` in padded base64")]
    Malformed,
    /// It names a key that the verifier does not use here.
    #[error("the signature's key id is not one that is configured")]
    UnknownKey,
    /// It is not this key's signature of this message.
    #[error(
        "the signature does not match: the two sides hold different keys, or the message was altered"
    )]
    Mismatch,
}

/// An envelope in canonical form, written once to serve both its signature and its request hash.
#[derive(Debug)]
pub struct SignedInput {
    canonical: Vec<u8>,
    /// The value of `params`, `result` or `error`.
    body: Range<usize>,
    /// The `signature` member, with one of its commas.
    member: Range<usize>,
    signature: Result<Signature, SignatureError>,
}

/// An envelope whose signature held. Only [`SignedInput::verify`] makes one.
#[derive(Debug)]
pub struct Verified(SignedInput);

/// The bytes to send for `envelope`, which has no signature yet, under a shared secret.
pub fn sign(envelope: &Value, key: &HmacKey, session_id: &str) -> Vec<u8> {
    SignedInput::of(envelope).with_tag(key, session_id)
}

/// What [`sign`] gives for the response whose `result` is `answer`, without a tree in between.
pub fn sign_answer(id: &Value, answer: &Answer, key: &HmacKey, session_id: &str) -> Vec<u8> {
    let (mut canonical, mut body) = (Vec::with_capacity(1024), 0..0);
    Members::begin(&mut canonical)
        .with("id", Some(id), write_value)
        .text("jsonrpc", Some(JsonRpc::V2))
        .with("result", Some(answer), |out, answer| {
            body.start = out.len();
            write_answer(out, answer);
            body.end = out.len();
        })
        .end();
    SignedInput { canonical, body, member: 0..0, signature: Err(SignatureError::Missing) }
        .with_tag(key, session_id)
}

/// The bytes to send for `envelope`, which has no signature yet, under any key.
pub fn sign_with(
    envelope: &Value,
    key: &dyn Signer,
    session_id: &str,
) -> Result<Vec<u8>, SigningFailed> {
    SignedInput::of(envelope).sign(key, session_id)
}

impl SignedInput {
    /// Canonicalises `envelope` as it was received, unknown members included.
    pub fn of(envelope: &Value) -> Self {
        let mut canonical = Vec::with_capacity(1024);
        let (mut body, mut member) = (0..0, 0..0);
        let mut signature = Err(SignatureError::Missing);
        let holder = ["params", "result", "error"]
            .into_iter()
            .find_map(|name| Some((name, json::member(envelope, name)?)));
        let mut write_body = |out: &mut Vec<u8>, members| {
            let start = out.len();
            write_object(out, members, |out, name, value| {
                let name_start = out.len().saturating_sub(MEMBER.len() + r#""":"#.len());
                write_value(out, value);
                if name == MEMBER {
                    signature =
                        Signature::deserialize(value).map_err(|_| SignatureError::Malformed);
                    member = match (name_start > start + 1, members.len() > 1) {
                        (true, _) => name_start - 1..out.len(),
                        (false, more_follow) => name_start..out.len() + usize::from(more_follow),
                    };
                }
            });
            body = start..out.len();
        };
        match (envelope, holder) {
            (Value::Object(top), Some((holder, Value::Object(members)))) => {
                write_object(&mut canonical, top, |out, name, value| match name == holder {
                    true => write_body(out, members),
                    false => write_value(out, value),
                });
            }
            _ => write_value(&mut canonical, envelope),
        }
        Self { canonical, body, member, signature }
    }

    /// The bytes to send for an envelope that has no signature yet.
    pub fn sign(self, key: &dyn Signer, session_id: &str) -> Result<Vec<u8>, SigningFailed> {
        let value = key.sign(session_id, &self.canonical)?;
        Ok(self.with_signature(key, &value))
    }

    fn with_tag(self, key: &HmacKey, session_id: &str) -> Vec<u8> {
        let value = key.tag(session_id, &self.canonical);
        self.with_signature(key, &value)
    }

    fn with_signature(mut self, key: &dyn Key, value: &[u8]) -> Vec<u8> {
        if let Some(closing_brace) = self.body.clone().next_back() {
            let comma = if self.body.len() > 2 { "," } else { "" };
            let rest = self.canonical.split_off(closing_brace);
            for text in [comma, "\"", MEMBER, "\":"] {
                self.canonical.extend_from_slice(text.as_bytes());
            }
            write_plain(&mut self.canonical, &Signature::by(key, value));
            self.canonical.extend(rest);
        }
        self.canonical
    }

    /// The hash of the bytes that the signature covers, by which an answer names its request.
    pub fn digest(&self) -> Hash {
        let (before, after) = self.around_signature();
        Hash(Sha256::new_with_prefix(before).chain_update(after).finalize().into())
    }

    /// The signature that the envelope claims.
    pub fn signature(&self) -> Result<&Signature, SignatureError> {
        self.signature.as_ref().map_err(|error| *error)
    }

    /// The bytes that the signature must cover.
    pub fn message(&self) -> Vec<u8> {
        <[_; 2]>::from(self.around_signature()).concat()
    }

    /// The bytes of the envelope in canonical form.
    pub fn size(&self) -> usize {
        self.canonical.len()
    }

    fn around_signature(&self) -> (&[u8], &[u8]) {
        (
            self.canonical.get(..self.member.start).unwrap_or_default(),
            self.canonical.get(self.member.end..).unwrap_or_default(),
        )
    }

    /// Checks that exactly `key` signed the envelope for this session.
    pub fn verify(
        self,
        key: &(impl Verifier + ?Sized),
        session_id: &str,
    ) -> Result<Verified, SignatureError> {
        self.signature()?.verify(key, session_id, &self.message())?;
        Ok(Verified(self))
    }
}

impl Signature {
    /// The signature `value`, labelled as made by `key`.
    pub fn by(key: &dyn Key, value: &[u8]) -> Self {
        Self {
            algorithm: key.algorithm(),
            value: BASE64.encode(value),
            key_id: key.id().to_owned(),
        }
    }

    /// Checks that exactly `key` signed `message`. The algorithm is the key's, whatever is claimed.
    pub fn verify(
        &self,
        key: &(impl Verifier + ?Sized),
        session_id: &str,
        message: &[u8],
    ) -> Result<(), SignatureError> {
        if self.key_id != key.id() {
            return Err(SignatureError::UnknownKey);
        }
        let value = BASE64.decode(&self.value).map_err(|_| SignatureError::Malformed)?;
        let holds = self.algorithm == key.algorithm() && key.verify(session_id, message, &value);
        holds.then_some(()).ok_or(SignatureError::Mismatch)
    }
}

impl Verified {
    /// Its [`digest`](SignedInput::digest).
    pub fn digest(&self) -> Hash {
        self.0.digest()
    }

    /// The canonical form of `params`, `result` or `error`, signature included.
    pub fn body(&self) -> &[u8] {
        self.0.canonical.get(self.0.body.clone()).unwrap_or_default()
    }
}
