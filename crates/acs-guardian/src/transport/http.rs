//! HTTP and HTTPS: `POST /acs` or `/`, with `GET /healthz`, `/readyz`, `/metrics` and `/keys`, and
//! the operator API.

use acs_core::wire::Transport;
use axum::body::Bytes;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Router, middleware};
use tokio::net::TcpListener;

use super::bodies::{self, SMALL_BYTES, Unread};
use super::connection::{OverTls, Site, Stranger};
use super::tls::Tls;
use super::{Shutdown, listener, probes};
use crate::pipeline::{self, Answered};
use crate::{Guardian, operator};

/// The most connections to a port that takes no steps, such as that of the probes.
pub const SIDE_PORT_CONNECTIONS: usize = 128;

/// Where messages are posted.
pub(super) const MESSAGE_PATHS: [&str; 2] = ["/acs", "/"];

/// The routes, to serve alone or within a larger application.
pub fn router(guardian: Guardian) -> Router {
    let others = Router::new()
        .route("/keys", get(keys))
        .merge(probes::router())
        .merge(operator::http::router())
        .merge(crate::console::router());
    let others = with_small_bodies(others, &guardian);
    let routes =
        MESSAGE_PATHS.iter().fold(others, |routes, path| routes.route(path, post(message)));
    routes.with_state(guardian)
}

/// Serves the [`router`] on `listener`.
pub async fn serve(guardian: Guardian, listener: TcpListener, shutdown: Shutdown) {
    serve_all(guardian, listener, None, shutdown).await;
}

/// The same, over TLS.
pub async fn serve_tls(guardian: Guardian, listener: TcpListener, tls: Tls, shutdown: Shutdown) {
    serve_all(guardian, listener, Some(tls), shutdown).await;
}

/// Serves only `/healthz`, `/readyz` and `/metrics`, to those who have no client certificate.
pub async fn serve_probes(guardian: Guardian, listener: TcpListener, shutdown: Shutdown) {
    serve_side_port(guardian, probes::router(), listener, shutdown).await;
}

/// Serves `routes`, which take no steps, within the same limits of time and size as the others.
pub(crate) async fn serve_side_port(
    guardian: Guardian,
    routes: Router<Guardian>,
    listener: TcpListener,
    shutdown: Shutdown,
) {
    let routes = with_small_bodies(routes, &guardian).with_state(guardian.clone());
    let site = Site { guardian, routes, takes_steps: false, tls: None };
    listener::serve(site, listener, SIDE_PORT_CONNECTIONS, shutdown).await;
}

async fn serve_all(
    guardian: Guardian,
    listener: TcpListener,
    tls: Option<Tls>,
    shutdown: Shutdown,
) {
    guardian.start_upkeep();
    let (routes, limit) = (router(guardian.clone()), guardian.0.settings.limits.connections);
    listener::serve(Site { guardian, routes, takes_steps: true, tls }, listener, limit, shutdown)
        .await;
}

fn with_small_bodies(routes: Router<Guardian>, guardian: &Guardian) -> Router<Guardian> {
    routes.route_layer(middleware::from_fn_with_state(guardian.clone(), bodies::small))
}

/// Whatever has a JSON-RPC body has status 200, which is what the standard's clients expect.
pub(super) async fn message(State(guardian): State<Guardian>, request: Request) -> Response {
    // A client offers only its own URL's scheme, and a proxy on the way may end TLS or add it.
    let transports: &[_] = match request.extensions().get::<OverTls>() {
        Some(_) => &[Transport::Https, Transport::Http],
        None => &[Transport::Http, Transport::Https],
    };
    let stranger = request.extensions().get::<Stranger>().cloned();
    let limit = guardian.0.settings.limits.message_bytes;
    let (message, room) = match bodies::read(&guardian, request.into_body(), limit).await {
        Ok(whole) => whole,
        Err(Unread::TooLarge) => return as_json(pipeline::too_large(&guardian.0).into()),
        Err(unread) => return unread.into_response(),
    };
    let _busy = stranger.as_ref().map(|Stranger(seat)| seat.busy());
    let Answered { bytes, was_authentic } = guardian.answer(message, transports).await;
    if was_authentic && let Some(Stranger(seat)) = &stranger {
        seat.make_known(&guardian.0.metrics);
    }
    match room.filter(|_| bytes.len() > SMALL_BYTES) {
        None => as_json(bytes.into()),
        Some(room) if was_authentic => as_json(room.pass_to(bytes)),
        // An answer echoes the `id`, and a stranger could hold its room by reading it slowly.
        Some(_) => Unread::TooLarge.into_response(),
    }
}

async fn keys(State(guardian): State<Guardian>) -> Response {
    guardian.public_keys().map_or_else(
        || StatusCode::NOT_FOUND.into_response(),
        |keys| as_json(keys.to_string().into()),
    )
}

fn as_json(body: Bytes) -> Response {
    ([(header::CONTENT_TYPE, header::HeaderValue::from_static("application/json"))], body)
        .into_response()
}
