//! The `x-mcp-header` annotations of a tool's schema, which an HTTP client must check.

use std::collections::HashSet;

use reqwest::header::HeaderName;
use serde_json::Value;

use crate::mcp::message::Message;

pub(super) const ANNOTATION: &str = "x-mcp-header";

/// Takes out of a listing the tools that cannot be called over HTTP. A client on stdio would not
/// know to.
pub(super) fn drop_unsound_tools(listing: &mut Message) {
    let Some(mut tools) = listing.at("/result/tools").as_array().cloned() else { return };
    tools.retain(|tool| {
        let is_sound = are_sound(&tool["inputSchema"], true, &mut HashSet::new());
        if !is_sound {
            let name = tool["name"].as_str().unwrap_or_default();
            tracing::warn!("the tool {name:?} is left out, as its `{ANNOTATION}` is not valid");
        }
        is_sound
    });
    listing.set("/result/tools", tools.into());
}

/// `is_property` says that only `properties` lead here. `taken` has the headers seen so far.
fn are_sound(schema: &Value, is_property: bool, taken: &mut HashSet<String>) -> bool {
    match schema {
        Value::Array(items) => items.iter().all(|item| are_sound(item, false, taken)),
        Value::Object(members) => members.iter().all(|(key, value)| match (key.as_str(), value) {
            (ANNOTATION, _) => {
                let header = value.as_str().and_then(|name| HeaderName::try_from(name).ok());
                is_property
                    && !matches!(schema["type"].as_str(), Some("number" | "object" | "array"))
                    && header.is_some_and(|header| taken.insert(header.to_string()))
            }
            ("properties", Value::Object(properties)) => {
                properties.values().all(|property| are_sound(property, is_property, taken))
            }
            // These hold data, and no schema.
            ("const" | "default" | "enum" | "examples", _) => true,
            _ => are_sound(value, false, taken),
        }),
        _ => true,
    }
}
