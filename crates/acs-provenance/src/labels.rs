//! Where a payload's labels go: the profile's strict validation, and attaching them by channel.

use acs_core::wire::{HookKind, Method, Origin, Provenance};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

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

/// A payload lacks a label. In a session with the profile, all data has one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it has no `{label}`, which the provenance profile needs on all data")]
#[non_exhaustive]
pub struct Unlabelled {
    /// The JSON Pointer of the data, from the payload's root.
    pub path: String,
    /// The member that is missing there.
    pub label: &'static str,
}

/// Refuses a payload unless all of its data is labelled. It must fit the core's schema already.
pub fn validate(method: &Method, payload: &Value) -> Result<(), Unlabelled> {
    // The standard leaves this one label optional.
    let is_optional = |item: &Item<'_>| {
        item.member == "query" && *method == Method::Hook(HookKind::MemoryContextRetrieval)
    };
    let is_missing = |item: &Item<'_>| item.data.get("provenance").is_none() && !is_optional(item);
    if let Some(item) = items(method, payload).into_iter().find(is_missing) {
        return Err(Unlabelled { path: item.pointer(), label: "provenance" });
    }
    let lists: &[_] = match method {
        Method::AgbomSnapshot => &[("/agbom/components", "")],
        Method::AgbomChanged => {
            &[("/full_snapshot/components", ""), ("/diff/added", ""), ("/diff/changed", "/after")]
        }
        _ => &[],
    };
    let label = "registration_provenance";
    for (list, within) in lists {
        let mut listed = payload.pointer(list).and_then(Value::as_array).into_iter().flatten();
        if let Some(at) = listed.position(|it| it.pointer(&format!("{within}/{label}")).is_none()) {
            return Err(Unlabelled { path: format!("{list}/{at}{within}"), label });
        }
    }
    Ok(())
}

/// The labels of a payload's data.
pub fn labels(method: &Method, payload: &Value) -> Vec<Provenance> {
    items(method, payload).iter().filter_map(Item::label).collect()
}

/// A label for something that the model made from just these labels' data.
///
/// Its id is empty, for a [`Labeller`] to fill in.
pub fn derived_from(ids: impl IntoIterator<Item = impl Into<String>>) -> Provenance {
    Provenance {
        provenance_id: String::new(),
        origin: Origin::AgentGenerated,
        source_id: None,
        derived_from: Some(ids.into_iter().map(Into::into).collect()),
    }
}

/// Labels one session's payloads by their channels.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Labeller {
    /// Labels whose lineages together cover everything so far. It stays short, because each label
    /// for the whole context takes the place of those that it derives from.
    context: Vec<String>,
}

impl Labeller {
    /// Labels whatever in the payload of the step `step` has no label, and gives all their ids.
    ///
    /// What the model wrote derives from its whole context, and is marked with
    /// [`Provenance::WHOLE_CONTEXT`].
    pub fn label(&mut self, method: &Method, payload: &mut Value, step: &str) -> Vec<String> {
        let mut made = Vec::new();
        for (number, item) in items(method, payload).iter().enumerate() {
            let mut label = item.label().unwrap_or_else(|| self.by_channel(item, payload));
            if label.provenance_id.is_empty() {
                label.provenance_id = format!("{step}#{number}");
            }
            if is_of_whole_context(&label) {
                label.derived_from = Some(std::mem::take(&mut self.context));
            }
            self.context.push(label.provenance_id.clone());
            made.push((item.pointer(), label));
        }
        let attach = |(pointer, label): (String, Provenance)| {
            let data = payload.pointer_mut(&pointer)?.as_object_mut()?;
            data.insert("provenance".to_owned(), json!(label));
            Some(label.provenance_id)
        };
        made.into_iter().filter_map(attach).collect()
    }

    fn by_channel(&self, item: &Item<'_>, payload: &Value) -> Provenance {
        let source = match item.origin {
            Origin::AgentGenerated => Some(Provenance::WHOLE_CONTEXT),
            _ => source_name(payload),
        };
        Provenance {
            provenance_id: String::new(),
            origin: item.origin,
            source_id: source.map(str::to_owned),
            derived_from: None,
        }
    }
}

impl Item<'_> {
    pub(crate) fn label(&self) -> Option<Provenance> {
        Provenance::deserialize(self.data.get("provenance")?).ok()
    }

    pub(crate) fn value(&self) -> &Value {
        self.data.get("value").unwrap_or(&Value::Null)
    }

    fn pointer(&self) -> String {
        let escaped = |name: &String| format!("/{}", name.replace('~', "~0").replace('/', "~1"));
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
