//! One `forbid`: what it applies to, what it reads, and what comes of it.

use acs_core::wire::{Object, PolicyReference};
use cedar_policy::{ActionConstraint, Effect, Policy, PrincipalConstraint, ResourceConstraint};
use serde_json::Value;

use super::schema::{SCHEMA, Step};
use super::usage::Usage;
use crate::outline::Outline;
use crate::{Finding, Reads, member};

/// The annotations that hold JSON. `@approver` may, and the others hold plain text.
const JSON_ANNOTATIONS: [&str; 10] = [
    "cited_provenance_ids",
    "intent_extension",
    "options",
    "parameter_overrides",
    "policy_data",
    "reason_codes",
    "redactions",
    "required_context",
    "resolution_timeout_ms",
    "timeout_seconds",
];

pub(super) struct Rule {
    pub(super) policy: Policy,
    pub(super) location: String,
    pub(super) finding: Finding,
    pub(super) subject: Subject,
    pub(super) usage: Usage,
}

/// What a rule's scope takes as its resource.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Subject {
    Any,
    Tool,
    Operation,
    Step,
}

impl Rule {
    pub(super) fn new(
        policy: Policy,
        location: String,
        cited: &PolicyReference,
    ) -> Result<Self, String> {
        if policy.effect() == Effect::Permit {
            return Err(
                "`permit` has no effect, because a step is allowed unless a `forbid` fires: \
                        write `forbid (…) unless { … }`"
                    .to_owned(),
            );
        }
        let usage = Usage::of(&policy)?;
        let subject = subject(&policy)?;
        // Such a rule is run once a step, so a test for an operation would never hold.
        if subject == Subject::Any && usage.within("resource").next().is_some() {
            return Err(
                "to read `resource`, put `resource is Tool` or `resource is Operation` in \
                        the scope"
                    .to_owned(),
            );
        }
        Ok(Self { finding: finding(&policy, cited)?, policy, location, subject, usage })
    }

    pub(super) fn id(&self) -> &str {
        self.policy.annotation("id").unwrap_or_default()
    }

    /// Whether its scope lets it fire on such a step.
    pub(super) fn applies_to(&self, step: &Step) -> bool {
        let fits = match self.subject {
            Subject::Any => true,
            Subject::Tool | Subject::Operation => step.is_call,
            Subject::Step => !step.is_call,
        };
        fits && self.actions().is_none_or(|actions| actions.contains(&step.action))
    }

    pub(super) fn add_reads(&self, reads: &mut Reads) {
        let mut add = |start: &[&str], rest: &[String]| {
            let start = start.iter().map(ToString::to_string);
            reads.add(&Vec::from_iter(start.chain(rest.iter().cloned())), || self.location.clone());
        };
        for path in self.usage.within("context") {
            match path.first().map(String::as_str) {
                None => add(&[], &[]),
                Some("facts" | "session") => add(&[], path),
                Some(_) => {}
            }
        }
        if self.policy.principal_constraint() != PrincipalConstraint::Any
            || self.usage.within("principal").next().is_some()
        {
            add(&["session", "agent_id"], &[]);
        }
        match self.subject {
            Subject::Operation => add(&["facts", "actions"], &[]),
            Subject::Tool => {
                self.usage.within("resource").for_each(|path| add(&["facts", "tool"], path))
            }
            Subject::Any | Subject::Step => {}
        }
    }

    pub(super) fn outline(&self) -> Outline {
        let is_confined =
            matches!(self.subject, Subject::Tool | Subject::Operation) || self.actions().is_some();
        let steps = SCHEMA.steps.iter().filter(|step| self.applies_to(step));
        let fields = self.usage.within("context").filter_map(|path| match path {
            [payload, field @ ..] if payload == "payload" && !field.is_empty() => {
                Some((field.to_vec(), self.location.clone()))
            }
            _ => None,
        });
        Outline {
            location: self.location.clone(),
            methods: is_confined.then(|| steps.map(|step| step.action.clone()).collect()),
            fields: fields.collect(),
            verdict: Some(self.finding.effect.disposition()),
        }
    }

    fn actions(&self) -> Option<Vec<String>> {
        let actions = match self.policy.action_constraint() {
            ActionConstraint::Any => return None,
            ActionConstraint::Eq(action) => vec![action],
            ActionConstraint::In(actions) => actions,
        };
        Some(actions.iter().map(|action| action.id().unescaped().to_owned()).collect())
    }
}

fn subject(policy: &Policy) -> Result<Subject, String> {
    let (kind, is_named) = match policy.resource_constraint() {
        ResourceConstraint::Any => return Ok(Subject::Any),
        ResourceConstraint::Is(kind) => (kind, false),
        ResourceConstraint::IsIn(kind, _) => (kind, true),
        ResourceConstraint::Eq(one) | ResourceConstraint::In(one) => {
            (one.type_name().clone(), true)
        }
    };
    match (kind.basename(), is_named) {
        ("Tool", _) => Ok(Subject::Tool),
        ("Operation", false) => Ok(Subject::Operation),
        ("Step", false) => Ok(Subject::Step),
        _ => Err("a resource is a `Tool`, an `Operation` or a `Step`, and only a tool has a name"
            .to_owned()),
    }
}

/// The annotations are the members that a Rego rule would give.
fn finding(policy: &Policy, cited: &PolicyReference) -> Result<Finding, String> {
    let id = policy.annotation("id").filter(|id| !id.is_empty());
    let id = id.ok_or("the rule needs an `@id(\"…\")`, for decisions to cite")?;
    let set = policy.annotation("verdict").unwrap_or("deny");
    if !member::SETS.contains(&set) {
        return Err(format!("`@verdict` must be one of: {}", member::SETS.join(", ")));
    }
    let mut members = Object::from_iter([("rule".to_owned(), id.into())]);
    for (name, text) in policy.annotations().filter(|(name, _)| !["id", "verdict"].contains(name)) {
        let is_json =
            JSON_ANNOTATIONS.contains(&name) || name == "approver" && text.starts_with('{');
        let value = match is_json {
            true => serde_json::from_str(text)
                .map_err(|error| format!("`@{name}` must be JSON: {error}"))?,
            false => Value::from(text),
        };
        if members.insert(name.to_owned(), value).is_some() {
            return Err(format!("`@{name}` means nothing: `@id` names the rule"));
        }
    }
    member::finding(set, members.into(), cited)
}
