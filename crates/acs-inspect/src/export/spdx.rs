//! SPDX 3.0.1, as JSON-LD.

use std::collections::BTreeSet;

use acs_core::json::canonical_text;
use acs_core::wire::{ComponentType, DigestAlgorithm};
use serde_json::{Value, json};
use uuid::Uuid;

use super::item::{Artifact, Item, in_uri};
use super::{Export, THIS_CRATE};

const CONTEXT: &str = "https://spdx.org/rdf/3.0.1/spdx-context.jsonld";
const CREATION: &str = "_:creation";

impl Export<'_> {
    /// An SPDX 3.0.1 document, in JSON-LD with one element a line.
    pub fn spdx(&self) -> String {
        let hash = self.inventory.hash();
        let mut graph = Graph { serial: self.serial(hash), ids: Vec::new(), lines: Vec::new() };

        let agent = Item::agent(self.inventory, hash);
        let root = graph.add_item("agent", &agent, "dependsOn");
        let mut providers = BTreeSet::from_iter(agent.provider);
        for item in self.items() {
            graph.add_item("component", &item, "contains");
            providers.extend(item.provider);
        }
        for name in providers {
            graph.add("provider", name, json!({"type": "Organization", "name": name}));
        }

        let name = THIS_CRATE.name;
        let creator = graph.add("creator", name, json!({"type": "SoftwareAgent", "name": name}));
        let tools = Vec::from_iter(self.generators().enumerate().map(|(number, tool)| {
            let element = json!({"type": "Tool", "name": tool.name, "comment": tool.version});
            graph.add("generator", &number.to_string(), element)
        }));
        // The AI and dataset profiles ask for facts that an AgBOM lacks, so they are not claimed.
        let document = json!({
            "type": "SpdxDocument", "name": agent.name, "profileConformance": ["core", "software"],
            "rootElement": [root], "element": graph.ids,
        });
        graph.add("document", agent.id, document);
        graph.write(&json!({
            "type": "CreationInfo", "@id": CREATION, "specVersion": "3.0.1",
            "created": self.created(), "createdBy": [creator], "createdUsing": tools,
        }));
        format!("{{\"@context\":\"{CONTEXT}\",\"@graph\":[\n{}\n]}}\n", graph.lines.join(",\n"))
    }
}

/// Elements are written as they come, so that a large inventory is never one tree in memory.
struct Graph {
    serial: Uuid,
    ids: Vec<String>,
    lines: Vec<String>,
}

impl Graph {
    /// Adds an item and its relationship to its parts. Gives its IRI.
    fn add_item(&mut self, role: &str, item: &Item<'_>, relationship: &str) -> String {
        let id = self.add(role, item.id, self.element(item));
        if !item.parts.is_empty() {
            let to = Vec::from_iter(item.parts.iter().map(|part| self.iri("component", part)));
            let link = json!({"type": "Relationship", "relationshipType": relationship, "from": id, "to": to});
            self.add(relationship, item.id, link);
        }
        id
    }

    fn element(&self, item: &Item<'_>) -> Value {
        let (class, purpose) = match item.kind {
            Some(ComponentType::AgentCapability) => ("Bundle", None),
            Some(ComponentType::Model) => ("ai_AIPackage", Some("model")),
            Some(ComponentType::MemoryStore) => ("dataset_DatasetPackage", Some("data")),
            Some(ComponentType::KnowledgeSource) => ("software_Package", Some("data")),
            _ => ("software_Package", Some("application")),
        };
        // Only a package has a version and a supplier.
        let (version, provider) = (purpose.and(item.version), purpose.and(item.provider));
        let properties = Vec::from_iter(item.properties.iter().map(|(name, value)| {
            json!({"type": "extension_CdxPropertyEntry", "extension_cdxPropName": name, "extension_cdxPropValue": value})
        }));
        json!({
            "type": class,
            "name": item.name,
            "description": item.description,
            "software_primaryPurpose": purpose,
            "software_packageVersion": version,
            "suppliedBy": provider.map(|name| self.iri("provider", name)),
            "dataset_datasetType": (item.kind == Some(ComponentType::MemoryStore)).then_some(["noAssertion"]),
            "externalRef": item.endpoint.map(|uri| [json!({"type": "ExternalRef", "externalRefType": "other", "locator": [uri]})]),
            "verifiedUsing": item.artifact.as_ref().map(|artifact| [hash(artifact)]),
            "extension": [{"type": "extension_CdxPropertiesExtension", "extension_cdxProperty": properties}],
        })
    }

    /// Adds an element, without its null members. Gives its IRI.
    fn add(&mut self, role: &str, name: &str, mut element: Value) -> String {
        let id = self.iri(role, name);
        if let Some(members) = element.as_object_mut() {
            members.retain(|_, value| !value.is_null());
            members.insert("spdxId".to_owned(), id.as_str().into());
            members.insert("creationInfo".to_owned(), CREATION.into());
        }
        self.write(&element);
        self.ids.push(id.clone());
        id
    }

    fn write(&mut self, node: &Value) {
        self.lines.push(canonical_text(node));
    }

    fn iri(&self, role: &str, name: &str) -> String {
        format!("{}#{role}-{}", self.serial.urn(), in_uri(name))
    }
}

fn hash(artifact: &Artifact<'_>) -> Value {
    let algorithm = match artifact.algorithm {
        DigestAlgorithm::Sha256 => "sha256",
        DigestAlgorithm::Sha512 => "sha512",
    };
    json!({"type": "Hash", "algorithm": algorithm, "hashValue": artifact.hex})
}
