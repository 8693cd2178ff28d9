//! Where a payload's labels go.

mod labeller;
mod validation;

use acs_core::json::pointer_token;
use acs_core::wire::{HookKind, Method, Origin, Provenance};
use serde::Deserialize as _;
use serde_json::Value;

pub use self::labeller::{Labeller, derived_from};
pub use self::validation::{Unlabelled, validate};

/// A piece of data in a payload, beside which its label goes.
pub(crate) struct Item<'a> {
    /// The payload's member that it is, or is in.
    pub(crate) member: &'static str,
    /// Its index or name within that.
    pub(crate) name: Option<String>,
    /// The channel that such data arrives on.
    pub(crate) origin: Origin,
    pub(crate) data: &'a Value,
}

/// The labels of a payload's data.
pub fn labels(method: &Method, payload: &Value) -> Vec<Provenance> {
    items(method, payload).iter().filter_map(Item::label).collect()
}

impl Item<'_> {
    pub(crate) fn label(&self) -> Option<Provenance> {
        Provenance::deserialize(self.data.get("provenance")?).ok()
    }

    pub(crate) fn value(&self) -> &Value {
        self.data.get("value").unwrap_or(&Value::Null)
    }

    fn pointer(&self) -> String {
        let escaped = |name: &String| format!("/{}", pointer_token(name));
        format!("/{}{}", self.member, self.name.as_ref().map(escaped).unwrap_or_default())
    }
}

pub(crate) fn is_of_whole_context(label: &Provenance) -> bool {
    label.origin == Origin::AgentGenerated
        && label.source_id.as_deref() == Some(Provenance::WHOLE_CONTEXT)
}

/// The tool, index or store that a payload's data comes from.
pub(crate) fn source_name(payload: &Value) -> Option<&str> {
    let name = |holder| payload.get(holder)?.get("name")?.as_str();
    ["tool", "source", "memory_store"].into_iter().find_map(name).filter(|name| !name.is_empty())
}

pub(crate) fn items<'a>(method: &Method, payload: &'a Value) -> Vec<Item<'a>> {
    use Origin::{AgentGenerated, Retrieved, ToolOutput, UserInput};
    let Method::Hook(hook) = method else { return Vec::new() };
    let members: &[_] = match hook {
        HookKind::UserMessage => &[("content", UserInput)],
        HookKind::AgentResponse | HookKind::MemoryStore => &[("content", AgentGenerated)],
        HookKind::KnowledgeRetrieval | HookKind::MemoryContextRetrieval => {
            &[("query", AgentGenerated), ("results", Retrieved)]
        }
        HookKind::ToolCallRequest => &[("arguments", AgentGenerated)],
        HookKind::ToolCallResult => &[("outputs", ToolOutput)],
        HookKind::PostCompact | HookKind::SubagentStop | HookKind::TurnEnd => {
            &[("summary", AgentGenerated)]
        }
        _ => &[],
    };
    let mut items = Vec::new();
    for &(member, origin) in members {
        let mut add = |name, data| items.push(Item { member, name, origin, data });
        match payload.get(member) {
            Some(Value::Array(all)) => {
                all.iter().enumerate().for_each(|(at, data)| add(Some(at.to_string()), data));
            }
            Some(Value::Object(all)) if member == "arguments" => {
                all.iter().for_each(|(name, data)| add(Some(name.clone()), data));
            }
            Some(data) if data.is_object() => add(None, data),
            _ => {}
        }
    }
    items
}
