//! An operator's errors as responses, and back.

use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Json, Response};
use serde_json::{Value, json};

use crate::operator::OperatorError;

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

impl From<QueryRejection> for OperatorError {
    fn from(cause: QueryRejection) -> Self {
        Self::Invalid(cause.body_text())
    }
}

impl From<PathRejection> for OperatorError {
    fn from(cause: PathRejection) -> Self {
        Self::Invalid(cause.body_text())
    }
}
