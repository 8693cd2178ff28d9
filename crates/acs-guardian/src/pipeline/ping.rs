//! The liveness probe, which touches no state.

use acs_core::wire::{Answer, Decision, Id, Object, Ping, RpcError, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::guardian::Parts;
use crate::validation::read_payload;

pub(super) fn answer(parts: &Parts, request_id: Id, payload: &Value) -> Result<Value, RpcError> {
    let Ping { echo } =
        read_payload(Some(&*parts.validators.ping), payload, || Ping::deserialize(payload))?;
    let mut status = Object::new();
    status.insert("status".to_owned(), "ok".into());
    status.insert("server_timestamp".to_owned(), json!(Timestamp::from((parts.clock)())));
    status.extend(echo.map(|echo| ("echo".to_owned(), echo.into())));
    Ok(json!(Answer {
        payload: Some(status),
        ..Answer::new(request_id, Decision::Allow { reasoning: None }.into())
    }))
}
