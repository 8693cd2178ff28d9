//! All of a Guardian's engines, and the tool catalogue that their facts come from.

use std::path::Path;
use std::time::Instant;

use acs_core::facts::{Level, Workspace};
use acs_core::wire::{Hash, Method, Object};
use acs_facts::Catalogue;
use serde_json::Value;

use crate::enforcement::Enforcement;
use crate::folder::{self, Folder};
use crate::input::KNOWN_MEMBERS;
use crate::{
    Engine, EvaluationError, Finding, Input, LoadError, Reads, Rego, Settings, Warning, as_hook,
    cedar, facts, pack,
};

/// A Guardian's whole policy. Engines only add to each other: none can lift another's finding.
pub struct Policy {
    engines: Vec<Box<dyn Engine>>,
    /// By the rules that are switched on.
    reads: Reads,
    /// By all rules, since a repository can switch one on for its own steps.
    may_read: Reads,
    reads_whole_input: bool,
    catalogue: Catalogue,
    /// Of the text of `tools.toml`.
    tools_hash: Option<Hash>,
    has_pack: bool,
    settings: Settings,
}

impl Policy {
    /// The `policy_id` under which verdicts cite the built-in pack.
    pub const PACK_ID: &str = "acs.pack";

    /// The built-in pack.
    pub fn with_pack() -> Result<Self, LoadError> {
        Self { has_pack: true, ..Self::without_pack() }.with_engine(Rego::compile(
            Self::PACK_ID,
            pack::FILES.iter().copied(),
            &Object::new(),
        )?)
    }

    /// A policy with no rules, which allows everything until some are added.
    pub fn without_pack() -> Self {
        Self {
            engines: Vec::new(),
            reads: Reads::default(),
            may_read: Reads::default(),
            reads_whole_input: false,
            catalogue: Catalogue::default(),
            tools_hash: None,
            has_pack: false,
            settings: Settings::default(),
        }
    }

    /// Adds every `*.rego`, `*.cedar` and `data.json` under `folder`, and takes its `tools.toml`.
    pub fn with_folder(mut self, folder: &Path) -> Result<Self, LoadError> {
        let Folder { rego, cedar, data, tools, .. } = Folder::read(folder)?;
        if let Some(tools) = tools {
            self = self.with_tools(&tools)?;
        }
        if !cedar.is_empty() {
            self = cedar::add(self, &cedar)?;
        }
        if rego.is_empty() {
            return Ok(self);
        }
        self.with_engine(Rego::compile("acs", folder::borrowed(&rego), &data)?)
    }

    /// Adds one Rego file, whose `name` appears in errors.
    pub fn with_rego(self, name: &str, text: &str) -> Result<Self, LoadError> {
        self.with_engine(Rego::compile("acs", [(name, text)], &Object::new())?)
    }

    /// Describes the deployment's own tools, in the format of `tools.toml`.
    pub fn with_tools(mut self, toml: &str) -> Result<Self, LoadError> {
        self.catalogue = Catalogue::with_toml(toml)
            .map_err(|error| LoadError::Invalid(format!("tools.toml: {error}")))?;
        self.catalogue.settings = self.settings.for_facts();
        self.tools_hash = Some(Hash::of(toml.as_bytes()));
        Ok(self)
    }

    /// Adds an engine.
    pub fn with_engine(mut self, engine: impl Engine + 'static) -> Result<Self, LoadError> {
        KNOWN_MEMBERS
            .iter()
            .try_for_each(|(parent, members)| engine.reads().check(parent, members))?;
        self.engines.push(Box::new(engine));
        Ok(self.with_reads_noted())
    }

    /// Replaces the default settings. The rules that they name must have been added.
    pub fn with_settings(mut self, settings: Settings) -> Result<Self, LoadError> {
        settings.check()?;
        self.check_rule_ids(settings.rule_ids())?;
        self.catalogue.settings = settings.for_facts();
        Ok(Self { settings, ..self }.with_reads_noted())
    }

    fn with_reads_noted(self) -> Self {
        let mut reads = Reads::default();
        if self.reads_whole_input {
            reads.add(&[], String::new);
        }
        let mut may_read = reads.clone();
        let is_off = |rule: &str| self.settings.level(rule, self.has_pack) == Some(Level::Off);
        for engine in &self.engines {
            reads.extend(&engine.reads_unless(&is_off));
            may_read.extend(engine.reads());
        }
        Self { reads, may_read, ..self }
    }

    /// Refuses an id that no rule has. Its setting would do nothing, in silence.
    pub fn check_rule_ids<'a>(
        &self,
        ids: impl IntoIterator<Item = &'a str>,
    ) -> Result<(), LoadError> {
        let Some(own) = self.rules() else { return Ok(()) };
        let others: Vec<_> = ids.into_iter().filter(|id| !own.contains(id)).collect();
        if others.is_empty() {
            return Ok(());
        }
        // The same settings must serve with the pack and without it.
        let pack = Self::with_pack()?;
        let known = [own, pack.rules().unwrap_or_default()].concat();
        let Some(unknown) = others.iter().find(|id| !known.contains(id)) else { return Ok(()) };
        let nearest = known.iter().min_by_key(|id| strsim::damerau_levenshtein(id, unknown));
        let advice = nearest.map(|id| format!("; the nearest is `{id}`")).unwrap_or_default();
        Err(LoadError::Invalid(format!("there is no rule `{}`{advice}", unknown.escape_debug())))
    }

    /// Has all of `input` worked out, and not only what the rules read, for a person to look at.
    #[must_use]
    pub fn with_whole_input(self) -> Self {
        Self { reads_whole_input: true, ..self }.with_reads_noted()
    }

    /// The ids of all rules, or `None` if some are only known once they fire.
    pub fn rules(&self) -> Option<Vec<&str>> {
        let ids: Option<Vec<_>> = self.engines.iter().map(|engine| engine.rules()).collect();
        Some(ids?.concat())
    }

    /// The ids of the rules of each engine that spells all of its own out.
    pub fn spelled_rules(&self) -> impl Iterator<Item = &str> {
        self.engines.iter().filter_map(|engine| engine.rules()).flatten()
    }

    /// The rules that will not do what they seem to, such as one that reads a field that its hook
    /// lacks.
    pub fn warnings(&self) -> Vec<Warning> {
        self.engines.iter().flat_map(|engine| engine.warnings()).collect()
    }

    /// What the operator has set.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Whether there are no rules at all.
    pub fn is_empty(&self) -> bool {
        self.engines.is_empty()
    }

    /// The same for policies with the same rules, tools and settings, wherever their files are.
    pub fn fingerprint(&self) -> Hash {
        let versions = Vec::from_iter(self.engines.iter().map(|engine| engine.version()));
        let settings = Settings { guard_paths: Vec::new(), ..self.settings.clone() };
        Hash::of(format!("{versions:?} {:?} {settings:?}", self.tools_hash).as_bytes())
    }

    /// The parts of the input that the rules may look at, of those that are switched on. Only these
    /// make a profile required.
    pub fn reads(&self) -> &Reads {
        &self.reads
    }

    /// Whether any rule may look at `input.<path>`, even one that only a repository switches on.
    pub fn may_read(&self, path: &[&str]) -> bool {
        self.may_read.includes(path)
    }

    /// What is known of tools.
    pub fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    /// `input.facts` for a step. It has `actions` if the policy reads them, or one may be a
    /// `secret.read`.
    pub fn facts(&self, method: &Method, payload: &Value, workspace: &Workspace) -> Value {
        self.facts_under(&self.settings, method, payload, workspace)
    }

    pub(crate) fn facts_under(
        &self,
        settings: &Settings,
        method: &Method,
        payload: &Value,
        workspace: &Workspace,
    ) -> Value {
        let Self { catalogue, may_read, .. } = self;
        facts::gather(catalogue, &settings.components, may_read, method, payload, workspace)
    }

    /// Every rule that fires on `input`, at its level. One that is excepted or observed is a note.
    pub fn evaluate(
        &self,
        input: &Input<'_>,
        workspace: &Workspace,
        deadline: Instant,
    ) -> Result<Vec<Finding>, EvaluationError> {
        self.evaluate_under(&self.settings, input, workspace, deadline)
    }

    pub(crate) fn evaluate_under(
        &self,
        settings: &Settings,
        input: &Input<'_>,
        workspace: &Workspace,
        deadline: Instant,
    ) -> Result<Vec<Finding>, EvaluationError> {
        let enforcement = Enforcement { settings, has_pack: self.has_pack, input, workspace };
        let is_off = |rule: &str| enforcement.is_off(rule);
        // The pack, which comes first, goes by facts that are the same in both shapes.
        let packs = usize::from(self.has_pack);
        let by_hook =
            (self.engines.len() > packs).then(|| as_hook::request(input.request)).flatten();
        let mut findings = Vec::new();
        for (index, engine) in self.engines.iter().enumerate() {
            let mut fired = engine.evaluate(input, &is_off, deadline)?;
            if let Some(request) = by_hook.as_ref().filter(|_| index >= packs) {
                let mut more = engine.evaluate(&Input { request, ..*input }, &is_off, deadline)?;
                more.retain(|finding| !fired.contains(finding));
                if !more.is_empty() {
                    let exempting = engine.exempting(input, request, deadline)?;
                    more.retain(|it| !exempting.iter().any(|rule| it.rule() == Some(rule)));
                }
                fired.extend(more);
                fired.iter_mut().for_each(|finding| as_hook::redirect(finding, input.request));
            }
            fired.into_iter().for_each(|finding| enforcement.add(finding, &mut findings));
        }
        Ok(findings)
    }
}
