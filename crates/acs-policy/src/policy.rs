//! All of a Guardian's engines, and the tool catalogue that their facts come from.

use std::path::Path;
use std::time::Instant;

use acs_core::facts::Workspace;
use acs_core::wire::{Method, Object};
use acs_facts::Catalogue;
use serde_json::Value;

use crate::folder::Folder;
use crate::{Engine, EvaluationError, Finding, Input, LoadError, Reads, Rego, facts};

const PACK: [(&str, &str); 2] = [
    ("deletes.rego", include_str!("../pack/deletes.rego")),
    ("secrets.rego", include_str!("../pack/secrets.rego")),
];

/// The parts of `input` whose members are the same for every step.
const KNOWN_MEMBERS: [(&[&str], &[&str]); 4] = [
    (&[], &["method", "params", "facts", "session", "id", "jsonrpc"]),
    (
        &["params"],
        &[
            "payload",
            "metadata",
            "request_id",
            "timestamp",
            "acs_version",
            "tenant_id",
            "nonce",
            "signature",
        ],
    ),
    (&["facts"], facts::MEMBERS),
    (
        &["facts", "tool"],
        &[
            "name",
            "described",
            "effect",
            "third_party_output",
            "private_output",
            "destinations",
            "targets",
        ],
    ),
];

/// A Guardian's whole policy. Engines only add to each other: none can lift another's finding.
pub struct Policy {
    engines: Vec<Box<dyn Engine>>,
    reads: Reads,
    catalogue: Catalogue,
}

impl Policy {
    /// The `policy_id` under which verdicts cite the built-in pack.
    pub const PACK_ID: &str = "acs.pack";

    /// The built-in pack.
    pub fn with_pack() -> Result<Self, LoadError> {
        Self::without_pack().with_engine(Rego::compile(Self::PACK_ID, PACK, &Object::new())?)
    }

    /// A policy with no rules, which allows everything until some are added.
    pub fn without_pack() -> Self {
        Self { engines: Vec::new(), reads: Reads::default(), catalogue: Catalogue::default() }
    }

    /// Adds every `*.rego` and `data.json` under `folder`, and takes its `tools.toml` if it has one.
    pub fn with_folder(mut self, folder: &Path) -> Result<Self, LoadError> {
        let Folder { rego, data, tools } = Folder::read(folder)?;
        if let Some(tools) = tools {
            self = self.with_tools(&tools)?;
        }
        if rego.is_empty() {
            return Ok(self);
        }
        self.with_engine(Rego::compile(
            "acs",
            rego.iter().map(|(name, text)| (name.as_str(), text.as_str())),
            &data,
        )?)
    }

    /// Adds one Rego file, whose `name` appears in errors.
    pub fn with_rego(self, name: &str, text: &str) -> Result<Self, LoadError> {
        self.with_engine(Rego::compile("acs", [(name, text)], &Object::new())?)
    }

    /// Describes the deployment's own tools, in the format of `tools.toml`.
    pub fn with_tools(mut self, toml: &str) -> Result<Self, LoadError> {
        self.catalogue = Catalogue::with_toml(toml)
            .map_err(|error| LoadError::Invalid(format!("tools.toml: {error}")))?;
        Ok(self)
    }

    /// Adds an engine.
    pub fn with_engine(mut self, engine: impl Engine + 'static) -> Result<Self, LoadError> {
        KNOWN_MEMBERS
            .iter()
            .try_for_each(|(parent, members)| engine.reads().check(parent, members))?;
        self.reads.extend(engine.reads());
        self.engines.push(Box::new(engine));
        Ok(self)
    }

    /// Whether there are no rules at all.
    pub fn is_empty(&self) -> bool {
        self.engines.is_empty()
    }

    /// The parts of the input that any rule may look at.
    pub fn reads(&self) -> &Reads {
        &self.reads
    }

    /// What is known of tools.
    pub fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    /// `input.facts` for a step.
    pub fn facts(&self, method: &Method, payload: &Value, workspace: &Workspace) -> Value {
        facts::gather(&self.catalogue, &self.reads, method, payload, workspace)
    }

    /// Every rule that fires on `input`.
    pub fn evaluate(
        &self,
        input: &Input<'_>,
        deadline: Instant,
    ) -> Result<Vec<Finding>, EvaluationError> {
        let mut findings = Vec::new();
        for engine in &self.engines {
            findings.extend(engine.evaluate(input, deadline)?);
        }
        Ok(findings)
    }
}
