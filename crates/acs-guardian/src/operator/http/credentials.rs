//! Who sent a request. Only `Authorization` says so, which a browser never adds for another site.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, header};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

use crate::Guardian;
use crate::approvers::{Credential, Proof};
use crate::operator::{Operator, OperatorError};

/// Among a request's extensions, a token that stands for whoever runs the Guardian's process.
#[derive(Clone)]
#[allow(dead_code, reason = "only the console makes one")]
pub(crate) struct OwnersKey(pub(crate) Credential);

impl FromRequestParts<Guardian> for Operator {
    type Rejection = OperatorError;

    async fn from_request_parts(
        request: &mut Parts,
        guardian: &Guardian,
    ) -> Result<Self, OperatorError> {
        let proof = proof(&request.headers).ok_or(OperatorError::Unauthenticated)?;
        let console = request.extensions.get::<OwnersKey>().map(|key| key.0.clone());
        match (&proof, &console) {
            (Proof::Token(token), Some(key)) if key.is_of_token(token) => Ok(guardian.operator()),
            _ => Self { console, ..guardian.operator() }.signed_in(proof).await,
        }
    }
}

fn proof(headers: &HeaderMap) -> Option<Proof> {
    let (scheme, value) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    match scheme.to_ascii_lowercase().as_str() {
        "bearer" => Some(Proof::Token(value.to_owned().into())),
        "basic" => {
            let pair = zeroize::Zeroizing::new(STANDARD.decode(value.trim()).ok()?);
            let (name, passphrase) = str::from_utf8(&pair).ok()?.split_once(':')?;
            Some(Proof::Passphrase(name.to_owned(), passphrase.to_owned().into()))
        }
        _ => None,
    }
}

impl Proof {
    /// The value of the `Authorization` header that presents it.
    pub fn to_header(&self) -> String {
        match self {
            Self::Token(token) => format!("Bearer {}", token.trim()),
            Self::Passphrase(name, passphrase) => {
                format!("Basic {}", STANDARD.encode(format!("{name}:{}", **passphrase)))
            }
        }
    }
}
