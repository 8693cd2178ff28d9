//! A wrapped MCP call or result, in the shape that it has when it comes by hook.
//!
//! Rules see both shapes, so that a rule for a tool holds whichever way the tool is reached.

use acs_core::wire::{
    ExitStatus, Method, MethodName, Modifications, Object, Payload as _, Tool, ToolCallRequest,
    ToolCallResult,
};
use serde_json::Value;

use crate::{Effect, Finding, call_in};

/// The request that a tool hook would have sent, if `wrapped` is a tool's call or result.
pub(crate) fn request(wrapped: &Value) -> Option<Value> {
    let name = wrapped.get("method")?.as_str().filter(|name| !name.starts_with("steps/"))?;
    let method = name.parse::<MethodName>().ok()?.method()?;
    let message = payload(wrapped).filter(|_| matches!(method, Method::Mcp(_)))?;
    let (method, payload) = match call_in(&method, message) {
        Some(call) => {
            let arguments = call.arguments.into_iter().map(|(name, value)| (name, value.clone()));
            let call = ToolCallRequest::new(call.tool, arguments);
            (call.method(), call.to_json())
        }
        None => {
            let tool = Tool::named(message.pointer("/x_proxy/tool")?.as_str()?);
            let output = message.get("result").or(message.get("error"))?;
            let has_failed = message.get("error").is_some() || output["isError"] == true;
            let status = if has_failed { ExitStatus::Failure } else { ExitStatus::Success };
            let result = ToolCallResult::new(tool, None, status, output.clone());
            (result.method(), result.to_json())
        }
    };
    let params = with(wrapped.get("params")?, [("payload", payload)])?;
    with(wrapped, [("method", method.as_str().into()), ("params", params)])
}

/// Points the redactions that were written for a hook's payload at the wrapped message.
pub(crate) fn redirect(finding: &mut Finding, wrapped: &Value) {
    let Effect::Modify(Modifications::Edit { redactions, .. }) = &mut finding.effect else {
        return;
    };
    let Some(message) = payload(wrapped) else { return };
    for redaction in redactions.iter_mut().filter(|it| message.pointer(&it.path).is_none()) {
        let tokens: Vec<_> = redaction.path.split('/').skip(1).collect();
        let places: &[&[&[&str]]] = match tokens.as_slice() {
            ["outputs", "0", "value", rest @ ..] => &[&[&["result"], rest], &[&["error"], rest]],
            ["arguments", name, "value", rest @ ..] => &[&[&["params", "arguments", name], rest]],
            ["arguments", name] => &[&[&["params", "arguments", name]]],
            bare => &[&[&["params", "arguments"], bare]],
        };
        let mut paths = places.iter().map(|parts| format!("/{}", parts.concat().join("/")));
        if let Some(path) = paths.find(|path| message.pointer(path).is_some()) {
            redaction.path = path;
        }
    }
}

fn payload(request: &Value) -> Option<&Value> {
    request.get("params")?.get("payload")
}

/// A copy of an object, which never copies the members that it replaces.
fn with<const N: usize>(object: &Value, replaced: [(&str, Value); N]) -> Option<Value> {
    let mut copy: Object = replaced.into_iter().map(|(name, value)| (name.into(), value)).collect();
    for (name, value) in object.as_object()? {
        copy.entry(name).or_insert_with(|| value.clone());
    }
    Some(copy.into())
}
