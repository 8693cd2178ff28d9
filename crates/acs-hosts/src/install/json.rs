//! Editing JSON settings in place, so that their comments and layout stay.

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp};
use serde_json::Value;

use super::Launch;
use crate::{Host, settings};

pub(super) fn with(
    text: &str,
    host: &Host,
    entries: &[(&str, Value)],
    versioned: bool,
    switched_on: &[&str],
) -> Result<String, String> {
    let tree = settings::json_tree(if text.trim().is_empty() { "{}\n" } else { text })?;
    let top = tree.object_value_or_create().ok_or("it is not a JSON object")?;
    if versioned && top.get("version").is_none() {
        top.append("version", 1.into());
    }
    let hooks = top.object_value_or_create("hooks").ok_or("`hooks` is not an object")?;
    for event in hooks.properties() {
        if !entries.iter().any(|(name, _)| event.decoded_name().as_deref() == Some(name)) {
            clear(event, host);
        }
    }
    for (event, entry) in entries {
        let list = hooks.array_value_or_create(event);
        put(&list.ok_or_else(|| format!("`hooks.{event}` is not a list"))?, host, entry);
    }
    switched_on.iter().try_for_each(|pointer| switch_on(&top, pointer))?;
    Ok(tree.to_string())
}

pub(super) fn without(text: &str, host: &Host) -> Result<String, String> {
    let tree = settings::json_tree(text)?;
    if let Some(hooks) = tree.object_value().and_then(|top| top.get("hooks")) {
        let events = hooks.object_value().map(|all| all.properties());
        events.into_iter().flatten().for_each(|event| clear(event, host));
        remove_if_bare(hooks);
    }
    Ok(tree.to_string())
}

/// An entry that is there keeps its position, since Codex trusts each hook by that.
fn put(list: &CstArray, host: &Host, entry: &Value) {
    let mut own = own_entries(list, host).into_iter();
    match own.next() {
        Some(first) if first.to_serde_value().as_ref() == Some(entry) => {}
        Some(first) => drop(first.as_object().map(|first| first.replace_with(input(entry)))),
        None => drop(list.append(input(entry))),
    }
    own.for_each(CstNode::remove);
}

fn clear(event: CstObjectProp, host: &Host) {
    let own = event.array_value().map(|list| own_entries(&list, host)).unwrap_or_default();
    if !own.is_empty() {
        own.into_iter().for_each(CstNode::remove);
        remove_if_bare(event);
    }
}

/// The entries that are wholly ours. From one that is shared with others, our handlers are removed.
fn own_entries(list: &CstArray, host: &Host) -> Vec<CstNode> {
    let is_own = |handler: &CstNode| {
        handler.to_serde_value().is_some_and(|it| Launch::in_handler(&it, host).is_some())
    };
    let is_wholly_own = |entry: &CstNode| {
        let Some(handlers) = entry.as_object().and_then(|group| group.array_value("hooks")) else {
            return is_own(entry);
        };
        let (own, others): (Vec<_>, Vec<_>) = handlers.elements().into_iter().partition(is_own);
        if others.is_empty() {
            return !own.is_empty();
        }
        own.into_iter().for_each(CstNode::remove);
        false
    };
    list.elements().into_iter().filter(is_wholly_own).collect()
}

/// A comment within it would go with it.
fn remove_if_bare(member: CstObjectProp) {
    let text = member.value().map(|value| value.to_string()).unwrap_or_default();
    if matches!(String::from_iter(text.split_whitespace()).as_str(), "[]" | "{}") {
        member.remove();
    }
}

fn switch_on(top: &CstObject, pointer: &str) -> Result<(), String> {
    let (holders, name) = pointer.rsplit_once('/').unwrap_or_default();
    let holder = holders.split('/').skip(1).try_fold(top.clone(), |holder, name| {
        holder.object_value_or_create(name).ok_or_else(|| format!("`{name}` is not an object"))
    })?;
    if holder.get(name).is_none() {
        holder.append(name, true.into());
    }
    Ok(())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => CstInputValue::Object(
            members.iter().map(|(name, value)| (name.clone(), input(value))).collect(),
        ),
    }
}
