//! `input.facts`: what a step does, worked out only as far as the policy reads it.

use acs_core::facts::Workspace;
use acs_core::json::member;
use acs_core::uri;
use acs_core::wire::{HookKind, Method, Object, WrappedMcp};
use acs_facts::secrets::{self, Certainty};
use acs_facts::{Analysis, Call, Catalogue, strings};
use serde_json::{Value, json};

use crate::{Components, Reads};

pub(crate) const MEMBERS: &[&str] =
    &["tool", "actions", "unparsed", "planted", "secrets", "redaction_marker", "components"];

pub(crate) fn gather(
    catalogue: &Catalogue,
    components: &Components,
    reads: &Reads,
    method: &Method,
    payload: &Value,
    workspace: &Workspace,
) -> Value {
    let wanted = |name| reads.includes(&["facts", name]);
    let mut facts = Object::with_capacity(MEMBERS.len());
    let mut add = |name: &str, value| facts.insert(name.to_owned(), value);
    let call = call_or_read_in(method, payload);
    if wanted("tool")
        && let Some(call) = &call
    {
        add("tool", json!(catalogue.describe(call)));
    }
    // Whatever the policy reads, the record must know which results hold secrets.
    let may_read_secret =
        || call.as_ref().is_some_and(|call| catalogue.may_read_secret(call, workspace));
    if wanted("actions") || wanted("unparsed") || wanted("planted") || may_read_secret() {
        let analysis = call.as_ref().map(|call| catalogue.analyse(call, workspace));
        let Analysis { actions, unparsed, mut planted } = analysis.unwrap_or_default();
        if *method == Method::Hook(HookKind::MemoryStore) && payload["operation"] != "delete" {
            planted = acs_facts::planted(&strings(payload).join("\n"));
        }
        add("actions", json!(actions));
        add("unparsed", json!(unparsed));
        add("planted", json!(planted));
    }
    if wanted("secrets") {
        add("secrets", json!(secrets::find(payload, Certainty::Sure)));
    }
    if wanted("redaction_marker") {
        let mut arguments = call.iter().flat_map(|call| &call.arguments);
        add("redaction_marker", arguments.any(|(_, value)| holds_marker(value)).into());
    }
    if let Some(lists) = components.as_fact().filter(|_| wanted("components")) {
        add("components", lists);
    }
    facts.into()
}

/// The tool call that a payload asks for, whether by hook or by wrapped MCP.
pub fn call_in<'a>(method: &Method, payload: &'a Value) -> Option<Call<'a>> {
    let members = |parent: &'a Value| {
        member(parent, "arguments").and_then(Value::as_object).into_iter().flatten()
    };
    match method {
        Method::Hook(HookKind::ToolCallRequest) => Some(Call {
            tool: member(member(payload, "tool")?, "name")?.as_str()?,
            arguments: members(payload)
                .filter_map(|(name, data)| Some((name.as_str(), member(data, "value")?)))
                .collect(),
            raw_command: member(payload, "raw_command").and_then(Value::as_str),
        }),
        Method::Mcp(method) if method.inner() == "tools/call" => {
            let params = payload.get("params")?;
            Some(Call {
                tool: params.get("name").and_then(Value::as_str).unwrap_or_default(),
                arguments: members(params).map(|(name, value)| (name.as_str(), value)).collect(),
                raw_command: None,
            })
        }
        _ => None,
    }
}

/// The same, or else the call by which a host would read the file that an MCP request asks for.
pub(crate) fn call_or_read_in<'a>(method: &Method, payload: &'a Value) -> Option<Call<'a>> {
    match method {
        Method::Mcp(method) if method.inner() == "resources/read" => {
            let uri = payload.get("params")?.get("uri")?;
            let text = uri.as_str()?;
            (uri::is_file(text) || uri::is_bare_path(text)).then(|| Call {
                tool: WrappedMcp::RESOURCE_READER,
                arguments: vec![("uri", uri)],
                raw_command: None,
            })
        }
        _ => call_in(method, payload),
    }
}

fn holds_marker(value: &Value) -> bool {
    match value {
        Value::String(text) => secrets::has_marker(text),
        Value::Array(items) => items.iter().any(holds_marker),
        Value::Object(members) => members.values().any(holds_marker),
        _ => false,
    }
}
