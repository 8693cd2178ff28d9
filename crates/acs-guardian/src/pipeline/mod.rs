//! One message's way through the Guardian, from bytes to bytes.
//!
//! ```text
//! limits → parse → envelope, signature, clock      this file, intake
//!        → the session's lock, replay memory       transaction
//!        → payload, stateful rules, policy         hello, step, judgement
//!        → a model, and the action's approval      ruling
//!        → durable commit                          transaction
//!        → signature                               reply
//! ```

pub(crate) mod background;
mod copies;
pub(crate) mod documents;
pub(crate) mod evaluation;
mod hello;
mod intake;
pub(crate) mod judgement;
mod lapses;
mod ping;
mod reply;
mod ruling;
pub(crate) mod session_input;
mod step;
mod transaction;
mod unrecorded;
mod wait;

use std::sync::Arc;
use std::time::{Duration, Instant};

use acs_core::json::{self, ParseError};
use acs_core::wire::{ErrorCode, Method, RpcError, Transport};
use serde_json::Value;
use tokio::sync::SemaphorePermit;

use self::intake::Request;
pub(crate) use self::intake::{Body, Signed, Step};
use self::lapses::Refused;
use self::reply::Success;
pub(crate) use self::transaction::Deadlines;
pub(crate) use self::unrecorded::UNRECORDED_CAUSES;
use crate::guardian::Parts;

/// Work on a larger message would hold up every other session on its thread.
const INLINE_BYTES: usize = 32 << 10;

/// What a transport is to send back.
pub(crate) struct Answered {
    pub(crate) bytes: Vec<u8>,
    /// Whether the message held a fresh request that a known key had signed.
    pub(crate) was_authentic: bool,
}

impl Answered {
    fn for_stranger(bytes: Vec<u8>) -> Self {
        Self { bytes, was_authentic: false }
    }
}

pub(crate) async fn answer(
    parts: &Arc<Parts>,
    message: Vec<u8>,
    transports: &'static [Transport],
) -> Answered {
    let received = Instant::now();
    if message.len() > parts.settings.limits.message_bytes {
        return Answered::for_stranger(too_large(parts));
    }
    if message.len() <= INLINE_BYTES {
        return answer_message(parts, message, transports, received, None).await;
    }
    let parts = Arc::clone(parts);
    let work = Box::pin(async move { answer_large(&parts, message, transports, received).await });
    background::drive(work).await.unwrap_or_else(|| {
        let stopped = RpcError::new(ErrorCode::Internal, "internal", "the Guardian stopped");
        Answered::for_stranger(reply::unaddressed(stopped))
    })
}

/// The answer to a message past the size limit, which a transport gives without reading it.
pub(crate) fn too_large(parts: &Parts) -> Vec<u8> {
    refusal(
        parts,
        "message_too_large",
        format!("the message is larger than {} bytes", parts.settings.limits.message_bytes),
    )
}

/// The answer to bytes in which no request can be found.
pub(crate) fn refusal(parts: &Parts, reason: &str, message: String) -> Vec<u8> {
    unreadable(parts, RpcError::new(ErrorCode::InvalidRequest, reason, message))
}

fn unreadable(parts: &Parts, error: RpcError) -> Vec<u8> {
    parts.metrics.refused(&error);
    reply::unaddressed(error)
}

/// Parsed, `[[[1]]]` is over a hundred times its size, so the limits on bytes do not bound memory.
async fn answer_large(
    parts: &Arc<Parts>,
    message: Vec<u8>,
    transports: &[Transport],
    received: Instant,
) -> Answered {
    let limit = parts.settings.limits.values();
    let fitting = |values: usize| u32::try_from(values).ok().filter(|&values| values <= limit);
    let values =
        fitting(json::most_values(&message)).or_else(|| fitting(json::count_values(&message)));
    let Some(values) = values else {
        let message = format!("the message holds more than {limit} JSON values");
        return Answered::for_stranger(refusal(parts, "message_too_large", message));
    };
    let room = parts.unproven_values.acquire_many(values).await.ok();
    answer_message(parts, message, transports, received, room).await
}

/// `room` is held until the message has been authenticated or answered.
async fn answer_message(
    parts: &Arc<Parts>,
    message: Vec<u8>,
    transports: &[Transport],
    received: Instant,
    mut room: Option<SemaphorePermit<'_>>,
) -> Answered {
    let limits = &parts.settings.limits;
    let parsed = json::parse(&message, limits.depth);
    drop(message);
    match parsed {
        Err(error @ ParseError::TooDeep(_)) => {
            Answered::for_stranger(refusal(parts, "message_too_deep", error.to_string()))
        }
        Err(error) => {
            let error = RpcError::new(ErrorCode::Parse, "parse_error", error.to_string());
            Answered::for_stranger(unreadable(parts, error))
        }
        Ok(Value::Array(members)) if members.is_empty() || members.len() > limits.batch_members => {
            let message = format!("a batch has from 1 to {} members", limits.batch_members);
            Answered::for_stranger(refusal(parts, "batch_size", message))
        }
        Ok(Value::Array(members)) => {
            let (mut answers, mut was_authentic) = (Vec::with_capacity(members.len()), false);
            for member in members {
                let answer = answer_request(
                    parts,
                    member,
                    transports,
                    Instant::now(),
                    Duration::ZERO,
                    &mut room,
                );
                let answered = Box::pin(answer).await;
                was_authentic |= answered.was_authentic;
                answers.push(answered.bytes);
            }
            let bytes = [b"[", answers.join(&b',').as_slice(), b"]"].concat();
            Answered { bytes, was_authentic }
        }
        Ok(request) => {
            let longest_wait = wait::longest(transports);
            answer_request(parts, request, transports, received, longest_wait, &mut room).await
        }
    }
}

async fn answer_request(
    parts: &Arc<Parts>,
    envelope: Value,
    transports: &[Transport],
    received: Instant,
    longest_wait: Duration,
    room: &mut Option<SemaphorePermit<'_>>,
) -> Answered {
    let (reply, request) = intake::read(parts, envelope, received);
    let was_authentic = matches!(request, Ok(Request::Step(_)));
    if was_authentic {
        *room = None;
    }
    let (outcome, terms) = match request {
        Ok(Request::Ping(answer)) => return Answered::for_stranger(reply.send_pong(answer)),
        Err(error) => (Err(error), None),
        Ok(Request::Step(step)) if step.method == Method::Hello => {
            (Box::pin(hello::greet(parts, &step, transports)).await, step.terms.get().cloned())
        }
        Ok(Request::Step(step)) if step.method == Method::Await => {
            let answer =
                Box::pin(wait::answer(parts, &step, longest_wait)).await.map(Success::Other);
            (answer.inspect_err(|error| Refused::step(&step).with_error(parts, error)), None)
        }
        Ok(Request::Step(step)) => (step::decide(parts, &step).await, step.terms.get().cloned()),
    };
    if let Err(error) = &outcome {
        parts.metrics.refused(error);
    }
    let terms = match terms {
        Some(terms) => Some(terms),
        None => reply.look_up_terms(parts).await,
    };
    Answered { bytes: reply.send(outcome, terms.as_deref()).await, was_authentic }
}
