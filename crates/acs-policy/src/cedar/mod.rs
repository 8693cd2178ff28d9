//! Cedar, as a list of prohibitions over the same facts as Rego.
//!
//! Cedar cannot iterate, so a rule whose resource is an `Operation` is run once for each member of
//! `input.facts.actions`. Every other rule is run once a step.

mod arguments;
mod file;
mod plan;
mod rule;
mod schema;
mod shape;
mod usage;

use std::collections::HashMap;
use std::time::Instant;

use acs_core::facts::Action;
use acs_core::wire::{Method, MethodName};
use cedar_policy::{AuthorizationError, PolicyId, Response, Validator};
use serde::Deserialize as _;
use serde_json::{Value, json};

use self::file::File;
use self::plan::Plan;
use self::rule::Rule;
use self::schema::SCHEMA;
use crate::as_hook::{NO_METHOD, with};
use crate::engine::cite;
use crate::{
    Engine, EvaluationError, Finding, Input, LoadError, Policy, Reads, Warning, call_in, folder,
};

/// A set of Cedar files, validated against [our schema](Self::schema).
pub struct Cedar {
    rules: Vec<Rule>,
    /// Each rule's place in `rules`.
    numbers: HashMap<PolicyId, usize>,
    /// By action. A step that no rule applies to has none.
    plans: HashMap<String, Plan>,
    reads: Reads,
    validator_warnings: Vec<Warning>,
    version: Option<String>,
}

impl Cedar {
    /// The schema that rules must fit, in Cedar's own syntax.
    pub fn schema() -> String {
        SCHEMA.to_string()
    }

    /// Compiles files, each a name and a text. Decisions cite them as `policy_id`, with a hash of
    /// their content as the version.
    pub fn compile<'a>(
        policy_id: &str,
        files: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self, LoadError> {
        let files: Vec<_> = files
            .into_iter()
            .map(|(name, text)| (name, text.trim_start_matches('\u{feff}')))
            .collect();
        let cited = cite(policy_id, &json!(files));
        let validator = Validator::new(Self::schema().parse().map_err(invalid)?);
        let (mut rules, mut validator_warnings) = (Vec::new(), Vec::new());
        for (name, text) in files {
            let (more_rules, warnings) = File { name, text }.read(&validator, &cited)?;
            rules.extend(more_rules);
            validator_warnings.extend(warnings);
        }
        let mut plans = HashMap::new();
        for step in &SCHEMA.steps {
            plans.extend(
                Plan::new(step, &rules).map_err(invalid)?.map(|plan| (step.action.clone(), plan)),
            );
        }
        let mut reads = Reads::default();
        rules.iter().for_each(|rule| rule.add_reads(&mut reads));
        let numbers = rules.iter().map(|rule| rule.policy.id().clone()).zip(0..).collect();
        Ok(Self { rules, numbers, plans, reads, validator_warnings, version: cited.policy_version })
    }

    /// The findings of the rules that held, in the files' order.
    fn fired(
        &self,
        response: &Response,
        is_off: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<Finding>, EvaluationError> {
        let live = |id| {
            let &number = self.numbers.get(id)?;
            self.rules.get(number).filter(|rule| !is_off(rule.id())).map(|rule| (number, rule))
        };
        // Cedar passes over a rule that fails, even a `forbid`.
        for AuthorizationError::PolicyEvaluationError(error) in response.diagnostics().errors() {
            if let Some((_, rule)) = live(error.policy_id()) {
                return Err(failed(format!("{}: {}", rule.location, error.inner())));
            }
        }
        let mut fired: Vec<_> = response.diagnostics().reason().filter_map(live).collect();
        fired.sort_by_key(|&(number, _)| number);
        Ok(fired.into_iter().map(|(_, rule)| rule.finding.clone()).collect())
    }

    /// Runs the rules for a step of `method`, and shows them `action` if that is not the step's own.
    fn findings(
        &self,
        input: &Input<'_>,
        method: &Method,
        action: Option<&str>,
        is_off: &dyn Fn(&str) -> bool,
        deadline: Instant,
    ) -> Result<Vec<Finding>, EvaluationError> {
        let payload = payload_of(input.request);
        let call = call_in(method, payload);
        let own_action = schema::action_of(method, call.is_some());
        let Some(plan) = self.plans.get(own_action) else { return Ok(Vec::new()) };
        let in_time = || (Instant::now() < deadline).then_some(()).ok_or(EvaluationError::Deadline);

        in_time()?;
        let query = plan
            .query(input, payload, call.as_ref(), action.unwrap_or(own_action))
            .map_err(failed)?;
        let mut findings =
            self.fired(&query.of_step(call.as_ref(), input.facts).map_err(failed)?, is_off)?;
        let actions = input.facts.get("actions").filter(|_| plan.has_operation_rules());
        for action in actions.and_then(Value::as_array).into_iter().flatten() {
            in_time()?;
            for finding in self.fired(&query.of_operation(action).map_err(failed)?, is_off)? {
                let action = Some(Box::new(Action::deserialize(action).map_err(failed)?));
                findings.push(Finding { action, ..finding });
            }
        }
        Ok(findings)
    }
}

impl Engine for Cedar {
    fn evaluate(
        &self,
        input: &Input<'_>,
        is_off: &dyn Fn(&str) -> bool,
        deadline: Instant,
    ) -> Result<Vec<Finding>, EvaluationError> {
        self.findings(input, &method_of(input.request)?, None, is_off, deadline)
    }

    /// A rule can name MCP by `action` or by `context.method`. One whose scope is the hook's action
    /// has only the second way, so the method is also tried alone.
    fn exempting(
        &self,
        wrapped: &Input<'_>,
        by_hook: &Value,
        deadline: Instant,
    ) -> Result<Vec<String>, EvaluationError> {
        let (hook, own) = (method_of(by_hook)?, method_of(wrapped.request)?);
        let holding = |method: &str, action: Option<&str>| -> Result<_, EvaluationError> {
            let request = with(by_hook, [("method", method.into())]).unwrap_or_default();
            let input = Input { request: &request, ..*wrapped };
            let fired = self.findings(&input, &hook, action, &|_| false, deadline)?;
            Ok(Vec::from_iter(fired.iter().filter_map(Finding::rule).map(str::to_owned)))
        };
        let is_call = call_in(&own, payload_of(wrapped.request)).is_some();
        let own_action = Some(schema::action_of(&own, is_call));
        let mut exempting = Vec::new();
        for (no_action, own_action) in [(None, None), (Some(NO_METHOD), own_action)] {
            let under_its_own = holding(name_of(wrapped.request), own_action)?;
            let under_none = holding(NO_METHOD, no_action)?.into_iter();
            exempting.extend(under_none.filter(|rule| !under_its_own.contains(rule)));
        }
        Ok(exempting)
    }

    fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    fn reads(&self) -> &Reads {
        &self.reads
    }

    fn rules(&self) -> Option<Vec<&str>> {
        Some(self.rules.iter().map(Rule::id).collect())
    }

    fn warnings(&self) -> Vec<Warning> {
        let ours = self.rules.iter().flat_map(|rule| rule.outline().warnings());
        ours.chain(self.validator_warnings.iter().cloned()).collect()
    }
}

/// Adds a policy folder's files, each a name and a text.
pub(crate) fn add(policy: Policy, files: &[(String, String)]) -> Result<Policy, LoadError> {
    policy.with_engine(Cedar::compile("acs.cedar", folder::borrowed(files))?)
}

fn name_of(request: &Value) -> &str {
    request.get("method").and_then(Value::as_str).unwrap_or_default()
}

fn method_of(request: &Value) -> Result<Method, EvaluationError> {
    let method = name_of(request).parse().ok().and_then(|name: MethodName| name.method());
    method.ok_or_else(|| failed("the request has no known method"))
}

fn payload_of(request: &Value) -> &Value {
    request.pointer("/params/payload").unwrap_or(&Value::Null)
}

fn invalid(why: impl ToString) -> LoadError {
    LoadError::Invalid(why.to_string())
}

fn failed(why: impl ToString) -> EvaluationError {
    EvaluationError::Failed(why.to_string())
}
