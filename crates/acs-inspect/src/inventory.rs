//! A checked inventory, and its way to and from the wire.

use std::collections::BTreeMap;

use acs_core::json::{canonical, quote_unsafe_integers};
use acs_core::wire::{Agbom, AgentDescriptor, Component, Hash, Timestamp, Version};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};

use crate::{Builder, Error, check};

/// The format has a version of its own, apart from the specification's.
const AGBOM_VERSION: Version = Version { major: 0, minor: 1, patch: 0 };

/// An agent and its components, checked. The order in which they were listed does not matter.
///
/// It serialises as an AgBOM document, and is checked again when it is read back.
#[derive(Clone, Debug, PartialEq)]
pub struct Inventory {
    pub(crate) agent: AgentDescriptor,
    pub(crate) components: BTreeMap<String, Component>,
}

impl Inventory {
    /// Starts an inventory for an agent, given by its id or its whole description.
    pub fn builder(agent: impl Into<AgentDescriptor>) -> Builder {
        Builder { agent: agent.into(), components: Vec::new() }
    }

    /// Checks components against their types and each other.
    pub fn new(
        agent: AgentDescriptor,
        listed: impl IntoIterator<Item = Component>,
    ) -> Result<Self, Error> {
        let mut components = BTreeMap::new();
        for mut component in listed {
            check::members(&component)?;
            // The hash must cover what is really sent, and a model's seed may not fit a double.
            let args = component.model_fields.iter_mut().flat_map(|model| &mut model.args);
            args.flat_map(|args| args.values_mut()).for_each(quote_unsafe_integers);
            if let Some(twin) = components.insert(component.id.clone(), component) {
                return Err(Error::DuplicateId(twin.id));
            }
        }
        check::references(&components)?;
        Ok(Self { agent, components })
    }

    /// Reads and checks an AgBOM document.
    ///
    /// This takes JSON because `agbom_hash` also covers members that [`Agbom`] does not know.
    pub fn from_json(document: &Value) -> Result<Self, Error> {
        let agbom = Agbom::deserialize(document)?;
        if agbom.agbom_version.major != AGBOM_VERSION.major {
            return Err(Error::UnsupportedVersion(agbom.agbom_version));
        }
        if let Some(claimed) = agbom.agbom_hash {
            let actual = hash_of(document.clone());
            if claimed != actual {
                return Err(Error::WrongHash { claimed, actual });
            }
        }
        Self::new(agbom.agent, agbom.components)
    }

    /// Whose inventory it is.
    pub fn agent(&self) -> &AgentDescriptor {
        &self.agent
    }

    /// The components, in order of id.
    pub fn components(&self) -> impl ExactSizeIterator<Item = &Component> {
        self.components.values()
    }

    /// The component with this id.
    pub fn get(&self, id: &str) -> Option<&Component> {
        self.components.get(id)
    }

    /// The components that `earlier` lacks, or has otherwise.
    pub fn new_since(&self, earlier: &Self) -> impl Iterator<Item = &Component> {
        self.components().filter(|component| earlier.get(&component.id) != Some(component))
    }

    /// A builder that starts from this inventory.
    pub fn edit(&self) -> Builder {
        Builder { agent: self.agent.clone(), components: self.components().cloned().collect() }
    }

    /// The document to send, with its `agbom_hash`.
    pub fn to_agbom(&self, generated_at: Option<Timestamp>) -> Agbom {
        let unhashed = self.unhashed(generated_at);
        Agbom { agbom_hash: Some(hash_of(json!(unhashed))), ..unhashed }
    }

    /// The `agbom_hash` of the undated document, so equal inventories have equal hashes.
    pub fn hash(&self) -> Hash {
        // One component at a time, since the whole as a JSON value takes twenty times its length.
        let outline =
            json!({"agbom_version": AGBOM_VERSION, "agent": self.agent, "components": []});
        let mut text = canonical(&outline);
        let closing = text.split_off(text.len() - "]}".len());
        for (index, component) in self.components().enumerate() {
            text.extend((index > 0).then_some(b','));
            text.extend(canonical(&json!(component)));
        }
        text.extend(closing);
        Hash::of(&text)
    }

    fn unhashed(&self, generated_at: Option<Timestamp>) -> Agbom {
        Agbom {
            agbom_version: AGBOM_VERSION,
            agent: self.agent.clone(),
            components: self.components().cloned().collect(),
            generated_at,
            agbom_hash: None,
        }
    }
}

impl Serialize for Inventory {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.unhashed(None).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Inventory {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_json(&Value::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

fn hash_of(mut document: Value) -> Hash {
    if let Some(members) = document.as_object_mut() {
        members.remove("agbom_hash");
    }
    Hash::of(&canonical(&document))
}
