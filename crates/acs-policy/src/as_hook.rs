//! A wrapped MCP call or result, in the shape that it has when it comes by hook.
//!
//! Rules see both shapes, so that a rule for a tool holds whichever way the tool is reached.

use std::time::Instant;

use acs_core::wire::{
    ExitStatus, Method, MethodName, Modifications, Object, Payload as _, Tool, ToolCallRequest,
    ToolCallResult,
};
use serde_json::Value;

use crate::facts::call_or_read_in;
use crate::{Effect, Engine, EvaluationError, Finding, Input};

const ARGUMENTS: &str = "/params/arguments";
/// The tool of a result whose call the client did not see, or does not name.
const UNKNOWN_TOOL: &str = "unknown";
/// A method that is neither a hook's nor MCP's.
pub(crate) const NO_METHOD: &str = "x_none";

/// The request that a tool hook would have sent, if `wrapped` is a tool's call or result.
pub(crate) fn request(wrapped: &Value) -> Option<Value> {
    let name = method(wrapped).filter(|name| !name.starts_with("steps/"))?;
    let method = name.parse::<MethodName>().ok()?.method()?;
    let (Method::Mcp(inner), message) = (&method, payload(wrapped)?) else { return None };
    match call_or_read_in(&method, message) {
        Some(call) => {
            let arguments = call.arguments.into_iter().map(|(name, value)| (name, value.clone()));
            let call = ToolCallRequest::new(call.tool, arguments);
            reshaped(wrapped, call.method().as_str(), call.to_json())
        }
        None => {
            let notes = &message["x_proxy"];
            let place =
                output_in(inner.inner(), message).filter(|_| notes["sender"] != "client")?;
            let output = message.pointer(place)?;
            let has_failed = place.ends_with("/error") || output["isError"] == true;
            let status = if has_failed { ExitStatus::Failure } else { ExitStatus::Success };
            let tool = Tool::named(notes["tool"].as_str().unwrap_or(UNKNOWN_TOOL));
            let result = ToolCallResult::new(tool, None, status, output.clone());
            reshaped(wrapped, result.method().as_str(), result.to_json())
        }
    }
}

/// Where a tool's output is in a message. That of a task is within the task's state.
fn output_in(method: &str, message: &Value) -> Option<&'static str> {
    let places: &[&str] = match method {
        "tools/call" | "tasks/result" => &["/result", "/error"],
        "tasks/get" => &["/result/result", "/result/error", "/result", "/error"],
        "notifications/tasks" => &["/params/result", "/params/error"],
        _ => &[],
    };
    places.iter().copied().find(|place| message.pointer(place).is_some_and(|it| !it.is_null()))
}

/// The rules that exempt a wrapped step by its method: they hold for it under no method in
/// particular, and not under its own. One that holds only under a hook's method was written for
/// hooks, and exempts nothing.
pub(crate) fn exempting(
    engine: &(impl Engine + ?Sized),
    wrapped: &Input<'_>,
    by_hook: &Value,
    deadline: Instant,
) -> Result<Vec<String>, EvaluationError> {
    let payloads = [wrapped.request, by_hook].into_iter().filter_map(|it| payload(it)?.as_object());
    let both = Value::Object(payloads.flat_map(Object::clone).collect());
    let holding = |method: Option<&str>| -> Result<Vec<String>, EvaluationError> {
        let request = method.and_then(|method| reshaped(by_hook, method, both.clone()));
        let input = Input { request: &request.unwrap_or_default(), ..*wrapped };
        let fired = engine.evaluate(&input, &|_| false, deadline)?;
        Ok(fired.iter().filter_map(Finding::rule).map(str::to_owned).collect())
    };
    let compared = holding(Some(NO_METHOD)).and_then(|mut rules| {
        let under_its_own = holding(method(wrapped.request))?;
        rules.retain(|rule| !under_its_own.contains(rule));
        Ok(rules)
    });
    match compared {
        // No real step has both payloads, so a policy may well fail on this one.
        Err(EvaluationError::Failed(_)) => Ok(Vec::new()),
        compared => compared,
    }
}

/// Points the redactions that were written for a hook's payload at the wrapped message.
pub(crate) fn redirect(finding: &mut Finding, wrapped: &Value) {
    let Effect::Modify(Modifications::Edit { redactions, .. }) = &mut finding.effect else {
        return;
    };
    let Some(message) = payload(wrapped) else { return };
    let output = match method(wrapped).and_then(|name| name.parse::<MethodName>().ok()?.method()) {
        Some(Method::Mcp(method)) => output_in(method.inner(), message),
        _ => None,
    };
    for redaction in redactions.iter_mut().filter(|it| message.pointer(&it.path).is_none()) {
        let tokens: Vec<_> = redaction.path.split('/').skip(1).collect();
        let parts: &[&[&str]] = match (tokens.as_slice(), output) {
            (["outputs", "0", "value", rest @ ..], Some(output)) => &[&[output], rest],
            (["arguments", name, "value", rest @ ..], _) => &[&[ARGUMENTS, name], rest],
            (["arguments", name], _) => &[&[ARGUMENTS, name]],
            (bare, _) => &[&[ARGUMENTS], bare],
        };
        let path = parts.concat().join("/");
        if message.pointer(&path).is_some() {
            redaction.path = path;
        }
    }
}

fn method(request: &Value) -> Option<&str> {
    request.get("method")?.as_str()
}

fn payload(request: &Value) -> Option<&Value> {
    request.get("params")?.get("payload")
}

fn reshaped(request: &Value, method: &str, payload: Value) -> Option<Value> {
    let params = with(request.get("params")?, [("payload", payload)])?;
    with(request, [("method", method.into()), ("params", params)])
}

/// A copy of an object, which never copies the members that it replaces.
pub(crate) fn with<const N: usize>(object: &Value, replaced: [(&str, Value); N]) -> Option<Value> {
    let mut copy: Object = replaced.into_iter().map(|(name, value)| (name.into(), value)).collect();
    for (name, value) in object.as_object()? {
        copy.entry(name).or_insert_with(|| value.clone());
    }
    Some(copy.into())
}
