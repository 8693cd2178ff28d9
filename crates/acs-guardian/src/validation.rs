//! Validating messages against the schemas of the wire types.

use std::collections::HashMap;
use std::sync::LazyLock;

use acs_core::schema;
use acs_core::wire::{ClientHello, ErrorCode, HookKind, Ping, Request, RpcError};
use jsonschema::Validator;
use serde_json::Value;

/// Each is compiled when it is first used, since a command uses few of them or none.
pub(crate) struct Validators {
    envelope: Lazy,
    pub(crate) hello: Lazy,
    pub(crate) ping: Lazy,
    hooks: HashMap<HookKind, Lazy>,
}

type Lazy = LazyLock<Validator, Box<dyn FnOnce() -> Validator + Send>>;

impl Validators {
    pub(crate) fn new() -> Self {
        let hooks = HookKind::ALL.iter().map(|&kind| (kind, lazy(move || schema::of_hook(kind))));
        Self {
            envelope: lazy(schema::of::<Request>),
            hello: lazy(schema::of::<ClientHello>),
            ping: lazy(schema::of::<Ping>),
            hooks: hooks.collect(),
        }
    }

    pub(crate) fn of_hook(&self, kind: HookKind) -> Option<&Validator> {
        self.hooks.get(&kind).map(LazyLock::force)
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

#[expect(clippy::expect_used, reason = "no input reaches a schema, and a test compiles them all")]
fn lazy(schema: impl FnOnce() -> Value + Send + 'static) -> Lazy {
    Lazy::new(Box::new(move || compile(schema()).expect("a built-in schema is valid")))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_schema_compiles_and_refuses_what_is_no_object() {
        let Validators { envelope, hello, ping, hooks } = Validators::new();
        for validator in hooks.into_values().chain([envelope, hello, ping]) {
            assert!(!validator.is_valid(&Value::from(1)));
        }
    }
}
