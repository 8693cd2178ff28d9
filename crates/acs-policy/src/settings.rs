//! What an operator can change without writing a rule.

use std::collections::BTreeMap;

use acs_core::facts::Level;
use serde::Deserialize;

use crate::{Components, Exception, LoadError, host_pattern};

/// The `[policy]` table of `acs.toml`. It holds for every engine's rules alike.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Records what each rule would have done, and enforces none. A policy that fails still denies.
    pub observe_only: bool,
    /// The hosts that may be sent local data, and whose scripts may be run.
    pub trusted_hosts: Vec<String>,
    /// The branches whose history is shared.
    pub protected_branches: Vec<String>,
    /// The paths that the agent may not change: absolute, from `~`, or from the project's root.
    pub protected_paths: Vec<String>,
    /// The Guardian's own files and folders. Whoever starts it knows them, so no file sets them.
    #[serde(skip)]
    pub guard_paths: Vec<String>,
    /// The models, MCP servers and tools that may be used.
    pub components: Components,
    /// Levels by rule id, in place of what each rule says itself.
    pub rules: BTreeMap<String, Level>,
    /// The cases in which a rule is only recorded.
    pub exceptions: Vec<Exception>,
}

impl Settings {
    pub(crate) fn for_facts(&self) -> acs_facts::Settings {
        acs_facts::Settings {
            trusted_hosts: self.trusted_hosts.clone(),
            protected_branches: self.protected_branches.clone(),
            protected_paths: self.protected_paths.clone(),
            guard_paths: self.guard_paths.clone(),
        }
    }

    /// Refuses what could never match.
    pub(crate) fn check(&self) -> Result<(), LoadError> {
        self.trusted_hosts
            .iter()
            .try_for_each(|host| host_pattern::check("trusted_hosts", host))?;
        self.exceptions.iter().try_for_each(Exception::check)
    }

    /// The level that is set for a rule, or that the pack's rule of this id has without one.
    pub(crate) fn level(&self, rule: &str, has_pack: bool) -> Option<Level> {
        let is_off_by_default = || match rule {
            "unknown_tool" | "component_swapped" => true,
            "fides" | "camel" | "aarm" | "rule_of_two" => true,
            "component_banned" => !self.components.bans_any(),
            "component_not_allowed" => !self.components.allows_only_some(),
            "model_unnamed" => self.components.allowed_models.is_none(),
            _ => false,
        };
        self.rules.get(rule).copied().or((has_pack && is_off_by_default()).then_some(Level::Off))
    }

    /// The ids of the rules that have a level or an exception.
    pub(crate) fn rule_ids(&self) -> impl Iterator<Item = &str> {
        let excepted = self.exceptions.iter().map(|exception| &exception.rule);
        self.rules.keys().chain(excepted).map(String::as_str)
    }
}

impl Default for Settings {
    fn default() -> Self {
        let acs_facts::Settings { trusted_hosts, protected_branches, protected_paths, guard_paths } =
            acs_facts::Settings::default();
        Self {
            observe_only: false,
            trusted_hosts,
            protected_branches,
            protected_paths,
            guard_paths,
            components: Components::default(),
            rules: BTreeMap::new(),
            exceptions: Vec::new(),
        }
    }
}
