//! The operator API. Every route takes an approver's or a viewer's credential, and none takes an agent's key.

pub(crate) mod credentials;
mod errors;

use axum::Router;
use axum::body::Bytes;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query};
use axum::middleware::map_response;
use axum::response::{Json, Response};
use axum::routing::{get, post};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use uuid::Uuid;

use super::{
    Activity, Clearance, Halt, Lines, Me, Operator, OperatorError, Page, Particulars, Search,
    SessionSummary, Sessions, Span, Ticket, Verification, openapi,
};
use crate::Guardian;
use crate::approvals::{Approval, Dossier};

/// Where the API's routes begin.
pub const ROOT: &str = "/operator/v1";

/// What agents wrote must not be kept by a cache, nor taken for a page.
const HEADERS: [(&str, &str); 2] =
    [("cache-control", "no-store"), ("x-content-type-options", "nosniff")];

type Outcome<T> = Result<Json<T>, OperatorError>;
type InQuery<T> = Result<Query<T>, QueryRejection>;
type InPath<T> = Result<Path<T>, PathRejection>;

pub(crate) fn router() -> Router<Guardian> {
    let routes = Router::new()
        .route("/me", get(me))
        .route("/sign-in", post(sign_in))
        .route("/sign-out", post(sign_out))
        .route("/records", get(records))
        .route("/records/{number}", get(record))
        .route("/activity", get(activity))
        .route("/sessions", get(sessions))
        .route("/sessions/{id}", get(session))
        .route("/sessions/{id}/agbom", get(agbom))
        .route("/sessions/{id}/verification", get(verification))
        .route("/approvals", get(pending))
        .route("/approvals/{id}", get(show))
        .route("/approvals/{id}/approve", post(approve))
        .route("/approvals/{id}/deny", post(deny))
        .route("/halts", get(halts))
        .route("/halt", post(halt))
        .route("/resume", post(resume))
        .route("/untaint", post(untaint))
        .route("/openapi.json", get(description))
        .layer(map_response(async |response: Response| (HEADERS, response)));
    Router::new().nest(ROOT, routes)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct After {
    /// The `next` of the page before.
    #[serde(default)]
    after: i64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Before {
    /// The `next` of the page before.
    before: Option<i64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Period {
    /// How far back to count. By default, an hour.
    span: Option<Span>,
}

async fn me(operator: Operator) -> Json<Me> {
    Json(operator.me())
}

async fn sign_in(operator: Operator) -> Outcome<Ticket> {
    operator.ticket().await.map(Json)
}

async fn sign_out(operator: Operator) -> Outcome<()> {
    operator.void_ticket().await.map(Json)
}

async fn records(operator: Operator, search: InQuery<Search>) -> Outcome<Lines> {
    operator.records(search?.0).await.map(Json)
}

async fn record(operator: Operator, number: InPath<i64>) -> Outcome<Particulars> {
    operator.record(number?.0).await.map(Json)
}

async fn activity(operator: Operator, period: InQuery<Period>) -> Outcome<Activity> {
    operator.activity(period?.span.unwrap_or(Span::Hour)).await.map(Json)
}

async fn sessions(operator: Operator, paging: InQuery<Before>) -> Outcome<Sessions> {
    operator.sessions(paging?.before).await.map(Json)
}

async fn session(operator: Operator, id: InPath<Uuid>) -> Outcome<SessionSummary> {
    operator.session(id?.0).await.map(Json)
}

async fn agbom(operator: Operator, id: InPath<Uuid>) -> Outcome<Option<Value>> {
    operator.agbom(id?.0).await.map(Json)
}

async fn verification(operator: Operator, id: InPath<Uuid>) -> Outcome<Verification> {
    operator.verify(id?.0).await.map(Json)
}

async fn pending(operator: Operator, paging: InQuery<After>) -> Outcome<Page> {
    operator.pending(paging?.after).await.map(Json)
}

async fn show(operator: Operator, id: InPath<String>) -> Outcome<Dossier> {
    operator.show(&id?.0).await.map(Json)
}

async fn approve(operator: Operator, id: InPath<String>, body: Bytes) -> Outcome<Approval> {
    operator.approve(&id?.0, &read(&body)?).await.map(Json)
}

async fn deny(operator: Operator, id: InPath<String>, body: Bytes) -> Outcome<Approval> {
    operator.deny(&id?.0, &read(&body)?).await.map(Json)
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
