//! The models, MCP servers and tools that agents may and may not use.

use serde::Deserialize;
use serde_json::{Value, json};

/// The `[policy.components]` table. An entry is `NAME` or `NAME@VERSION`, in which case does not
/// matter and `*` is any text.
///
/// Setting any list makes the inspect profile required.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Components {
    /// If set, no other model may be used.
    pub allowed_models: Option<Vec<String>>,
    /// If set, no other MCP server may be used.
    pub allowed_mcp_servers: Option<Vec<String>>,
    /// If set, no other tool may be used.
    pub allowed_tools: Option<Vec<String>>,
    /// Models that may not be used, even if they are allowed above.
    pub banned_models: Vec<String>,
    /// The same for MCP servers.
    pub banned_mcp_servers: Vec<String>,
    /// The same for tools.
    pub banned_tools: Vec<String>,
}

impl Components {
    pub(crate) fn allows_only_some(&self) -> bool {
        self.allowed().next().is_some()
    }

    pub(crate) fn bans_any(&self) -> bool {
        self.banned().next().is_some()
    }

    /// `input.facts.components`: under `allowed` and `banned`, regular expressions by type.
    pub(crate) fn as_fact(&self) -> Option<Value> {
        let as_member = |(kind, list): (&'static str, &Vec<String>)| {
            (kind, Value::from_iter(list.iter().map(|entry| as_regex(entry))))
        };
        (self.allows_only_some() || self.bans_any()).then(|| {
            json!({
                "allowed": Value::from_iter(self.allowed().map(as_member)),
                "banned": Value::from_iter(self.banned().map(as_member)),
            })
        })
    }

    fn allowed(&self) -> impl Iterator<Item = (&'static str, &Vec<String>)> {
        let lists = [&self.allowed_models, &self.allowed_mcp_servers, &self.allowed_tools];
        TYPES.into_iter().zip(lists).filter_map(|(kind, list)| Some((kind, list.as_ref()?)))
    }

    fn banned(&self) -> impl Iterator<Item = (&'static str, &Vec<String>)> {
        let lists = [&self.banned_models, &self.banned_mcp_servers, &self.banned_tools];
        TYPES.into_iter().zip(lists).filter(|(_, list)| !list.is_empty())
    }
}

const TYPES: [&str; 3] = ["model", "mcp_server", "tool"];

fn as_regex(entry: &str) -> String {
    format!("(?is)^{}$", Vec::from_iter(entry.split('*').map(regex::escape)).join(".*"))
}
