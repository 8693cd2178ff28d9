//! The operator API. Every route takes an approver's credential, and none takes an agent's key.

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, FromRequestParts, Path, Query};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Json, Response};
use axum::routing::{get, post};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Clearance, Halt, Operator, OperatorError, Page, openapi};
use crate::Guardian;
use crate::approvals::{Approval, Dossier};
use crate::approvers::Proof;

/// Where the API's routes begin.
pub const ROOT: &str = "/operator/v1";

const MAX_BODY_BYTES: usize = 64 << 10;

type Outcome<T> = Result<Json<T>, OperatorError>;

pub(crate) fn router() -> Router<Guardian> {
    let routes = Router::new()
        .route("/approvals", get(pending))
        .route("/approvals/{id}", get(show))
        .route("/approvals/{id}/approve", post(approve))
        .route("/approvals/{id}/deny", post(deny))
        .route("/halts", get(halts))
        .route("/halt", post(halt))
        .route("/resume", post(resume))
        .route("/untaint", post(untaint))
        .route("/openapi.json", get(description))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES));
    Router::new().nest(ROOT, routes)
}

#[derive(Deserialize)]
struct Paging {
    #[serde(default)]
    after: i64,
}

async fn pending(operator: Operator, Query(Paging { after }): Query<Paging>) -> Outcome<Page> {
    operator.pending(after).await.map(Json)
}

async fn show(operator: Operator, Path(id): Path<String>) -> Outcome<Dossier> {
    operator.show(&id).await.map(Json)
}

async fn approve(operator: Operator, Path(id): Path<String>, body: Bytes) -> Outcome<Approval> {
    operator.approve(&id, &read(&body)?).await.map(Json)
}

async fn deny(operator: Operator, Path(id): Path<String>, body: Bytes) -> Outcome<Approval> {
    operator.deny(&id, &read(&body)?).await.map(Json)
}

async fn halts(operator: Operator) -> Outcome<Vec<Halt>> {
    operator.halts().await.map(Json)
}

async fn halt(operator: Operator, body: Bytes) -> Outcome<Vec<Halt>> {
    operator.halt(&read(&body)?).await.map(Json)
}

async fn resume(operator: Operator, body: Bytes) -> Outcome<Vec<Halt>> {
    operator.resume(&read(&body)?).await.map(Json)
}

async fn untaint(operator: Operator, body: Bytes) -> Outcome<Clearance> {
    operator.untaint(&read(&body)?).await.map(Json)
}

async fn description(_: Operator) -> Json<Value> {
    Json(openapi())
}

/// No body stands for an empty object.
fn read<T: DeserializeOwned>(body: &[u8]) -> Result<T, OperatorError> {
    serde_json::from_slice(if body.is_empty() { b"{}" } else { body }).map_err(|cause| {
        OperatorError::Invalid(format!("the body is not what this route takes: {cause}"))
    })
}

impl FromRequestParts<Guardian> for Operator {
    type Rejection = OperatorError;

    async fn from_request_parts(
        request: &mut Parts,
        guardian: &Guardian,
    ) -> Result<Self, OperatorError> {
        guardian.sign_in(proof(&request.headers).ok_or(OperatorError::Unauthenticated)?).await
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

impl OperatorError {
    /// The error that the API answered with.
    pub fn from_response(status: u16, body: &[u8]) -> Self {
        let body: Value = serde_json::from_slice(body).unwrap_or_default();
        let Some(message) =
            body.get("error").and_then(Value::as_str).map(acs_core::text::printable)
        else {
            return Self::Unavailable(format!(
                "something other than the operator API answered, with status {status}"
            ));
        };
        match status {
            400 => Self::Invalid(message),
            401 => Self::Unauthenticated,
            403 => Self::Forbidden(message),
            404 => Self::NotFound(message),
            409 => Self::Conflict(message),
            _ => Self::Unavailable(message),
        }
    }
}

impl IntoResponse for OperatorError {
    fn into_response(self) -> Response {
        let body = Json(json!({"error": self.to_string()}));
        let status = match self {
            // A browser that was offered Basic would keep the passphrase, and send it for any page.
            Self::Unauthenticated => {
                return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], body)
                    .into_response();
            }
            Self::Invalid(_) => StatusCode::BAD_REQUEST,
            Self::Forbidden(_) => StatusCode::FORBIDDEN,
            Self::NotFound(_) => StatusCode::NOT_FOUND,
            Self::Conflict(_) => StatusCode::CONFLICT,
            Self::Unavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        (status, body).into_response()
    }
}
