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

use super::bodies::{self, Unread};
use super::connection::Site;
use super::tls::Tls;
use super::{Shutdown, listener, probes};
use crate::{Guardian, operator, pipeline};

/// Among a request's extensions if it came over the Guardian's own TLS. The peer's address is
/// there too, as axum's `ConnectInfo<SocketAddr>`.
#[derive(Clone, Copy, Debug)]
pub struct OverTls;

/// The routes, to serve alone or within a larger application.
pub fn router(guardian: Guardian) -> Router {
    Router::new()
        .route("/keys", get(keys))
        .merge(probes::router())
        .merge(operator::http::router())
        .merge(crate::console::router())
        .route_layer(middleware::from_fn_with_state(guardian.clone(), bodies::small))
        .route("/acs", post(message))
        .route("/", post(message))
        .with_state(guardian)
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
    let routes = probes::router().with_state(guardian.clone());
    listener::serve(Site { guardian, routes, tls: None }, listener, shutdown).await;
}

async fn serve_all(
    guardian: Guardian,
    listener: TcpListener,
    tls: Option<Tls>,
    shutdown: Shutdown,
) {
    guardian.start_upkeep();
    let routes = router(guardian.clone());
    listener::serve(Site { guardian, routes, tls }, listener, shutdown).await;
}

/// Whatever has a JSON-RPC body has status 200, which is what the standard's clients expect.
async fn message(State(guardian): State<Guardian>, request: Request) -> Response {
    // A client offers only its own URL's scheme, and a proxy on the way may end TLS or add it.
    let transports: &[_] = match request.extensions().get::<OverTls>() {
        Some(_) => &[Transport::Https, Transport::Http],
        None => &[Transport::Http, Transport::Https],
    };
    let limit = guardian.0.settings.limits.message_bytes;
    match bodies::read(&guardian, request.into_body(), limit).await {
        Ok((message, room)) => {
            let answer = guardian.handle_over(message, transports).await;
            as_json(match room {
                Some(room) => room.pass_to(answer),
                None => answer.into(),
            })
        }
        Err(Unread::TooLarge) => as_json(pipeline::too_large(&guardian.0).into()),
        Err(unread) => unread.into_response(),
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
