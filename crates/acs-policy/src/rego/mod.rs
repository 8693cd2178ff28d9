//! Rego, evaluated by regorus's interpreter.
//!
//! Its bytecode machine is faster, but drops a rule whose built-in fails. The speed comes instead
//! from an [`index`] that rules out most rules before the interpreter starts.

mod actions;
mod builtins;
mod check;
mod document;
mod glob;
mod ids;
mod index;
mod needs;
mod negation;
mod numbers;
mod outline;
mod re2;
mod recursion;
mod syntax;
mod test_rules;

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Instant;

use acs_core::json::quote_unsafe_integers;
use acs_core::wire::{Object, PolicyReference};
use parking_lot::Mutex;
use regorus::unstable::{Module, Ref};
use regorus::utils::limits::ExecutionTimerConfig;
use serde_json::json;

use self::builtins::Patterns;
use self::index::{Candidate, Index, Indexed};
use self::needs::Needs;
use crate::engine::cite;
use crate::{Engine, EvaluationError, Finding, Input, LoadError, Reads, Warning, member};

/// The package that holds the verdict sets.
const PACKAGE: &str = "acs";

/// How many of the interpreter's steps pass between looks at the clock.
const CLOCK_INTERVAL: NonZeroU32 = NonZeroU32::MIN.saturating_add(127);

/// A set of Rego files, compiled together.
pub struct Rego {
    reference: PolicyReference,
    reads: Reads,
    needs: Needs,
    ids: Option<Vec<String>>,
    as_written: Vec<Ref<Module>>,
    index: Index,
    prepared: regorus::Engine,
    /// An interpreter serves one evaluation at a time, so there is one for each that overlaps.
    idle: Mutex<Vec<regorus::Engine>>,
}

impl Rego {
    /// Compiles files, each a name and a text, which can read `data`. Decisions cite them as
    /// `policy_id`, with a hash of their content as the version.
    pub fn compile<'a>(
        policy_id: &str,
        files: impl IntoIterator<Item = (&'a str, &'a str)>,
        data: &Object,
    ) -> Result<Self, LoadError> {
        let files: Vec<_> = files
            .into_iter()
            .map(|(name, text)| (name, text.trim_start_matches('\u{feff}')))
            .collect();
        let patterns = Arc::new(Patterns::default());

        let (_, as_written) = parse(files.iter().map(|&(name, text)| (name, text.to_owned())))?;
        let needs = check::check(&as_written, data, &patterns)?;
        recursion::check(&as_written)?;
        let rewritten = files
            .iter()
            .zip(&as_written)
            .map(|(&(name, text), module)| (name, negation::rewrite(text, module)));
        let (mut prepared, modules) = parse(rewritten)?;
        let index = Index::build(&as_written, &modules, &patterns);

        prepared.add_data(document::convert(&json!(data))).map_err(invalid)?;
        builtins::install(&mut prepared, &patterns).map_err(invalid)?;
        prepared.set_strict_builtin_errors(true);
        // What a policy prints could be a secret, so it goes nowhere.
        prepared.set_gather_prints(true);
        // The first query analyses the policy, which finds unsafe variables and conflicts.
        prepared.eval_query("true".to_owned(), false).map_err(invalid)?;

        let reference = cite(policy_id, &json!([files, data]));
        let ids = ids::all(&as_written);
        let reads = needs.all();
        Ok(Self {
            reference,
            reads,
            needs,
            ids,
            as_written,
            index,
            prepared,
            idle: Mutex::default(),
        })
    }

    fn run(
        &self,
        interpreter: &mut regorus::Engine,
        candidate: &Candidate<'_>,
        deadline: Instant,
    ) -> Result<Vec<Finding>, EvaluationError> {
        let limit =
            deadline.checked_duration_since(Instant::now()).ok_or(EvaluationError::Deadline)?;
        interpreter.set_execution_timer_config(ExecutionTimerConfig {
            limit,
            check_interval: CLOCK_INTERVAL,
        });
        let members = match candidate.rule {
            Some(Indexed { module, rule, .. }) => interpreter
                .eval_rule_in_module(module, rule, false)
                .map(|data| data[PACKAGE][candidate.set].clone()),
            None => interpreter.eval_rule(format!("data.{PACKAGE}.{}", candidate.set)),
        };
        let members = members.map_err(|error| match error.downcast_ref() {
            Some(regorus::LimitError::TimeLimitExceeded { .. }) => EvaluationError::Deadline,
            _ => EvaluationError::Failed(condense(&error)),
        })?;
        let regorus::Value::Set(members) = &members else { return Ok(Vec::new()) };
        let read = |member| {
            let mut member = serde_json::to_value(member).map_err(|error| error.to_string())?;
            quote_unsafe_integers(&mut member);
            member::finding(candidate.set, member, &self.reference)
        };
        let failed = |why| {
            EvaluationError::Failed(format!("a member of `{}` is wrong: {why}", candidate.set))
        };
        members.iter().map(|member| read(member).map_err(failed)).collect()
    }
}

impl Engine for Rego {
    fn evaluate(
        &self,
        input: &Input<'_>,
        is_off: &dyn Fn(&str) -> bool,
        deadline: Instant,
    ) -> Result<Vec<Finding>, EvaluationError> {
        let candidates = self.index.candidates(input, is_off);
        if candidates.is_empty() {
            return Ok(Vec::new());
        }
        let idle = self.idle.lock().pop();
        let mut interpreter = idle.unwrap_or_else(|| self.prepared.clone());
        let reads: Vec<_> = (candidates.iter())
            .map(|candidate| candidate.rule.map_or(&self.reads, |rule| rule.reads(&self.needs)))
            .collect();
        interpreter.set_input(document::of(input, &reads));
        let mut findings = Vec::new();
        for candidate in &candidates {
            // After an error the interpreter may be midway through a rule, so it is not kept.
            findings.extend(self.run(&mut interpreter, candidate, deadline)?);
        }
        interpreter.set_input(regorus::Value::Undefined);
        if interpreter.take_prints().is_ok() {
            self.idle.lock().push(interpreter);
        }
        Ok(findings)
    }

    fn version(&self) -> Option<&str> {
        self.reference.policy_version.as_deref()
    }

    fn reads(&self) -> &Reads {
        &self.reads
    }

    fn reads_unless(&self, is_off: &dyn Fn(&str) -> bool) -> Reads {
        self.needs.unless(is_off)
    }

    fn warnings(&self) -> Vec<Warning> {
        outline::warnings(&self.as_written)
    }

    fn rules(&self) -> Option<Vec<&str>> {
        Some(self.ids.as_ref()?.iter().map(String::as_str).collect())
    }
}

fn parse<'a>(
    files: impl Iterator<Item = (&'a str, String)>,
) -> Result<(regorus::Engine, Vec<Ref<Module>>), LoadError> {
    let mut engine = regorus::Engine::new();
    engine.set_policy_length_config(regorus::PolicyLengthConfig {
        max_col: NonZeroU32::MIN.saturating_add(1 << 20),
        max_file_bytes: std::num::NonZeroUsize::MIN.saturating_add(16 << 20),
        max_lines: std::num::NonZeroUsize::MIN.saturating_add(1 << 20),
    });
    for (name, text) in files {
        engine.add_policy(name.to_owned(), text).map_err(invalid)?;
    }
    let modules = engine.get_modules().clone();
    Ok((engine, modules))
}

fn invalid(error: anyhow::Error) -> LoadError {
    LoadError::Invalid(condense(&error))
}

/// The place and the cause from one of regorus's errors, without the policy's source, which the
/// agent that reads a denial has no business seeing.
fn condense(error: &anyhow::Error) -> String {
    let text = format!("{error:#}");
    let last = |prefix| text.lines().rev().find_map(|line| line.trim().strip_prefix(prefix));
    match (last("--> "), last("error: ").filter(|cause| !cause.is_empty())) {
        (Some(place), Some(cause)) => format!("{place}: {cause}"),
        _ => text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default().to_owned(),
    }
}
