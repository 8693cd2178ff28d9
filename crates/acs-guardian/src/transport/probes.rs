//! The routes for supervisors, load balancers and Prometheus. They take no credential.

use axum::Router;
use axum::extract::{Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Json};
use axum::routing::get;
use serde::Deserialize;

use crate::{Guardian, Health, Readiness, metrics};

pub(super) fn router() -> Router<Guardian> {
    Router::new()
        .route("/healthz", get(health))
        .route("/readyz", get(readiness))
        .route("/metrics", get(scrape))
}

/// A restart mends neither the store nor the policy, so this is 200 for as long as it serves.
async fn health(State(guardian): State<Guardian>) -> Json<Health> {
    Json(guardian.health())
}

#[derive(Deserialize)]
struct Demands {
    /// The policy must be the latest too.
    strict: Option<String>,
}

async fn readiness(
    State(guardian): State<Guardian>,
    Query(Demands { strict }): Query<Demands>,
) -> (StatusCode, Json<Readiness>) {
    let mut readiness = guardian.readiness().await;
    readiness.ready &= !(strict.is_some() && readiness.health.policy_stale);
    let status = if readiness.ready { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    (status, Json(readiness))
}

async fn scrape(State(guardian): State<Guardian>) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, metrics::CONTENT_TYPE)], guardian.metrics().await)
}
