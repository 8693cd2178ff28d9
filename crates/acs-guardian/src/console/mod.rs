//! The web console: files that are built into the binary, and that call the
//! [operator API](crate::operator::http) from a browser.
//!
//! A Guardian serves it over HTTP at [`PATH`]. [`serve_to_owner`] is for a home whose Guardian has
//! no port.

mod files;

use std::sync::Arc;

use acs_core::uri::is_loopback;
use axum::extract::{Path, Request};
use axum::http::uri::Authority;
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse as _, Redirect, Response};
use axum::routing::get;
use axum::{Extension, Router};
use tokio::net::TcpListener;

use crate::approvers::Credential;
use crate::operator::http::credentials::OwnersKey;
use crate::transport::{Shutdown, http};
use crate::{Guardian, operator};

/// Where the console is, from the root of a Guardian's URL.
pub const PATH: &str = "/console/";

/// Nothing but its own files runs or loads, no string can become markup, and no page can frame it.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

const HEADERS: [(&str, &str); 7] = [
    ("content-security-policy", POLICY),
    ("x-frame-options", "DENY"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    // An upgrade must not leave a browser with files of two versions.
    ("cache-control", "no-cache"),
];

/// The files hold no data, and so take no credential.
pub(crate) fn router() -> Router<Guardian> {
    // Relative, so that a proxy may serve the Guardian under a path.
    let onward = get(async || Redirect::temporary(PATH.trim_start_matches('/')));
    Router::new()
        .route("/", onward.clone())
        .route("/console", onward)
        .route(PATH, get(async || file("index.html")))
        .route("/console/{*name}", get(async |Path(name): Path<String>| file(&name)))
}

/// Serves the console and the operator API on a loopback `listener`, and takes no agent's steps.
///
/// Beside the accounts' credentials, it takes the token of `owners_key` for that of
/// [`Guardian::operator`], who may look and halt.
pub async fn serve_to_owner(
    guardian: Guardian,
    listener: TcpListener,
    owners_key: Credential,
    shutdown: Shutdown,
) {
    tokio::spawn(operator::activity::keep_counting(Arc::downgrade(&guardian.0)));
    let routes = router()
        .merge(operator::http::router())
        .layer(Extension(OwnersKey(owners_key)))
        .layer(middleware::from_fn(only_by_loopback_names));
    http::serve_side_port(guardian, routes, listener, shutdown).await;
}

/// A site that points its name at this machine has no credential, and is not left to guess one.
async fn only_by_loopback_names(request: Request, next: Next) -> Response {
    let host = request
        .headers()
        .get(header::HOST)
        .and_then(|host| Authority::try_from(host.as_bytes()).ok());
    match host.is_some_and(|it| is_loopback(it.host())) {
        true => next.run(request).await,
        false => StatusCode::MISDIRECTED_REQUEST.into_response(),
    }
}

fn file(name: &str) -> Response {
    let Some((kind, text)) = files::find(name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    (HEADERS, [(header::CONTENT_TYPE, kind)], text).into_response()
}
