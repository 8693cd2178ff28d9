//! One step, and the verdict that it should get.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::time::Instant;

use acs_core::facts::Workspace;
use acs_core::wire::{Disposition, Method};
use serde_json::{Value, json};

use super::{Outcome, TIME_LIMIT};
use crate::{Components, Input, Policy, Question, Settings, conclude};

/// One command, call or step of a `[[case]]`.
#[derive(Clone, Debug)]
pub struct Case {
    /// Its file and line.
    pub location: String,
    /// Its command, call or method.
    pub name: String,
    pub(super) method: Method,
    pub(super) payload: Value,
    pub(super) session: Value,
    pub(super) workspace: Workspace,
    pub(super) components: Option<Components>,
    pub(super) verdict: Disposition,
    pub(super) rules: Option<BTreeSet<String>>,
}

impl Case {
    /// Calls `read` with what `policy` would see of the step.
    pub fn with_input<T>(&self, policy: &Policy, read: impl FnOnce(&Input<'_>) -> T) -> T {
        let request = json!({"method": self.method.as_str(), "params": {"payload": self.payload}});
        let facts = policy.facts_under(
            &self.settings(policy),
            &self.method,
            &self.payload,
            &self.workspace,
        );
        read(&Input { request: &request, facts: &facts, session: &self.session })
    }

    /// Judges the step by `policy`.
    pub fn run(&self, policy: &Policy) -> Outcome {
        let failure = self.check(policy).err();
        Outcome { location: self.location.clone(), name: self.name.clone(), failure }
    }

    fn settings<'a>(&self, policy: &'a Policy) -> Cow<'a, Settings> {
        let mut settings = Cow::Borrowed(policy.settings());
        if let Some(components) = &self.components {
            settings.to_mut().components = components.clone();
        }
        settings
    }

    fn check(&self, policy: &Policy) -> Result<(), String> {
        // An error would deny, but not for the reason that a case expects.
        let findings = self
            .with_input(policy, |input| {
                policy.evaluate_under(
                    &self.settings(policy),
                    input,
                    &self.workspace,
                    Instant::now() + TIME_LIMIT,
                )
            })
            .map_err(|error| error.to_string())?;
        let question =
            Question { method: &self.method, payload: &self.payload, client_modifies: true };
        let verdict = conclude(&question, findings);
        let disposition = verdict.disposition();
        let fired: BTreeSet<_> =
            verdict.policy_references.into_iter().filter_map(|cited| cited.rule_id).collect();
        if disposition == self.verdict && self.rules.as_ref().is_none_or(|rules| *rules == fired) {
            return Ok(());
        }
        let list = |rules: &BTreeSet<String>| {
            format!(" [{}]", Vec::from_iter(rules.iter().cloned()).join(", "))
        };
        let expected = self.rules.as_ref().map(list).unwrap_or_default();
        Err(format!("expected {}{expected}, got {disposition}{}", self.verdict, list(&fired)))
    }
}
