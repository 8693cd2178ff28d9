//! The standard's own schemas.

use std::collections::HashMap;

use acs_core::wire::{HookKind, Method};
use anyhow::{Context as _, Result, anyhow};
use jsonschema::{Retrieve, Uri, Validator};
use serde_json::{Value, json};

use crate::places;

#[derive(Clone)]
pub struct Official {
    /// What every schema's `$id` begins with.
    base: String,
    by_id: HashMap<String, Value>,
}

impl Official {
    pub fn load() -> Result<Self> {
        let mut by_id = HashMap::new();
        for path in places::files(&places::shared("acs-standard/schemas")?, ".json")? {
            let schema = places::read_json(&path)?;
            by_id.insert(schema["$id"].as_str().context("a schema has no $id")?.to_owned(), schema);
        }
        let base = by_id
            .keys()
            .find_map(|id| id.strip_suffix("handshake.json"))
            .context("there is no handshake.json")?
            .to_owned();
        Ok(Self { base, by_id })
    }

    pub fn has(&self, path: &str) -> bool {
        self.by_id.contains_key(&format!("{}{path}", self.base))
    }

    /// The validator for a path within the folder, which may have a fragment.
    pub fn validator(&self, path: &str) -> Result<Validator> {
        let schema = json!({"$ref": format!("{}{path}", self.base)});
        Ok(jsonschema::options()
            .should_validate_formats(true)
            .with_retriever(self.clone())
            .build(&schema)?)
    }

    /// The schema that `reference`, found in the file `from`, points at, and the file that holds it.
    pub fn resolve(&self, from: &str, reference: &str) -> Result<(String, &Value)> {
        let (file, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let mut path: Vec<_> = from.split('/').collect();
        if !file.is_empty() {
            path.pop();
            for part in file.split('/') {
                if part == ".." {
                    path.pop();
                } else {
                    path.push(part);
                }
            }
        }
        let file = path.join("/");
        let schema = self
            .by_id
            .get(&format!("{}{file}", self.base))
            .and_then(|schema| schema.pointer(pointer));
        Ok((file, schema.with_context(|| format!("{reference} in {from} leads nowhere"))?))
    }
}

impl Retrieve for Official {
    fn retrieve(
        &self,
        uri: &Uri<String>,
    ) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        Ok(self
            .by_id
            .get(uri.as_str())
            .ok_or_else(|| format!("{uri} is not among the schemas"))?
            .clone())
    }
}

/// The path of a hook's payload schema.
pub fn hook_path(kind: HookKind) -> String {
    let name = Method::Hook(kind).as_str().replace("steps/", "");
    let dashed: String = name
        .chars()
        .flat_map(|c| c.is_uppercase().then_some('-').into_iter().chain(c.to_lowercase()))
        .collect();
    format!("hooks/{dashed}.json")
}

pub fn validate(validator: &Validator, value: &Value) -> Result<()> {
    validator
        .validate(value)
        .map_err(|error| anyhow!("{}: {error}\nin {value}", error.instance_path()))
}
