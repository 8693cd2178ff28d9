//! The profile's demand that all data is labelled.

use acs_core::wire::{HookKind, Method};
use serde_json::Value;

use super::{Item, items};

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
