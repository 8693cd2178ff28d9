//! What stands in for the web console in a build without it.

use axum::Router;

use crate::Guardian;

pub(crate) fn router() -> Router<Guardian> {
    Router::new()
}
