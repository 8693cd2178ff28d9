//! CycloneDX 1.6, as JSON.

use acs_core::wire::{ComponentType, DigestAlgorithm};
use cyclonedx_bom::models::bom::BomReference;
use cyclonedx_bom::models::component::{Classification, Component, Components};
use cyclonedx_bom::models::composition::{AggregateType, Composition, Compositions};
use cyclonedx_bom::models::dependency::{Dependencies, Dependency};
use cyclonedx_bom::models::hash::{Hash, HashAlgorithm, HashValue, Hashes};
use cyclonedx_bom::models::organization::OrganizationalEntity;
use cyclonedx_bom::models::property::{Properties, Property};
use cyclonedx_bom::models::service::{Service, Services};
use cyclonedx_bom::models::tool::Tools;
use cyclonedx_bom::prelude::{Bom, DateTime, Metadata, NormalizedString, SpecVersion, Uri};

use super::item::{Artifact, Item, in_uri};
use super::{Export, Software};
use crate::ExportError;

const MAX_VERSION_CHARS: usize = 1024;

impl Export<'_> {
    /// A CycloneDX 1.6 document, in JSON. Each component's id is its `bom-ref`.
    pub fn cyclonedx(&self) -> Result<String, ExportError> {
        use ComponentType::*;

        let hash = self.inventory.hash();
        let mut agent = Item::agent(self.inventory, hash);
        let agent_ref = self.unused(format!("{}-agent", agent.id));
        // A component is large, and a growing list would move each several times.
        let mut components = Vec::with_capacity(self.inventory.components().count());
        let (mut services, mut compositions) = (Vec::new(), Vec::new());
        let (mut dependencies, mut capabilities) = (Vec::new(), Vec::new());
        for item in self.items() {
            match item.kind {
                Some(McpServer | A2aPeer | KnowledgeSource) => services.push(service(&item)),
                Some(Model) => {
                    components.push(component(&item, Classification::MachineLearningModel))
                }
                Some(MemoryStore) => components.push(component(&item, Classification::Data)),
                Some(Tool) | None => components.push(component(&item, Classification::Application)),
                Some(Skill) => {
                    components.push(component(&item, Classification::Application));
                    let id = self.unused(format!("{}-composition", item.id));
                    compositions.push(composition(&id, &item));
                }
                // A composition can have no properties, and nothing can depend on one.
                Some(AgentCapability) => {
                    compositions.push(composition(item.id, &item));
                    let prefix = format!("acs:capability:{}:", in_uri(item.id));
                    capabilities.extend(properties(&item, &prefix).0);
                    agent.parts.remove(item.id);
                    continue;
                }
            }
            dependencies.push(dependency(item.id, &item));
        }
        dependencies.push(dependency(&agent_ref, &agent));

        let has_compositions = !compositions.is_empty();
        let tools = Components(self.generators().map(generator).collect());
        let metadata = Metadata {
            timestamp: Some(DateTime::try_from(self.created()).map_err(ExportError::new)?),
            tools: Some(Tools::Object { services: None, components: Some(tools) }),
            component: Some(Component {
                bom_ref: Some(agent_ref),
                ..component(&agent, Classification::Application)
            }),
            properties: Some(Properties(capabilities)),
            ..Metadata::default()
        };
        let bom = Bom {
            serial_number: Some(self.serial(hash).into()),
            metadata: Some(metadata),
            components: Some(Components(components)),
            services: Some(Services(services)),
            dependencies: Some(Dependencies(dependencies)),
            compositions: Some(Compositions(compositions)),
            ..Bom::default()
        };
        let mut json = Vec::new();
        bom.output_as_json(&mut json, SpecVersion::V1_6).map_err(ExportError::new)?;
        let json = String::from_utf8(json).map_err(ExportError::new)?;
        // cyclonedx-bom 0.9 misspells this member of a composition. Nothing else can match, since
        // a quote within a string is escaped.
        Ok(if has_compositions { json.replace(r#""bomRef":"#, r#""bom-ref":"#) } else { json }
            + "\n")
    }
}

fn component(item: &Item<'_>, class: Classification) -> Component {
    Component {
        version: version(item.version),
        supplier: item.provider.map(OrganizationalEntity::new),
        description: item.description.map(NormalizedString::new),
        hashes: item.artifact.as_ref().map(hashes),
        properties: Some(properties(item, "acs:")),
        ..Component::new(class, item.name, "", Some(item.id.to_owned()))
    }
}

fn service(item: &Item<'_>) -> Service {
    Service {
        version: version(item.version),
        provider: item.provider.map(OrganizationalEntity::new),
        endpoints: item.endpoint.map(|endpoint| vec![Uri::new(endpoint)]),
        properties: Some(properties(item, "acs:")),
        ..Service::new(item.name, Some(item.id.to_owned()))
    }
}

fn generator(software: Software<'_>) -> Component {
    Component {
        version: version(software.version),
        ..Component::new(Classification::Application, software.name, "", None)
    }
}

fn composition(id: &str, item: &Item<'_>) -> Composition {
    Composition {
        bom_ref: Some(BomReference::new(id)),
        // The agent's list is its own claim, which nobody has checked for completeness.
        aggregate: AggregateType::Unknown,
        assemblies: Some(item.parts.iter().map(BomReference::new).collect()),
        dependencies: None,
        vulnerabilities: None,
        signature: None,
    }
}

fn dependency(id: &str, item: &Item<'_>) -> Dependency {
    Dependency {
        dependency_ref: id.to_owned(),
        dependencies: item.parts.iter().map(|&part| part.to_owned()).collect(),
        provides: Vec::new(),
    }
}

fn hashes(artifact: &Artifact<'_>) -> Hashes {
    let alg = match artifact.algorithm {
        DigestAlgorithm::Sha256 => HashAlgorithm::SHA_256,
        DigestAlgorithm::Sha512 => HashAlgorithm::SHA_512,
    };
    Hashes(vec![Hash { alg, content: HashValue(artifact.hex.clone()) }])
}

fn properties(item: &Item<'_>, prefix: &str) -> Properties {
    let named =
        |(name, value): (&String, &String)| Property::new(name.replacen("acs:", prefix, 1), value);
    Properties(item.properties.iter().map(named).collect())
}

/// A version that is too long for the format stays a property.
fn version(version: Option<&str>) -> Option<NormalizedString> {
    version.filter(|text| text.chars().count() <= MAX_VERSION_CHARS).map(NormalizedString::new)
}
