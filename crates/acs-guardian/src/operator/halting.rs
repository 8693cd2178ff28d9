//! Halting and resuming.

use std::sync::Arc;

use acs_core::record::{Record, RecordKind};
use acs_core::text::printable;
use acs_core::wire::Verdict;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Halt, Operator, OperatorError, Target};
use crate::approvers::Account;
use crate::halts::{HALTED, Halts};
use crate::redaction;
use crate::store::{Commit, Committed};

/// An order to halt or to resume.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Order {
    /// What to halt, or which halt to lift.
    pub target: Target,
    /// Why, for the record.
    pub reason: Option<String>,
}

impl Operator {
    /// The halts in force.
    pub async fn halts(&self) -> Result<Vec<Halt>, OperatorError> {
        Ok(Halts::read(self.parts.store.as_ref()).await?.list)
    }

    /// Has every later step of the target denied. Gives the halts in force.
    pub async fn halt(&self, order: &Order) -> Result<Vec<Halt>, OperatorError> {
        self.may_act()?;
        let Order { target, reason } = order.redacted();
        let verdict = Verdict::deny(HALTED, self.summary("halted", &target, reason.as_deref()));
        let by = self.account.as_ref().map(|account| account.name.clone());
        let halt = Halt { target, reason, since: (self.parts.clock)().into(), by };
        self.change("operator/halt", &halt.target, verdict, |halts| {
            halts.retain(|other| other.target != halt.target);
            halts.push(halt.clone());
            Ok(())
        })
        .await
    }

    /// Lifts the halt of exactly this target, which takes a person. Gives the halts that remain.
    pub async fn resume(&self, order: &Order) -> Result<Vec<Halt>, OperatorError> {
        self.person("resume")?;
        let Order { target, reason } = order.redacted();
        let verdict =
            Verdict::allow("resumed", self.summary("resumed", &target, reason.as_deref()));
        self.change("operator/resume", &target, verdict, |halts| {
            let position = halts.iter().position(|halt| halt.target == target);
            position
                .map(|position| drop(halts.remove(position)))
                .ok_or_else(|| not_halted(&target, halts))
        })
        .await
    }

    fn summary(&self, did: &str, target: &Target, reason: Option<&str>) -> String {
        let who = self
            .account
            .as_ref()
            .map_or("The Guardian's owner".to_owned(), |it| format!("`{}`", it.name));
        format!("{who} {did} {target}. {}", reason.unwrap_or_default()).trim_end().to_owned()
    }

    async fn change(
        &self,
        method: &str,
        target: &Target,
        verdict: Verdict,
        change: impl Fn(&mut Vec<Halt>) -> Result<(), OperatorError>,
    ) -> Result<Vec<Halt>, OperatorError> {
        let store = self.parts.store.as_ref();
        let session = match target {
            Target::Session(id) => Some(self.stored_session(id.uuid()).await?),
            Target::All | Target::Agent(_) => None,
        };
        let mut record =
            super::record(&self.parts, RecordKind::Halt, method, session.as_ref(), verdict);
        if let Target::Agent(id) = target {
            record.agent_id.clone_from(id);
        }
        let record =
            Arc::new(Record { approver: self.account.as_ref().map(Account::approver), ..record });
        // Only another halt or resume brings a conflict, so a busy agent cannot keep this waiting.
        loop {
            let mut halts = Halts::read(store).await?;
            change(&mut halts.list)?;
            let commit = Commit {
                session: session.as_ref().map(|session| session.terms.id.uuid()),
                memos_written: halts.to_memos()?,
                memos_read: vec![halts.revision],
                record: Some(Arc::clone(&record)),
                ..Commit::default()
            };
            if store.commit(commit).await? == Committed::Durably {
                self.parts.profiles.observe(&record);
                return Ok(halts.list);
            }
        }
    }
}

impl Order {
    /// In the form that the store keeps agents' ids in.
    fn redacted(&self) -> Self {
        let target = match &self.target {
            Target::Agent(id) => Target::Agent(redaction::label(id)),
            other => other.clone(),
        };
        Self { target, reason: self.reason.as_deref().map(redaction::label) }
    }
}

fn not_halted(target: &Target, halts: &[Halt]) -> OperatorError {
    let others: Vec<_> = halts.iter().take(8).map(|halt| halt.target.to_string()).collect();
    let others = match others.is_empty() {
        true => "nothing is halted".to_owned(),
        false => format!("halted are: {}", others.join(", ")),
    };
    OperatorError::NotFound(printable(&format!("there is no halt of {target}; {others}")))
}
