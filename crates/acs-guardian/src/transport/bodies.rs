//! Reading bodies from peers that have proved nothing yet, in bounded time and memory.

use axum::body::{Body, HttpBody as _};
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http_body_util::BodyExt as _;
use tokio::time::timeout;

use super::budget::Room;
use super::connection::Stranger;
use crate::Guardian;
use crate::metrics::CutOff;

/// A body up to this size needs no [`Room`], so large ones never crowd out ordinary steps. The limit
/// on connections bounds these.
pub(super) const SMALL_BYTES: usize = 64 << 10;

pub(super) enum Unread {
    TooLarge,
    NoRoom,
    TooSlow,
    Broken,
}

/// The whole body, unless it is longer than `limit`.
pub(super) async fn read(
    guardian: &Guardian,
    mut body: Body,
    limit: usize,
) -> Result<(Vec<u8>, Option<Room>), Unread> {
    let (metrics, patience) = (&guardian.0.metrics, guardian.0.settings.limits.read_timeout());
    let read = timeout(patience, collect(guardian, &mut body, limit)).await;
    let unread = match read.unwrap_or(Err(Unread::TooSlow)) {
        Ok(whole) => return Ok(whole),
        Err(unread) => unread,
    };
    match unread {
        Unread::TooSlow => metrics.cut_off(CutOff::TooSlow, &"a body did not arrive"),
        Unread::NoRoom => metrics.cut_off(CutOff::NoRoomForBody, &"too many large messages"),
        Unread::TooLarge | Unread::Broken => {}
    }
    if matches!(unread, Unread::TooLarge | Unread::NoRoom) {
        // Most clients read nothing until they have sent everything, and would miss the answer.
        tokio::spawn(timeout(
            patience,
            async move { while let Some(Ok(_)) = body.frame().await {} },
        ));
    }
    Err(unread)
}

/// Room is taken as bytes arrive, so that merely announcing a large body holds none.
async fn collect(
    guardian: &Guardian,
    body: &mut Body,
    limit: usize,
) -> Result<(Vec<u8>, Option<Room>), Unread> {
    let mut message = Vec::new();
    while message.len() <= SMALL_BYTES {
        if !read_more(body, &mut message, limit).await? {
            return Ok((message, None));
        }
    }
    let capacity = guardian.0.settings.limits.buffered_bytes.max(limit);
    let (room, mut revoked) = guardian.0.bodies.enter();
    while room.grow_to(message.len(), capacity) {
        let has_grown = tokio::select! {
            _ = &mut revoked => break,
            has_grown = read_more(body, &mut message, limit) => has_grown?,
        };
        if !has_grown && room.settle() {
            return Ok((message, Some(room)));
        }
    }
    Err(Unread::NoRoom)
}

/// Whether there was any more.
async fn read_more(body: &mut Body, message: &mut Vec<u8>, limit: usize) -> Result<bool, Unread> {
    if body.size_hint().lower().saturating_add(message.len() as u64) > limit as u64 {
        return Err(Unread::TooLarge);
    }
    let Some(frame) = body.frame().await else { return Ok(false) };
    message.extend_from_slice(&frame.or(Err(Unread::Broken))?.into_data().unwrap_or_default());
    if message.len() > limit { Err(Unread::TooLarge) } else { Ok(true) }
}

/// Reads the body before its route sees it. Only a step needs more than a small one.
pub(super) async fn small(
    State(guardian): State<Guardian>,
    request: Request,
    next: Next,
) -> Response {
    let (head, body) = request.into_parts();
    match read(&guardian, body, SMALL_BYTES).await {
        Ok((body, _)) => {
            let stranger = head.extensions.get::<Stranger>().cloned();
            let _busy = stranger.as_ref().map(|Stranger(seat)| seat.busy());
            next.run(Request::from_parts(head, body.into())).await
        }
        Err(unread) => unread.into_response(),
    }
}

impl IntoResponse for Unread {
    fn into_response(self) -> Response {
        match self {
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE.into_response(),
            // Nothing can be signed for a request that is unread. A client that fails open would
            // take 503 for an outage, and takes this for a refusal.
            Self::NoRoom => {
                (StatusCode::TOO_MANY_REQUESTS, [(header::RETRY_AFTER, "1")]).into_response()
            }
            Self::TooSlow => StatusCode::REQUEST_TIMEOUT.into_response(),
            Self::Broken => StatusCode::BAD_REQUEST.into_response(),
        }
    }
}
