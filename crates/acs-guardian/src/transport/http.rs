//! HTTP: `POST /acs` or `/`, with `GET /healthz`, `/readyz` and `/keys`, and the operator API.

use std::io;
use std::time::Duration;

use acs_core::wire::Transport;
use axum::Router;
use axum::body::{Body, HttpBody as _};
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::serve::ListenerExt as _;
use http_body_util::BodyExt as _;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};

use super::Shutdown;
use crate::{Guardian, operator, pipeline};

/// How long a peer may take over a body, and how long a shutdown waits for one that stalls.
const PATIENCE: Duration = Duration::from_secs(10);

/// The routes, to serve alone or within a larger application.
pub fn router(guardian: Guardian) -> Router {
    Router::new()
        .route("/acs", post(message))
        .route("/", post(message))
        .route("/healthz", get(health))
        .route("/readyz", get(health))
        .route("/keys", get(keys))
        .merge(operator::http::router())
        .with_state(guardian)
}

/// Serves the [`router`] on `listener`.
pub async fn serve(
    guardian: Guardian,
    listener: TcpListener,
    shutdown: Shutdown,
) -> io::Result<()> {
    let listener = listener.tap_io(|stream| {
        // Without it an answer is only slower.
        stream.set_nodelay(true).ok();
    });
    guardian.start_upkeep();
    let signal = shutdown.clone();
    let serving =
        axum::serve(listener, router(guardian.clone())).with_graceful_shutdown(async move {
            signal.signalled().await;
            guardian.0.waiters.dismiss();
        });
    tokio::select! {
        served = serving => served,
        () = async { shutdown.signalled().await; sleep(PATIENCE).await } => Ok(()),
    }
}

/// Whatever has a JSON-RPC body has status 200, which is what the standard's clients expect.
async fn message(State(guardian): State<Guardian>, mut body: Body) -> Response {
    match timeout(PATIENCE, read(&mut body, guardian.0.settings.limits.message_bytes)).await {
        // Behind a proxy that ends TLS, a client offers only `https`.
        Ok(Ok(Some(message))) => {
            as_json(guardian.handle_over(message, &[Transport::Http, Transport::Https]).await)
        }
        Ok(Ok(None)) => {
            // Most clients read nothing until they have sent everything, and would miss the answer.
            tokio::spawn(timeout(PATIENCE, async move {
                while let Some(Ok(_)) = body.frame().await {}
            }));
            as_json(pipeline::too_large(&guardian.0))
        }
        Ok(Err(_)) => StatusCode::BAD_REQUEST.into_response(),
        Err(_) => StatusCode::REQUEST_TIMEOUT.into_response(),
    }
}

/// The whole body, or `None` as soon as it is known to be longer than `limit`.
async fn read(body: &mut Body, limit: usize) -> Result<Option<Vec<u8>>, axum::Error> {
    let mut message = Vec::new();
    while body.size_hint().lower().saturating_add(message.len() as u64) <= limit as u64 {
        match body.frame().await.transpose()? {
            Some(frame) => message.extend_from_slice(&frame.into_data().unwrap_or_default()),
            None => return Ok(Some(message)),
        }
    }
    Ok(None)
}

async fn health(State(guardian): State<Guardian>) -> Response {
    as_json(json!(guardian.health()).to_string().into())
}

async fn keys(State(guardian): State<Guardian>) -> Response {
    guardian.public_keys().map_or_else(
        || StatusCode::NOT_FOUND.into_response(),
        |keys| as_json(keys.to_string().into()),
    )
}

fn as_json(body: Vec<u8>) -> Response {
    ([(header::CONTENT_TYPE, header::HeaderValue::from_static("application/json"))], body)
        .into_response()
}
