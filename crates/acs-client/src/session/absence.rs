//! Which replies send a client to another Guardian.
//!
//! They are not verified for this. Whoever could forge one could as well break the connection.

use super::exchange::envelope_of;
use crate::transport::{Reply, TransportError};

const STORE_FAILURE: &str = "store_failure";

/// Whether no Guardian was there, or one without its store that gave no verdict, so that another may
/// be asked. Any other answer or refusal is final.
pub fn is_absence(reply: &Result<Reply, TransportError>) -> bool {
    let may_be_outage = !matches!(reply, Ok(Reply { status: None | Some(..500), .. }));
    (may_be_outage && envelope_of(reply.clone()).is_err_and(|failure| failure.is_outage))
        || has_store_failure_at("/error/data/reason", reply)
}

/// Whether later steps should go to another Guardian. A deny for a failing store stands, and yet
/// another may reach the store.
pub fn is_reason_to_move(reply: &Result<Reply, TransportError>) -> bool {
    is_absence(reply) || has_store_failure_at("/result/reason_codes/0", reply)
}

fn has_store_failure_at(pointer: &str, reply: &Result<Reply, TransportError>) -> bool {
    let text = reply.as_ref().ok().and_then(|reply| str::from_utf8(&reply.body).ok());
    // The search spares nearly every reply a second parse.
    text.is_some_and(|text| text.contains(STORE_FAILURE))
        && envelope_of(reply.clone())
            .is_ok_and(|envelope| envelope.pointer(pointer).is_some_and(|it| it == STORE_FAILURE))
}
