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
use acs_core::wire::MethodName;
use cedar_policy::{AuthorizationError, PolicyId, Response, Validator};
use serde::Deserialize as _;
use serde_json::{Value, json};

use self::file::File;
use self::plan::Plan;
use self::rule::Rule;
use self::schema::SCHEMA;
use crate::engine::cite;
use crate::{Engine, EvaluationError, Finding, Input, LoadError, Reads, Warning, call_in};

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
}

impl Engine for Cedar {
    fn evaluate(
        &self,
        input: &Input<'_>,
        is_off: &dyn Fn(&str) -> bool,
        deadline: Instant,
    ) -> Result<Vec<Finding>, EvaluationError> {
        let name = input.request.get("method").and_then(Value::as_str).unwrap_or_default();
        let method = name.parse().ok().and_then(|name: MethodName| name.method());
        let method = method.ok_or_else(|| failed("the request has no known method"))?;
        let payload = input.request.pointer("/params/payload").unwrap_or(&Value::Null);
        let call = call_in(&method, payload);
        let Some(plan) = self.plans.get(schema::action_of(&method, call.is_some())) else {
            return Ok(Vec::new());
        };
        let in_time = || (Instant::now() < deadline).then_some(()).ok_or(EvaluationError::Deadline);

        in_time()?;
        let query = plan.query(input, payload, call.as_ref()).map_err(failed)?;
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

    fn exempting(
        &self,
        wrapped: &Input<'_>,
        _: &Value,
        _: Instant,
    ) -> Result<Vec<String>, EvaluationError> {
        let method = wrapped.request["method"].as_str().unwrap_or_default();
        let rules = self.rules.iter().filter(|rule| rule.has_condition_on(method));
        Ok(rules.map(|rule| rule.id().to_owned()).collect())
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

fn invalid(why: impl ToString) -> LoadError {
    LoadError::Invalid(why.to_string())
}

fn failed(why: impl ToString) -> EvaluationError {
    EvaluationError::Failed(why.to_string())
}
