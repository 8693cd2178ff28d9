//! Putting one kind of step to the rules that apply to it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::error::Error;

use acs_facts::Call;
use cedar_policy::{
    Authorizer, Context, Entities, Entity, EntityId, EntityUid, PolicySet, Request, Response,
    RestrictedExpression as Expression,
};
use serde_json::Value;

use super::arguments;
use super::rule::{Rule, Subject};
use super::schema::{SCHEMA, Step};
use super::shape::Record;
use crate::Input;

/// A fault of ours or of whoever made the input. Cedar has a dozen types for these.
pub(super) type Fault = Box<dyn Error>;

const MISFIT: &str = "the input does not fit the schema";

/// The rules for one kind of step, and the parts of it that they read.
pub(super) struct Plan {
    once: PolicySet,
    per_operation: PolicySet,
    context: Record,
    tool: Record,
    operation: Record,
    tags: BTreeSet<String>,
    reads_text: bool,
    uids: Uids,
}

/// Parsed once. The action, the agent and the tool get their ids at each step.
struct Uids {
    action: EntityUid,
    agent: EntityUid,
    arguments: EntityUid,
    operation: EntityUid,
    step: EntityUid,
    tool: EntityUid,
}

/// One step, in Cedar's terms.
pub(super) struct Query<'a> {
    plan: &'a Plan,
    principal: EntityUid,
    action: EntityUid,
    context: Context,
    arguments: Entity,
}

impl Plan {
    /// `None` if no rule applies to `step`.
    pub(super) fn new(step: &Step, rules: &[Rule]) -> Result<Option<Self>, Fault> {
        let rules: Vec<_> = rules.iter().filter(|rule| rule.applies_to(step)).collect();
        if rules.is_empty() {
            return Ok(None);
        }
        let (per_operation, once): (Vec<&Rule>, _) =
            rules.iter().partition(|rule| rule.subject == Subject::Operation);
        let set = |rules: &[&Rule]| {
            PolicySet::from_policies(rules.iter().map(|rule| rule.policy.clone())).map_err(Box::new)
        };
        let context = paths(&rules, "context");
        let uid = |kind: &str, id| {
            Ok::<_, Fault>(EntityUid::from_type_name_and_id(kind.parse()?, EntityId::new(id)))
        };
        Ok(Some(Self {
            once: set(&once)?,
            per_operation: set(&per_operation)?,
            context: SCHEMA.context(step).narrowed(&context),
            tool: SCHEMA.tool.narrowed(&paths(&once, "resource")),
            operation: SCHEMA.operation.narrowed(&paths(&per_operation, "resource")),
            tags: rules.iter().flat_map(|rule| rule.usage.tags.clone()).collect(),
            reads_text: context.iter().any(|path| path.first().is_none_or(|name| name == "text")),
            uids: Uids {
                action: uid("Action", "")?,
                agent: uid("Agent", "")?,
                arguments: uid("Arguments", "")?,
                operation: uid("Operation", "")?,
                step: uid("Step", "")?,
                tool: uid("Tool", "")?,
            },
        }))
    }

    pub(super) fn has_operation_rules(&self) -> bool {
        !self.per_operation.is_empty()
    }

    pub(super) fn query(
        &self,
        input: &Input<'_>,
        payload: &Value,
        call: Option<&Call<'_>>,
        action: &str,
    ) -> Result<Query<'_>, Fault> {
        let text = self.reads_text.then(|| Value::from(strings(payload).join("\n")));
        let context = self.context.convert(|name| match name {
            "text" => text.as_ref(),
            "payload" => Some(payload),
            "facts" => Some(input.facts),
            "session" => Some(input.session),
            _ => input.request.get(name),
        });
        let arguments = Expression::new_entity_uid(self.uids.arguments.clone());
        let context =
            context.ok_or(MISFIT)?.into_iter().chain([("arguments".to_owned(), arguments)]);
        let tags =
            self.tags.iter().filter_map(|tag| Some((tag.clone(), arguments::tag(call?, tag)?)));
        let agent = input.session.get("agent_id").and_then(Value::as_str).unwrap_or_default();
        Ok(Query {
            plan: self,
            principal: named(&self.uids.agent, agent),
            action: named(&self.uids.action, action),
            context: Context::from_pairs(context)?,
            arguments: Entity::new_with_tags(self.uids.arguments.clone(), [], [], tags)?,
        })
    }
}

impl Query<'_> {
    /// Runs the rules that speak of the step as a whole.
    pub(super) fn of_step(
        &self,
        call: Option<&Call<'_>>,
        facts: &Value,
    ) -> Result<Response, Fault> {
        let Plan { once, tool, uids, .. } = self.plan;
        let resource = match call {
            Some(call) => entity(named(&uids.tool, call.tool), tool, facts.get("tool"))?,
            None => Entity::new_no_attrs(uids.step.clone(), HashSet::new()),
        };
        self.ask(once, resource)
    }

    /// Runs the rules that speak of one member of `input.facts.actions`.
    pub(super) fn of_operation(&self, action: &Value) -> Result<Response, Fault> {
        let Plan { per_operation, operation, uids, .. } = self.plan;
        self.ask(per_operation, entity(uids.operation.clone(), operation, Some(action))?)
    }

    fn ask(&self, rules: &PolicySet, resource: Entity) -> Result<Response, Fault> {
        let (principal, action) = (self.principal.clone(), self.action.clone());
        let request = Request::new(principal, action, resource.uid(), self.context.clone(), None)?;
        let entities = Entities::from_entities([resource, self.arguments.clone()], None)?;
        Ok(Authorizer::new().is_authorized(&request, rules, &entities))
    }
}

fn paths<'a>(rules: &[&'a Rule], variable: &'a str) -> Vec<&'a [String]> {
    rules.iter().flat_map(|rule| rule.usage.within(variable)).collect()
}

fn named(like: &EntityUid, id: &str) -> EntityUid {
    EntityUid::from_type_name_and_id(like.type_name().clone(), EntityId::new(id))
}

fn entity(uid: EntityUid, record: &Record, value: Option<&Value>) -> Result<Entity, Fault> {
    let attributes = record.convert(|name| value?.get(name)).ok_or(MISFIT)?;
    Ok(Entity::new_with_tags(uid, attributes, [], [])?)
}

/// Members are taken by name, since a signature and a record do not keep the order that was sent.
fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(members) => {
            BTreeMap::from_iter(members).into_values().flat_map(strings).collect()
        }
        _ => Vec::new(),
    }
}
