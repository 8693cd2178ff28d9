//! Judging steps without a Guardian, to explain a verdict or to try a policy out.
//!
//! A [`Case`] is a step with what was known of its session, either new or from the [`history`]. A
//! [`Rehearsal`] judges it with the pipeline's own code, and records nothing.

mod case;
mod history;
mod protocol;
mod settled;

use std::time::Instant;

use acs_core::facts::Workspace;
use acs_core::wire::{Object, Verdict};
use acs_policy::{Finding, Input, LoadError, Policy};
use serde_json::Value;

pub use self::case::{Case, Doubt};
pub use self::history::history;
use crate::pipeline::{Deadlines, evaluation, judgement, session_input};
use crate::{Settings, check_policy, rules};

/// A policy, and the settings of the Guardian that would run it.
pub struct Rehearsal {
    policy: Policy,
    settings: Settings,
}

/// What a policy made of a case.
#[derive(Debug)]
pub struct Trial<'a> {
    request: &'a Value,
    facts: Value,
    session: Value,
    /// Where the agent works.
    pub workspace: Workspace,
    /// The protocol's findings, and then the policy's.
    pub findings: Vec<Finding>,
    /// What a Guardian would answer.
    pub verdict: Verdict,
    /// The verdict is a deny only because the policy reached no result.
    pub is_failure: bool,
}

impl Rehearsal {
    /// Refuses a policy that reads more of a session than this build knows.
    pub fn new(policy: Policy, settings: Settings) -> Result<Self, LoadError> {
        check_policy(&policy)?;
        Ok(Self { policy, settings })
    }

    /// Whether the lineage that was recorded under `other` is all the same to this policy. The record
    /// keeps too little of what an agent read to trace it again.
    pub fn traces_like(&self, other: &Self) -> bool {
        let (own, others) = (self.policy.catalogue(), other.policy.catalogue());
        !self.policy.reads().names(&["session", "lineage"])
            || own.has_same_traits(others)
                && own.settings.trusted_hosts == others.settings.trusted_hosts
    }

    /// Judges a case as a Guardian would.
    pub fn judge<'a>(&self, case: &'a Case) -> Trial<'a> {
        let (Self { policy, settings }, Case { step, session, .. }) = (self, case);
        let workspace = rules::workspace(session, step);
        let mut findings = case.findings.clone();
        let mut known: Object = (case.documents.iter())
            .filter(|(member, _)| policy.may_read(&["session", member]))
            .map(|(&member, document)| (member.to_owned(), Value::clone(document)))
            .collect();
        session_input::describe(&mut known, policy, step, session, &workspace, &findings);
        let known = Value::from(known);

        let mut facts = Value::Null;
        let evaluated = evaluation::contain_panic(|| {
            facts = policy.facts(&step.method, step.payload(), &workspace);
            if case.doubt == Some(Doubt::AlteredCopy)
                && let Some(has_marker) = facts.get_mut("redaction_marker")
            {
                // The store put those markers there, and not the agent.
                *has_marker = false.into();
            }
            let input = Input { request: &step.envelope, facts: &facts, session: &known };
            let deadlines = Deadlines::after(Instant::now(), settings.timeouts().of(&step.method));
            policy.evaluate(&input, &workspace, deadlines.policy)
        });
        let is_failure = evaluated.is_err();
        let verdict = match evaluated {
            Ok(fired) => {
                findings.extend(fired);
                let own = judgement::verdict_from(settings, step, session, findings.clone());
                case.settled.as_ref().and_then(|settled| settled.answer_to(&own)).unwrap_or(own)
            }
            Err(error) => evaluation::failure(&error),
        };
        let request = &step.envelope;
        Trial { request, facts, session: known, workspace, findings, verdict, is_failure }
    }
}

impl Trial<'_> {
    /// What the rules saw.
    pub fn input(&self) -> Input<'_> {
        Input { request: self.request, facts: &self.facts, session: &self.session }
    }
}
