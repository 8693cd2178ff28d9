//! Reading bodies from peers that have proved nothing yet, in bounded time and memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::body::{Body, Bytes, HttpBody as _};
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http_body_util::BodyExt as _;
use tokio::time::timeout;

use crate::Guardian;
use crate::metrics::CutOff;

/// A body up to this size needs no room in the [`Budget`], so large ones never crowd out ordinary
/// steps. The limit on connections bounds these.
const SMALL_BYTES: usize = 64 << 10;

/// The bytes of large messages that are being read, decided or answered.
#[derive(Default)]
pub(crate) struct Budget(Arc<AtomicUsize>);

/// One message's part of the budget.
pub(super) struct Room {
    used: Arc<AtomicUsize>,
    bytes: usize,
}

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
    let (mut message, mut room) = (Vec::new(), None);
    let capacity = guardian.0.settings.limits.buffered_bytes.max(limit);
    while body.size_hint().lower().saturating_add(message.len() as u64) <= limit as u64 {
        let Some(frame) = body.frame().await else { return Ok((message, room)) };
        message.extend_from_slice(&frame.or(Err(Unread::Broken))?.into_data().unwrap_or_default());
        if (SMALL_BYTES + 1..=limit).contains(&message.len()) {
            let none = || Room { used: Arc::clone(&guardian.0.bodies.0), bytes: 0 };
            room.get_or_insert_with(none).grow_to(message.len(), capacity)?;
        }
    }
    Err(Unread::TooLarge)
}

/// Reads the body before its route sees it. Only a step needs more than a small one.
pub(super) async fn small(
    State(guardian): State<Guardian>,
    request: Request,
    next: Next,
) -> Response {
    let (head, body) = request.into_parts();
    match read(&guardian, body, SMALL_BYTES).await {
        Ok((body, _)) => next.run(Request::from_parts(head, body.into())).await,
        Err(unread) => unread.into_response(),
    }
}

impl Room {
    fn grow_to(&mut self, bytes: usize, capacity: usize) -> Result<(), Unread> {
        let more = bytes - std::mem::replace(&mut self.bytes, bytes);
        let used = self.used.fetch_add(more, Ordering::Relaxed) + more;
        if used <= capacity { Ok(()) } else { Err(Unread::NoRoom) }
    }

    /// Keeps the room until `answer` has been written, since that may echo most of the request.
    pub(super) fn pass_to(self, answer: Vec<u8>) -> Bytes {
        struct Holding {
            answer: Vec<u8>,
            _room: Room,
        }

        impl AsRef<[u8]> for Holding {
            fn as_ref(&self) -> &[u8] {
                &self.answer
            }
        }

        Bytes::from_owner(Holding { answer, _room: self })
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        self.used.fetch_sub(self.bytes, Ordering::Relaxed);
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
