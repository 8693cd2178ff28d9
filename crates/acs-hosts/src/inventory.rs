//! The inspect profile: an agent's parts as its inventory.

use acs_client::profiles::inspect::Inventory;
use acs_client::{Config, Refusal};
use acs_core::wire::{
    AgentDescriptor, Component, ComponentType, McpServerFields, ModelFields, Origin, Provenance,
    SkillArtifact, SkillComposition, SkillFields, ToolFields,
};

use crate::hook::Client;
use crate::parts::{Part, Parts};
use crate::skills;

/// For what the standard requires and no host tells its hooks.
const UNKNOWN: &str = "unknown";
const NOWHERE: &str = "urn:x-acs:unknown";

/// The settings of a session that starts with `parts`.
pub(crate) fn declare(config: Config, parts: &Parts) -> Config {
    match of(&config, parts) {
        Some(inventory) => config.with_inventory(inventory),
        None => config.without_inventory(),
    }
}

/// Guards a change of the session's inventory to `parts`.
pub(crate) fn tell(client: &mut Client, config: &Config, parts: &Parts) -> Result<(), Refusal> {
    of(config, parts).map_or(Ok(()), |inventory| client.set_inventory(inventory))
}

/// Each component is whole by construction, and each reference is to one of them.
fn of(config: &Config, parts: &Parts) -> Option<Inventory> {
    let agent =
        AgentDescriptor { name: config.platform.clone(), ..config.agent_id.as_str().into() };
    let host = config.platform.as_deref().unwrap_or(UNKNOWN);
    Inventory::new(agent, parts.0.iter().map(|(id, part)| component(id, part, parts, host))).ok()
}

fn component(id: &str, part: &Part, all: &Parts, host: &str) -> Component {
    let named = |kind, name: &str| Component {
        name: Some(name.to_owned()),
        version: Some(UNKNOWN.to_owned()),
        registration_provenance: Some(Provenance {
            provenance_id: id.to_owned(),
            origin: Origin::System,
            source_id: Some(host.to_owned()),
            derived_from: None,
        }),
        ..Component::new(id, kind)
    };
    match part {
        Part::Model { name, provider, context_window } => Component {
            provider: Some(provider.as_deref().unwrap_or(UNKNOWN).to_owned()),
            endpoint: Some(NOWHERE.to_owned()),
            model_fields: Some(ModelFields {
                context_window: context_window.unwrap_or_default(),
                args: None,
            }),
            ..named(ComponentType::Model, name)
        },
        Part::Server { name } => {
            let is_its = |(_, part): &(&String, &Part)| matches!(part, Part::Tool { server: Some(server), .. } if server == name);
            let tools = all.0.iter().filter(is_its).map(|(id, _)| id.clone()).collect();
            Component {
                endpoint: Some(NOWHERE.to_owned()),
                mcp_server_fields: Some(McpServerFields { tools }),
                ..named(ComponentType::McpServer, name)
            }
        }
        Part::Tool { name, server } => Component {
            provider: Some(server.as_deref().unwrap_or(host).to_owned()),
            tool_fields: Some(ToolFields { capability: UNKNOWN.to_owned() }),
            ..named(ComponentType::Tool, name)
        },
        Part::Skill { name, description, location, digest } => Component {
            skill_fields: Some(SkillFields {
                description: description.clone(),
                definition: SkillArtifact {
                    location: location.clone(),
                    digest: skills::sha256(digest),
                },
                declared_capabilities: None,
                composition: SkillComposition::default(),
            }),
            ..named(ComponentType::Skill, name)
        },
    }
}
