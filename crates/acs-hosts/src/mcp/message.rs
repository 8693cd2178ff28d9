//! One JSON-RPC message. Unless it is edited, it is relayed as it was written.

use acs_core::json::parse_repairing;
use serde_json::{Value, json};

use super::unreadable::Unreadable;

pub(super) const INVALID_REQUEST: i64 = -32600;
pub(super) const INTERNAL_ERROR: i64 = -32603;
/// Outside the range that JSON-RPC and MCP keep for themselves.
pub(super) const REFUSED: i64 = -31001;

/// The members that say what a message does.
const MEMBERS: [&str; 6] = ["jsonrpc", "id", "method", "params", "result", "error"];
const PARAMS: [&str; 3] = ["name", "arguments", "uri"];
const RESULT: [&str; 2] = ["tools", "inputRequests"];

#[derive(Clone)]
pub(super) struct Message {
    json: Value,
    written: Option<String>,
}

pub(super) type Incoming = Result<Message, Unreadable>;

impl Message {
    /// Refuses whatever the Guardian and the receiver might read in different ways.
    pub(super) fn parse(bytes: &[u8]) -> Incoming {
        Self::parse_strictly(bytes).map_err(|why| Unreadable::skim(why, bytes))
    }

    fn parse_strictly(bytes: &[u8]) -> Result<Self, String> {
        let text = str::from_utf8(bytes).map_err(|_| "the message is not UTF-8")?;
        let json = parse_repairing(text).map_err(|cause| cause.to_string())?;
        if !json.is_object() {
            return Err("the message is not one JSON object, and MCP has no batches".to_owned());
        }
        let message = Self { json, written: Some(on_one_line(text)) };
        let mut tools = message.at("/result/tools").as_array().into_iter().flatten();
        if [("", &MEMBERS[..]), ("/params", &PARAMS), ("/result", &RESULT)]
            .iter()
            .any(|(place, names)| has_look_alike(message.at(place), names))
            || tools.any(|tool| has_look_alike(tool, &["name"]))
        {
            return Err("the name of a member differs from one of MCP's only in case".to_owned());
        }
        if message.json.get("method").is_some_and(|method| !method.is_string()) {
            return Err("the method is not a string".to_owned());
        }
        let arguments = message.at("/params/arguments");
        let is_call = message.tool().is_some() && (arguments.is_object() || arguments.is_null());
        if message.method() == Some("tools/call") && !is_call {
            return Err("a call needs a name, and its arguments in an object".to_owned());
        }
        Ok(message)
    }

    pub(super) fn error(id: &Value, code: i64, text: &str) -> Self {
        json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": text}}).into()
    }

    pub(super) fn json(&self) -> &Value {
        &self.json
    }

    /// The value at a JSON Pointer through members that need no escape, or null.
    pub(super) fn at(&self, pointer: &str) -> &Value {
        pointer.split('/').skip(1).fold(&self.json, |value, name| &value[name])
    }

    pub(super) fn set(&mut self, pointer: &str, value: Value) {
        if let Some(slot) = self.json.pointer_mut(pointer).filter(|slot| **slot != value) {
            *slot = value;
            self.written = None;
        }
    }

    pub(super) fn is_edited(&self) -> bool {
        self.written.is_none()
    }

    /// A response has none.
    pub(super) fn method(&self) -> Option<&str> {
        self.json.get("method")?.as_str()
    }

    pub(super) fn id(&self) -> Option<&Value> {
        self.json.get("id").filter(|id| !id.is_null())
    }

    /// The id under which it awaits a response.
    pub(super) fn request_id(&self) -> Option<&Value> {
        self.method().and(self.id())
    }

    /// The tool that it calls.
    pub(super) fn tool(&self) -> Option<&str> {
        self.method().filter(|method| *method == "tools/call")?;
        self.at("/params/name").as_str()
    }

    /// The id by which the host's hooks know a call. Claude Code and Codex give one.
    pub(super) fn call_id(&self) -> Option<&str> {
        let meta = self.at("/params/_meta");
        meta.get("claudecode/toolUseId").or(meta.get("callId"))?.as_str()
    }

    /// Since 2026-07-28 every request names its revision.
    pub(super) fn revision(&self) -> Option<&str> {
        self.at("/params/_meta")["io.modelcontextprotocol/protocolVersion"].as_str()
    }

    /// On one line.
    pub(super) fn into_text(self) -> String {
        self.written.unwrap_or_else(|| self.json.to_string())
    }
}

impl From<Value> for Message {
    fn from(json: Value) -> Self {
        Self { json, written: None }
    }
}

pub(super) fn too_long(limit: usize) -> String {
    format!("the message is longer than {limit} bytes, which `--max-message-bytes` can raise")
}

/// In JSON a line break can only be white space, and a receiver would end the message there.
fn on_one_line(json: &str) -> String {
    let json = json.trim_start_matches('\u{feff}').trim();
    // A search for one character is many times quicker than one for either.
    match json.contains('\r') || json.contains('\n') {
        true => json.replace(['\r', '\n'], " "),
        false => json.to_owned(),
    }
}

/// Go's decoder matches names in any case, and would act on `Method` where we judged `method`.
fn has_look_alike(object: &Value, names: &[&str]) -> bool {
    let mut members = object.as_object().into_iter().flatten();
    members.any(|(member, _)| {
        let folded = (!member.is_ascii()).then(|| member.to_uppercase().to_lowercase());
        let folded = folded.as_ref().unwrap_or(member);
        names.iter().any(|name| name != member && name.eq_ignore_ascii_case(folded))
    })
}
