//! The agent or one of its components, as every format sees it.

use std::collections::{BTreeMap, BTreeSet};

use acs_core::json::canonical_text;
use acs_core::wire::{Component, ComponentType, DigestAlgorithm, Hash};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use serde_json::{Value, json};

use crate::Inventory;
use crate::check::references_of;

pub(super) struct Item<'a> {
    pub id: &'a str,
    /// The agent has none.
    pub kind: Option<ComponentType>,
    /// Every format requires a name, so the id stands in for a missing one.
    pub name: &'a str,
    pub version: Option<&'a str>,
    pub provider: Option<&'a str>,
    pub endpoint: Option<&'a str>,
    pub description: Option<&'a str>,
    pub artifact: Option<Artifact<'a>>,
    /// The ids of what it is built from.
    pub parts: BTreeSet<&'a str>,
    /// All its members, by names such as `acs:tool:capability`, so that no format loses any.
    pub properties: BTreeMap<String, String>,
}

/// A skill's artifact.
pub(super) struct Artifact<'a> {
    pub location: &'a str,
    pub algorithm: DigestAlgorithm,
    pub hex: String,
}

impl<'a> Item<'a> {
    pub(super) fn agent(inventory: &'a Inventory, hash: Hash) -> Self {
        let agent = inventory.agent();
        let mut properties = BTreeMap::from([("acs:agbom_hash".to_owned(), hash.to_string())]);
        flatten("acs".to_owned(), json!(agent), &mut properties);
        Self {
            id: &agent.agent_id,
            kind: None,
            name: agent.name.as_ref().unwrap_or(&agent.agent_id),
            version: agent.version.as_deref(),
            provider: agent.vendor.as_deref(),
            endpoint: None,
            description: agent.description.as_deref(),
            artifact: None,
            parts: inventory.components().map(|component| component.id.as_str()).collect(),
            properties,
        }
    }

    pub(super) fn of(component: &'a Component) -> Self {
        let mut properties = BTreeMap::new();
        flatten("acs".to_owned(), json!(component), &mut properties);
        let skill = component.skill_fields.as_ref().map(|skill| skill.description.as_str());
        let capability = component.agent_capability_fields.as_ref();
        Self {
            id: &component.id,
            kind: Some(component.kind),
            name: component.name.as_ref().unwrap_or(&component.id),
            version: component.version.as_deref(),
            provider: component.provider.as_deref(),
            endpoint: component.endpoint.as_deref(),
            description: skill.or(capability.map(|capability| capability.description.as_str())),
            artifact: Artifact::of(component),
            parts: references_of(component).map(|(_, id)| id).collect(),
            properties,
        }
    }
}

impl<'a> Artifact<'a> {
    /// The standard takes any string for a digest and the formats only hex, so others stay properties.
    fn of(component: &'a Component) -> Option<Self> {
        let definition = &component.skill_fields.as_ref()?.definition;
        let (algorithm, value) = (definition.digest.algorithm, &definition.digest.value);
        let digits = match algorithm {
            DigestAlgorithm::Sha256 => 64,
            DigestAlgorithm::Sha512 => 128,
        };
        (value.len() == digits && value.bytes().all(|byte| byte.is_ascii_hexdigit()))
            .then(|| Self { location: &definition.location, algorithm, hex: value.to_lowercase() })
    }
}

/// `text` as part of a URI.
pub(super) fn in_uri(text: &str) -> PercentEncode<'_> {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b':');
    utf8_percent_encode(text, RESERVED)
}

fn flatten(name: String, value: Value, properties: &mut BTreeMap<String, String>) {
    match value {
        // The agent chooses the names within a model's settings, so they stay inside a value.
        Value::Object(members) if name != "acs:model:args" => {
            for (member, value) in members {
                let member = member.trim_start_matches("registration_").trim_end_matches("_fields");
                flatten(format!("{name}:{member}"), value, properties);
            }
        }
        Value::String(text) => drop(properties.insert(name, text)),
        other => drop(properties.insert(name, canonical_text(&other))),
    }
}
