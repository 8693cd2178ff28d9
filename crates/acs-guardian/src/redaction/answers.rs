//! What a user has typed into an MCP server's form. It is for that server alone, and no pattern
//! knows a PIN or an address.

use acs_core::wire::Method;
use serde_json::Value;

const MARKER: &str = "[ACS-REDACTED:answer]";

/// Whether a step's `params` may hold any.
pub(super) fn may_be_in(method: &Method, params: &Value) -> bool {
    let Method::Mcp(method) = method else { return false };
    let later = || params.get("payload")?.get("params")?.get("inputResponses");
    method.inner() == "elicitation/create" || later().is_some()
}

/// Takes the values out, and keeps the user's choice and the names of the fields.
pub(super) fn withhold(params: &mut Value) {
    params.pointer_mut("/payload/result").into_iter().for_each(withhold_one);
    let later = params.pointer_mut("/payload/params/inputResponses").and_then(Value::as_object_mut);
    later.into_iter().flat_map(|answers| answers.values_mut()).for_each(withhold_one);
}

fn withhold_one(answer: &mut Value) {
    let is_users = answer.get("action").is_some();
    match answer.get_mut("content").filter(|_| is_users) {
        Some(Value::Object(fields)) => fields.values_mut().for_each(|value| *value = MARKER.into()),
        Some(malformed) => *malformed = MARKER.into(),
        None => {}
    }
}
