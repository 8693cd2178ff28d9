//! What an agent is known to be made of. No host lists it all, so the list grows with use.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Call, Host, Model, Places, Setting, settings};

/// Each part under its id.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Parts(pub(crate) BTreeMap<String, Part>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Part {
    Model { name: String, provider: Option<String>, context_window: Option<u64> },
    Server { name: String },
    Tool { name: String, server: Option<String> },
    Skill { name: String, description: String, location: String, digest: String },
}

impl Part {
    /// The MCP servers in the host's settings.
    pub(crate) fn configured(host: &Host, places: &Places) -> Vec<Self> {
        let (files, member) = host.server_lists;
        let lists = files.iter().filter_map(|&file| {
            settings::read(&places.find(&host.own_folder, file)?)?.get(member)?.as_object().cloned()
        });
        let is_on = |(_, server): &(String, serde_json::Value)| {
            server.get("enabled").is_none_or(|enabled| enabled != false)
        };
        lists.flatten().filter(is_on).map(|(name, _)| Self::Server { name }).collect()
    }

    pub(crate) fn in_setting(setting: &Setting) -> impl Iterator<Item = Self> {
        let model = setting.model.clone().map(|Model { name, provider, context_window }| {
            Self::Model { name, provider, context_window }
        });
        model.into_iter().chain(setting.servers.iter().cloned().map(|name| Self::Server { name }))
    }

    pub(crate) fn in_call(call: &Call) -> impl Iterator<Item = Self> {
        let server = call.mcp_parts().map(|(server, _)| server.to_owned());
        let tool = Self::Tool { name: call.tool.clone(), server: server.clone() };
        server.map(|name| Self::Server { name }).into_iter().chain([tool])
    }

    fn id(&self) -> String {
        match self {
            Self::Model { name, .. } => format!("model:{name}"),
            Self::Server { name } => format!("mcp_server:{name}"),
            Self::Tool { name, .. } => format!("tool:{name}"),
            Self::Skill { name, .. } => format!("skill:{name}"),
        }
    }
}

impl Parts {
    /// The list with `parts` in it, unless they all are already.
    pub(crate) fn with(&self, parts: impl IntoIterator<Item = Part>) -> Option<Self> {
        let listed = parts.into_iter().map(|part| (part.id(), part));
        let new = Vec::from_iter(listed.filter(|(id, part)| self.0.get(id) != Some(part)));
        (!new.is_empty()).then(|| Self(self.0.clone().into_iter().chain(new).collect()))
    }
}
