//! Validating messages against the schemas of the wire types.

use std::collections::HashMap;

use acs_core::schema;
use acs_core::wire::{ClientHello, ErrorCode, HookKind, Ping, Request, RpcError};
use jsonschema::Validator;
use serde_json::Value;

pub(crate) struct Validators {
    envelope: Validator,
    pub(crate) hello: Validator,
    pub(crate) ping: Validator,
    pub(crate) hooks: HashMap<HookKind, Validator>,
}

impl Validators {
    pub(crate) fn compile() -> Result<Self, String> {
        let hooks = HookKind::ALL.iter().map(|&kind| Ok((kind, compile(schema::of_hook(kind))?)));
        Ok(Self {
            envelope: compile(schema::of::<Request>())?,
            hello: compile(schema::of::<ClientHello>())?,
            ping: compile(schema::of::<Ping>())?,
            hooks: hooks.collect::<Result<_, String>>()?,
        })
    }

    /// A malformed signature is left for verification to refuse, with its own code.
    pub(crate) fn check_envelope(&self, envelope: &Value) -> Result<(), RpcError> {
        if self.envelope.is_valid(envelope) {
            return Ok(());
        }
        let mut errors = self.envelope.iter_errors(envelope);
        match errors.find(|error| !error.instance_path().as_str().starts_with("/params/signature"))
        {
            Some(error) => Err(invalid(
                ErrorCode::InvalidRequest,
                error.instance_path().as_str(),
                error.masked(),
            )),
            None => Ok(()),
        }
    }
}

pub(crate) fn compile(schema: Value) -> Result<Validator, String> {
    let options = jsonschema::options().should_validate_formats(true);
    options.build(&schema).map_err(|error| error.to_string())
}

/// Validates a payload and then reads it.
pub(crate) fn read_payload<T, E: std::fmt::Display>(
    validator: Option<&Validator>,
    payload: &Value,
    read: impl FnOnce() -> Result<T, E>,
) -> Result<T, RpcError> {
    check_payload(validator, payload)?;
    read().map_err(|error| invalid(ErrorCode::InvalidParams, "/params/payload", error))
}

pub(crate) fn check_payload(
    validator: Option<&Validator>,
    payload: &Value,
) -> Result<(), RpcError> {
    // Looking for the error costs more than learning that there is none.
    if let Some(validator) = validator.filter(|validator| !validator.is_valid(payload))
        && let Err(error) = validator.validate(payload)
    {
        let path = format!("/params/payload{}", error.instance_path());
        return Err(invalid(ErrorCode::InvalidParams, &path, error.masked()));
    }
    Ok(())
}

/// `fault` must not quote the value, which may be a secret or megabytes long.
pub(crate) fn invalid(code: ErrorCode, path: &str, fault: impl std::fmt::Display) -> RpcError {
    let reason =
        if code == ErrorCode::InvalidParams { "invalid_payload" } else { "invalid_envelope" };
    let place = if path.is_empty() { "the request" } else { path };
    RpcError::new(code, reason, format!("{place:.300}: {:.500}", fault.to_string()))
        .with("path", format!("{path:.300}").into())
}
