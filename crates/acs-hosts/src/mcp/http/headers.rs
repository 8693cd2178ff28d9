//! The headers that pass the proxy, and those that must agree with the body.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use reqwest::header::{CONNECTION, HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use super::annotations::ANNOTATION;
use crate::mcp::message::Message;

pub(super) const SESSION: &str = "mcp-session-id";
pub(super) const REVISION: &str = "mcp-protocol-version";
pub(super) const LAST_EVENT: &str = "last-event-id";
pub(super) const METHOD: &str = "mcp-method";
const NAME: &str = "mcp-name";
const PARAM: &str = "mcp-param-";
/// A server's schema can ask for any number, and a full `HeaderMap` panics.
const MAX_HEADERS: usize = 1024;
/// What stands before and after a value in base64.
const ENCODED: (&str, &str) = ("=?base64?", "?=");

/// These describe one connection, or a body that the proxy writes anew.
const OF_ONE_HOP: [&str; 14] = [
    "accept-encoding",
    "alt-svc",
    "connection",
    "content-encoding",
    "content-length",
    "content-type",
    "expect",
    "host",
    "keep-alive",
    "proxy-authorization",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

pub(super) fn end_to_end(headers: &HeaderMap) -> HeaderMap {
    let named = headers.get_all(CONNECTION).into_iter().filter_map(|value| value.to_str().ok());
    let named: Vec<_> = named.flat_map(|names| names.split(',')).map(str::trim).collect();
    keeping(headers, |name| {
        !OF_ONE_HOP.iter().chain(&named).any(|other| other.eq_ignore_ascii_case(name))
    })
}

/// The headers of the conversation, without those of one request.
pub(super) fn of_conversation(headers: &HeaderMap) -> HeaderMap {
    keeping(headers, |name| {
        ![METHOD, NAME, LAST_EVENT, "accept"].contains(&name) && !name.starts_with(PARAM)
    })
}

/// Whether some header repeats an argument.
pub(super) fn has_arguments(headers: &HeaderMap) -> bool {
    headers.keys().any(|name| name.as_str().starts_with(PARAM))
}

/// The header that says something other than the body, by which a gateway might route. `tool` is
/// the called tool's definition.
pub(super) fn contradiction(
    headers: &HeaderMap,
    message: &Message,
    tool: Option<&Value>,
) -> Option<String> {
    let mut said = HeaderMap::new();
    repeat(&mut said, message, tool);
    let differs = |(header, said): &(&HeaderName, &HeaderValue)| {
        let said = decode(said).unwrap_or_default();
        // A whole number may be written with a fraction.
        let is_same = |value: String| value == said || value.strip_suffix(".0") == Some(&said);
        headers.get_all(*header).into_iter().any(|value| !decode(value).is_some_and(is_same))
    };
    said.iter().find(differs).map(|(header, _)| header.to_string())
}

/// Repeats a request in its headers, as 2026-07-28 requires. `tool` is the called tool's definition.
pub(super) fn mirror(headers: &mut HeaderMap, request: &Message, tool: Option<&Value>) {
    let Some(revision) = request.revision() else { return };
    *headers = keeping(headers, |name| !name.starts_with(PARAM));
    set(headers, REVISION, revision);
    repeat(headers, request, tool);
}

fn repeat(headers: &mut HeaderMap, request: &Message, tool: Option<&Value>) {
    for (header, text) in [(METHOD, request.method()), (NAME, name(request))] {
        text.into_iter().for_each(|text| set(headers, header, text));
    }
    if let Some(schema) = tool.and_then(|tool| tool.get("inputSchema")) {
        mirror_argument(headers, schema, request.at("/params/arguments"));
    }
}

fn mirror_argument(headers: &mut HeaderMap, schema: &Value, value: &Value) {
    let header = schema.get(ANNOTATION).and_then(Value::as_str).map(|it| format!("{PARAM}{it}"));
    match (value, header) {
        (Value::Object(members), _) => {
            for (name, value) in members {
                if let Some(schema) = schema.get("properties").and_then(|all| all.get(name)) {
                    mirror_argument(headers, schema, value);
                }
            }
        }
        (Value::String(text), Some(header)) => set(headers, &header, text),
        (Value::Number(_) | Value::Bool(_), Some(header)) => {
            set(headers, &header, &value.to_string())
        }
        _ => {}
    }
}

fn name(request: &Message) -> Option<&str> {
    let place = match request.method()? {
        "tools/call" | "prompts/get" => "/params/name",
        "resources/read" => "/params/uri",
        "tasks/get" | "tasks/update" | "tasks/cancel" => "/params/taskId",
        _ => return None,
    };
    request.at(place).as_str()
}

fn set(headers: &mut HeaderMap, name: &str, text: &str) {
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && text.trim() == text
        && base64_in(text).is_none();
    let encoded = || format!("{}{}{}", ENCODED.0, STANDARD.encode(text), ENCODED.1);
    let value = if is_plain { text.to_owned() } else { encoded() };
    if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value))
        && headers.len() < MAX_HEADERS
    {
        headers.insert(name, value);
    }
}

fn decode(value: &HeaderValue) -> Option<String> {
    let text = value.to_str().ok()?;
    match base64_in(text) {
        Some(encoded) => String::from_utf8(STANDARD.decode(encoded).ok()?).ok(),
        None => Some(text.to_owned()),
    }
}

fn base64_in(text: &str) -> Option<&str> {
    text.strip_prefix(ENCODED.0)?.strip_suffix(ENCODED.1)
}

fn keeping(headers: &HeaderMap, is_kept: impl Fn(&str) -> bool) -> HeaderMap {
    let kept = headers.iter().filter(|(name, _)| is_kept(name.as_str()));
    kept.map(|(name, value)| (name.clone(), value.clone())).collect()
}
